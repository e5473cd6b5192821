#include "math/builtin/pieces.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace barecuda::builtin {
namespace {

struct Part {
  Product product;
  Offsets offsets;
};

enum class Axis { outer, inner, columns, rows, images, lines, pixels };

int extent_of(const Product& product, Axis axis) {
  const gemm::Problem& p = product.problem;
  return std::array{product.batches.outer,   product.batches.inner,      p.n, p.m, product.images(),
                    product.output_height(), p.window.output_width.value}
      .at(static_cast<std::size_t>(axis));
}

/// The outermost axis along which the operand's copy can shrink.
std::optional<Axis> axis_to_cut(const Product& product, bool weights) {
  const gemm::Problem& p = product.problem;
  const auto longer_than = [&](int least, std::initializer_list<Axis> axes) -> std::optional<Axis> {
    for (const Axis axis : axes) {
      if (extent_of(product, axis) > least) return axis;
    }
    return std::nullopt;
  };
  if (p.window.enabled) {
    if (!weights) return longer_than(1, {Axis::images, Axis::lines, Axis::pixels});
    return product.batches.inner == 1 ? longer_than(8, {Axis::columns}) : std::nullopt;
  }
  const gemm::BatchStrides batch = (weights ? p.b : p.a).batch;
  if (batch.outer != 0 && product.batches.outer > 1) return Axis::outer;
  if (batch.inner != 0 && product.batches.inner > 1) return Axis::inner;
  return longer_than(8, {weights ? Axis::columns : Axis::rows});
}

/// Keeps the input that `count` outputs from the `first` on can see, and gives where that starts.
int64_t narrow_window(gemm::WindowAxis& axis, int taps, int first, int count) {
  const int begin = first * axis.stride - axis.padding;
  const int end = begin + (count - 1) * axis.stride + (taps - 1) * axis.dilation + 1;
  // Outputs that see only padding keep the nearest pixel, since an image cannot be empty.
  const int skipped = std::clamp(begin, 0, axis.extent - 1);
  axis.padding = skipped - begin;
  axis.extent = std::max(1, std::min(end, axis.extent) - skipped);
  return skipped * axis.pitch;
}

Part narrowed(Part part, Axis axis, int first, int count) {
  gemm::Problem& p = part.product.problem;
  gemm::Window& w = p.window;
  const gemm::Placement& out = p.epilogue.at;
  const auto move = [&](Offsets by) {
    part.offsets = {part.offsets.input + by.input, part.offsets.weights + by.weights,
                    part.offsets.out + by.out, part.offsets.bias + by.bias};
  };
  const auto keep_rows = [&](int64_t input, int each) {
    move({.input = input, .out = out.row_offset(p.epilogue.image_rows.divide(first * each))});
    p.m = count * each;
  };
  switch (axis) {
    case Axis::outer:
      move({first * p.a.batch.outer, first * p.b.batch.outer, first * out.batch.outer});
      part.product.batches.outer = count;
      break;
    case Axis::inner:
      move({first * p.a.batch.inner, first * p.b.batch.inner, first * out.batch.inner,
            int64_t{first} * p.epilogue.bias_group_stride});
      part.product.batches.inner = count;
      break;
    case Axis::columns:
      move({0, first * p.b.row_stride, first * out.column_stride, first});
      p.n = count;
      break;
    case Axis::rows: keep_rows(first * p.a.row_stride, 1); break;
    case Axis::images: keep_rows(first * w.image_stride, w.output_pixels.value); break;
    case Axis::lines:
      keep_rows(narrow_window(w.y, w.taps.value / w.filter_width.value, first, count), w.output_width.value);
      w.output_pixels = divisor(p.m);
      break;
    case Axis::pixels:
      keep_rows(narrow_window(w.x, w.filter_width.value, first, count), 1);
      w.output_pixels = w.output_width = divisor(p.m);
      break;
  }
  return part;
}

/// Rows and columns are cut between tiles where they can be, and always between vectors.
int first_half(int extent, Axis axis) {
  const bool aligns = axis == Axis::columns || axis == Axis::rows;
  const int granule = extent > 1024 ? 256 : 8;
  return static_cast<int>(round_up(ceil_div(extent, 2), aligns ? granule : 1));
}

}  // namespace

std::vector<Piece> cut_into_pieces(const Product& product, Staging staging, int64_t most) {
  std::vector<Piece> pieces;
  for (std::vector<Part> left{{product, {}}}; !left.empty();) {
    const Part part = left.back();
    left.pop_back();
    const std::optional<Staged> staged = stage(part.product, staging);
    if (!staged) return {};
    // The weights go first, so that their pieces are the same whatever the input's size.
    const bool weights = bytes_of(staged->weights) > most;
    if (!weights && bytes_of(staged->input) <= most) {
      pieces.push_back({*staged, part.offsets});
      continue;
    }
    const std::optional<Axis> axis = axis_to_cut(part.product, weights);
    if (!axis) return {};
    const int extent = extent_of(part.product, *axis);
    const int half = first_half(extent, *axis);
    left.push_back(narrowed(part, *axis, half, extent - half));
    left.push_back(narrowed(part, *axis, 0, half));
  }
  return pieces;
}

}  // namespace barecuda::builtin
