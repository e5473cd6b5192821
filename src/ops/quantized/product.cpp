// `ops::linear` on quantised weights. It is one launch, with up to two small ones around it: one before,
// that normalises or converts x, and one after, for sums that the product cannot finish itself.
#include <barecuda/detail/areas.hpp>
#include <barecuda/embedded/quantized.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/core.hpp"
#include "kernels/tensor_map_layout.hpp"
#include "ops/frame/activation.hpp"
#include "ops/frame/tiling.hpp"
#include "ops/linear/input_norm.hpp"
#include "ops/quantized/matrix.hpp"
#include "ops/quantized/plan.hpp"

namespace barecuda::frame::quantized {
namespace {

using Areas = detail::AreasOf<detail::QuantizedKernels>;

struct ResolvedProcessor : detail::Slot {
  explicit ResolvedProcessor(const Gpu& gpu)
      : processor{detail::resolve(gpu, Areas::many_rows).tier, gpu.info().sm_count,
                  static_cast<int>(gpu.info().shared_bytes_per_sm),
                  static_cast<int>(gpu.info().shared_bytes_per_block)} {}
  const Processor processor;
};

/// Stages an operand unless its rows are contiguous, aligned, and one stride apart.
Rows aligned_rows(Call& call, const Operand& operand) {
  if (!operand.given()) return {};
  const Rows rows = rows_of(operand);
  const bool repeats = rows.stride == 0 && std::cmp_greater(operand.view().size(), operand.last_extent());
  if (rows.step != 0 && !repeats && rows.carry_count == 0 && takes_packets(operand.last_extent(), {&rows}))
    return rows;
  call.stage(operand);
  return rows_of(operand);
}

/// A norm whose weight or bias has another type than x runs by itself first.
Input input_of(Call& call, const Operand& x, const NormOperands& norm) {
  const auto fits = [&](const Operand* each) { return !each->given() || each->type() == x.type(); };
  const bool fuses = norm.given() && fits(norm.weight) && fits(norm.bias);
  if (!fuses) norm.apply(call, x);
  const Rows rows = aligned_rows(call, x);
  const auto columns = static_cast<int>(x.last_extent());
  return {.x = rows.data,
          .stride = rows.stride,
          .weight = fuses ? aligned_rows(call, *norm.weight).data : nullptr,
          .bias = fuses ? aligned_rows(call, *norm.bias).data : nullptr,
          .type = rows.type,
          .columns = columns,
          .inverse_columns = 1 / static_cast<float>(std::max(columns, 1)),
          .epsilon = norm.epsilon,
          .normalizes = fuses,
          .centres = fuses && norm.kind == ops::Norm::layer};
}

Rows from_column(Rows rows, std::int64_t column) {
  if (rows.data != nullptr) rows.data += column * rows.step;
  return rows;
}

/// The launches of one checked call.
class Multiplication {
 public:
  Multiplication(Call& call, const Matrix& matrix, int rows, const Input& input, const Epilogue& epilogue)
      : call_(call),
        input_(input),
        epilogue_(epilogue),
        product_{rows, {const_cast<char*>(input.x), input.stride}, matrix, epilogue} {}

  void run() {
    const Matrix& matrix = product_.matrix;
    const Gpu& gpu = call_.stream().gpu();
    const Processor& processor = detail::state_of(call_.stream()).slot<ResolvedProcessor>(gpu).processor;
    const auto parts = std::span(matrix.parts).first(static_cast<std::size_t>(matrix.part_count));
    const ProductSize size{.rows = product_.rows,
                           .strips = matrix.strips,
                           .strip_tiles = matrix.strip_tiles,
                           .tile_bytes = std::ranges::max(parts, {}, &Part::tile_bytes).tile_bytes,
                           .paired = epilogue_.gated && epilogue_.columns % strip_rows == 0,
                           .prepares = input_.normalizes || input_.type != Type::f16};
    if (matrix.columns == 0) return finish({}, 0);
    if (size.rows <= most_few_rows) return multiply_few(plan_few_rows(processor, size), size);
    multiply_many(plan_many_rows(processor, size), size, processor.tier == Tier::sm90a);
  }

 private:
  void multiply_few(const FewRowsPlan& plan, const ProductSize& size) {
    if (size.prepares && plan.x_at == 0) prepare();
    multiply(size.paired == epilogue_.gated, 1, [&] {
      call_.launch({Areas::few_rows, plan.entry}, plan.launch,
                   FewRowsArguments{size.tile_bytes, plan.warps, plan.row_pairs, plan.sums_at, plan.x_at,
                                    divisor_of(plan.launch.grid.x), divisor_of(size.rows), product_,
                                    plan.x_at == 0 ? Input{} : input_});
    });
  }

  void multiply_many(const ManyRowsPlan& plan, const ProductSize& size, bool uses_tma) {
    if (size.prepares) prepare();
    const Epilogue& e = epilogue_;
    const bool packets = takes_packets(e.columns, {&e.residual, &e.out});
    multiply(packets && plan.splits == 1 && size.paired == e.gated, plan.splits, [&] {
      ManyRowsArguments arguments{.ring = plan.ring,
                                  .split_tiles = plan.split_tiles,
                                  .bands = divisor_of(plan.bands),
                                  .product = product_};
      if (uses_tma) {
        const raw::TensorMapBytes map = map_of_x(plan.tile_rows);
        std::memcpy(&arguments.x_map, &map, sizeof arguments.x_map);
      }
      call_.launch({Areas::many_rows, plan.entry}, plan.launch, arguments);
    });
  }

