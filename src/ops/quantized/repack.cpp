// The three ways to make a `QuantizedWeights`.
#include <barecuda/embedded/quantized.hpp>

#include <algorithm>

#include "ops/frame/tiling.hpp"
#include "ops/quantized/formats.hpp"
#include "ops/quantized/matrix.hpp"

namespace barecuda::frame::quantized {
namespace {

/// One matrix in the making. Its checks come after the caller's.
class Repacker {
 public:
  /// `wide_scales` counts the blocks' scales, if they are kept whole.
  Repacker(Call& call, const Shape& shape, Format format, std::int64_t wide_scales = 0) : call_(call) {
    if (shape[1] % group_columns != 0) {
      call.refuse("the matrix has shape ", shape, ", but its columns must be a multiple of ", group_columns,
                  "; pad them with zeros, or keep it dense");
    }
    call.require_at_most(shape[0], "rows", most_rows);
    call.require_at_most(shape[1], "columns", most_columns);
    const std::int64_t strips = ceil_div(shape[0], strip_rows),
                       strip_tiles = ceil_div(shape[1], tile_columns);
    call.require_at_most(strips * strip_tiles, "tiles of 2048 weights");
    if (call.stream().gpu().capturing()) {
      detail::fail(ErrorKind::capture, "QuantizedWeights cannot be made inside a capture, since each replay ",
                   "would write them again; make them before it");
    }
    const std::int64_t tile_bytes = strips * strip_tiles * format.tile_bytes();
    const std::int64_t scale_count = wide_scales == 0 ? 0 : strips * strip_rows + wide_scales;
    memory_ = AnyView::uninitialized(call.stream(), DType::u8, {tile_bytes + 4 * scale_count});
    call.output("the tiles", memory_, {DType::u8});

    layout_ = Matrix{static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(strips),
                     static_cast<int>(strip_tiles), 1};
    arguments = {.part = {static_cast<char*>(memory_.data()), 0, format.tile_bytes(), format},
                 .rows = layout_.rows,
                 .groups = layout_.columns / group_columns,
                 .tiles = layout_.strips * layout_.strip_tiles,
                 .strip_tiles = divisor_of(strip_tiles)};
    if (wide_scales == 0) return;
    arguments.part.wide.rows = reinterpret_cast<float*>(arguments.part.tiles + tile_bytes);
    arguments.part.wide.blocks = arguments.part.wide.rows + strips * strip_rows;
  }

  QuantizedWeights run(std::string_view entry) {
    if (arguments.tiles != 0) {
      if (arguments.part.wide.rows != nullptr)
        launch("quantized_widen_scales", layout_.strips * (strip_rows * warp_threads / repack_threads));
      launch(entry, ceil_div(arguments.tiles, repack_tiles));
      launch("quantized_settle", 1);
    }
    layout_.parts[0] = arguments.part;
    return detail::QuantizedMatrix{layout_, {memory_.read_only()}}.share();
  }

  RepackArguments arguments;

 private:
  void launch(std::string_view entry, std::int64_t ctas) const {
    call_.launch({detail::AreasOf<detail::QuantizedKernels>::repack, entry},
                 {.grid = ctas, .block = repack_threads}, arguments);
  }

  Call& call_;
  Matrix layout_;
  AnyView memory_;
};

/// The rows and columns that share a scale.
Shape block_of(const Call& call, const Operand& codes, const Operand& scales, const Shape& block) {
  const std::int64_t n = codes.extent(0), k = codes.extent(1);
  if (block.rank() == 0) {
    if (scales.view().size() == 1) return {n, k};
    if (scales.shape() == Shape{n} || scales.shape() == Shape{n, 1}) return {1, k};
    call.refuse("scales has shape ", scales.shape(), " and codes has shape ", codes.shape(),
                "; give one scale, one for each row, or the option `block`");
  }
  if (block.rank() != 2 || block.size() == 0 || block[1] % group_columns != 0)
    call.refuse("block is ", block, "; give its rows, and columns that are a multiple of ", group_columns);
  const Shape inside{std::clamp<std::int64_t>(n, 1, block[0]), std::clamp<std::int64_t>(k, 1, block[1])};
  call.require_shape(scales, {ceil_div(n, inside[0]), ceil_div(k, inside[1])}, codes);
  return inside;
}

}  // namespace
}  // namespace barecuda::frame::quantized

namespace barecuda {

QuantizedWeights QuantizedWeights::from_blocks(const Stream& stream, const AnyView& blocks,
                                               BlockFormat format, const Shape& shape) {
  frame::Call call(stream, "QuantizedWeights::from_blocks");
  const frame::Operand& source = call.input("blocks", blocks, {DType::u8});
  call.require_enumerator("format", format, BlockFormat::q6_k);
  const BlockSize block = block_size(format);
  if (shape.rank() != 2 || static_cast<std::size_t>(shape[1]) % block.weights != 0) {
    call.refuse("shape is ", shape, ", but ", format, " needs [n, k] where k is a multiple of ",
                block.weights);
  }
  const std::size_t row_bytes = static_cast<std::size_t>(shape[1]) / block.weights * block.bytes;
  const std::size_t bytes = shape.size() / block.weights * block.bytes;
  if (blocks.size() != bytes) {
    call.refuse("blocks has ", blocks.size(), " bytes, but a matrix of shape ", shape, " in ", format,
                " has ", bytes);
  }
  frame::quantized::Repacker repacker(call, shape, frame::quantized::tile_format(format));
  if (!blocks.contiguous()) call.stage(source);
  repacker.arguments.block_bytes = static_cast<int>(block.bytes);
  repacker.arguments.source = {.data = static_cast<char*>(source.view().data()),
                               .step = 1,
                               .stride = static_cast<std::int64_t>(row_bytes)};
  return repacker.run("quantized_repack");
}

QuantizedWeights QuantizedWeights::from_codes(const Stream& stream, const AnyView& codes,
                                              const AnyView& scales, const CodesOptions& options) {
  namespace q = frame::quantized;
  frame::Call call(stream, "QuantizedWeights::from_codes");
  const frame::Operand& source = call.input("codes", codes, {DType::i8, DType::f8_e4m3});
  const frame::Operand& factors = call.input("scales", scales, frame::floats);
  call.require_rank(source, 2, 2);
  const Shape block = q::block_of(call, source, factors, options.block);
  const bool blocked = block[1] < source.extent(1);
  const q::Scales kind = blocked ? q::Scales::plain : q::Scales::none;
  q::Repacker repacker(
      call, codes.shape(),
      codes.dtype() == DType::i8 ? q::Format{q::Codes::bits8, kind, 128} : q::Format{q::Codes::e4m3, kind, 0},
      codes.empty() ? 0 : static_cast<std::int64_t>(scales.size()));
  q::RepackArguments& a = repacker.arguments;
  a.source = frame::rows_of(source);
  a.scales = blocked ? frame::rows_of(factors) : frame::Axes(factors).elements();
  a.part.wide.blocks_per_row = blocked ? static_cast<int>(factors.extent(1)) : 1;
  a.part.wide.block_rows = frame::divisor_of(block[0]);
  a.part.wide.block_groups = frame::divisor_of(block[1] / q::group_columns);
  return repacker.run("quantized_repack");
}

QuantizedWeights ops::quantize(const Stream& stream, const AnyView& weights, BlockFormat format) {
  frame::Call call(stream, "quantize");
  const frame::Operand& source = call.input("weights", weights, frame::floats);
  call.require_rank(source, 2, 2);
  call.require_enumerator("format", format, BlockFormat::q6_k);
  if (format > BlockFormat::q5_1) {
    detail::fail(ErrorKind::unsupported, "ops::quantize: ", format,
                 " can be loaded but not made; use q8_0, q4_0, q4_1, q5_0 or q5_1");
  }
  frame::quantized::Repacker repacker(call, weights.shape(), frame::quantized::tile_format(format));
  repacker.arguments.source = frame::rows_of(source);
  return repacker.run("quantize");
}

}  // namespace barecuda