  /// Unless it can finish them, the product writes plain sums.
  void multiply(bool finishes, int splits, detail::FunctionRef<void()> launch) {
    if (finishes && epilogue_.out.carry_count == 0 && epilogue_.residual.carry_count == 0) return launch();
    const int columns = product_.matrix.strips * strip_rows;
    const Rows sums = Axes(call_.scratch(DType::f32, {splits, product_.rows, columns})).rows();
    product_.epilogue = {.columns = columns, .out = sums};
    launch();
    finish(sums, splits);
  }

  void prepare() {
    const AnyView& rows = call_.scratch(DType::f16, {product_.rows, input_.columns});
    product_.x = {static_cast<char*>(rows.data()), std::int64_t{input_.columns} * 2};
    if (input_.type != Type::f16)
      product_.x.scales = static_cast<float*>(call_.scratch(DType::f32, {product_.rows}).data());
    // Many rows fill the SMs, and are better off with fewer threads that meet at each barrier.
    const std::int64_t most_threads = product_.rows > call_.device().sm_count ? 128 : prepare_threads;
    const std::int64_t threads =
        std::min(round_up(input_.columns / packet_elements, warp_threads), most_threads);
    call_.launch({Areas::few_rows, "quantized_prepare"}, {.grid = product_.rows, .block = threads},
                 PrepareArguments{input_, product_.x});
  }

  void finish(const Rows& sums, int splits) const {
    const Epilogue& e = epilogue_;
    const Rows ups = e.gated ? from_column(sums, e.columns) : Rows{};
    const Tiled tiled =
        tile_map({product_.rows, e.columns}, {&sums, &ups, &e.bias, &e.up_bias, &e.residual, &e.out});
    call_.launch({Areas::few_rows, "quantized_finish", tiled.variant}, tiled.launch,
                 FinishArguments{tiled.tiling, splits, product_.rows * sums.stride, sums, ups, e});
  }

  /// A box is half of a tile's columns.
  [[nodiscard]] raw::TensorMapBytes map_of_x(int tile_rows) const {
    const auto stride = static_cast<std::uint64_t>(product_.x.stride);
    return detail::encode(call_.stream(),
                          {.data = product_.x.data,
                           .element_bytes = 2,
                           .rank = 4,
                           .extents = {static_cast<std::uint64_t>(input_.columns),
                                       static_cast<std::uint64_t>(product_.rows), 1, 1},
                           .stride_bytes = {stride, stride, stride},
                           .box = {tile_columns / 2, static_cast<unsigned>(tile_rows), 1, 1, 1},
                           .swizzle = Swizzle::bytes128});
  }

  Call& call_;
  const Input& input_;
  const Epilogue& epilogue_;
  Product product_;
};

void refuse_dense_options(const Call& call, const ops::LinearOptions& options) {
  if (options.math != Math::fp32) call.refuse("math is ", options.math, ", but that option is for f32");
  if (options.planner || options.engine.value_or(Engine::builtin) != Engine::builtin)
    call.refuse("quantised weights run only on their own kernels; leave out engine and planner");
}

}  // namespace
}  // namespace barecuda::frame::quantized

void barecuda::ops::linear(const Stream& stream, const AnyView& x, const QuantizedWeights& weights,
                           const AnyView& out, const LinearOptions& options) {
  using namespace frame;
  Call call(stream, "linear");
  const auto& matrix = detail::QuantizedMatrix::of(weights);
  const Operand& in = call.input("x", x, {DType::f16, DType::bf16});
  matrix.declare(call, "weights");
  const NormOperands norm = NormOperands::declare(call, options.norm);
  const Operand& bias = call.optional_input("bias", options.bias, floats);
  const Operand& residual = call.optional_input("residual", options.residual, floats);
  const Operand& result = call.output("out", out, floats, {residual});
  call.require_rank(in, 1);
  const int n = matrix.layout.rows, k = matrix.layout.columns;
  const Shape leading = axes_of(in.shape(), 0, in.rank() - 1);
  matrix.require_shape(call, "weights", in, joined(leading, {k}));
  norm.check(call, in);
  if (options.gated && n % 2 != 0)
    call.refuse("weights has shape ", matrix.shape(), ", but a gated layer needs an even number of rows");
  const int columns = options.gated ? n / 2 : n;
  if (result.rank() != in.rank() || result.last_extent() != columns)
    matrix.require_shape(call, "weights", result, joined(leading, {columns}));
  call.require_shape(result, joined(leading, {columns}), in);
  matrix.require_shape(call, "weights", bias, {n});
  call.require_same_shape(residual, result);
  const Function activation = function_of(call, options.activation);
  quantized::refuse_dense_options(call, options);
  if (!call.begin()) return;
  const auto rows = static_cast<std::int64_t>(leading.size());
  call.require_at_most(rows, "rows of x", quantized::most_rows);

  const quantized::Input input = quantized::input_of(call, in, norm);
  const quantized::Epilogue epilogue{
      .columns = columns,
      .gated = options.gated,
      .activation = activation,
      .negative_slope = options.negative_slope,
      .bias = rows_of(bias),
      .up_bias = options.gated ? quantized::from_column(rows_of(bias), columns) : Rows{},
      .residual = rows_of(residual),
      .out = rows_of(result)};
  quantized::Multiplication(call, matrix.layout, static_cast<int>(rows), input, epilogue).run();
}
