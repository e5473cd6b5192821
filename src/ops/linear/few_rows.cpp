#include "ops/linear/few_rows.hpp"

#include <barecuda/embedded/linear.hpp>
#include <barecuda/gpu.hpp>

#include <algorithm>
#include <bit>

#include "kernels-embedded/linear/few_rows.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::frame {
namespace {

/// The kernel counts the bytes of a row in an `int`, with room to look ahead.
constexpr std::int64_t most_row_bytes = std::int64_t{1} << 29;
/// With the accumulators, normalised rows of this size fit the 64 KiB of Turing.
constexpr std::int64_t most_normalized_bytes = 40 << 10;

/// Whether the kernel can load an operand's rows as vectors of the input's type.
bool loads_as_vectors(const Operand& operand, const Operand& x) {
  if (!operand.given()) return true;
  const Rows rows = rows_of(operand);
  return operand.type() == x.type() && rows.step == 2 && row_alignment(rows) == vector_bytes;
}

}  // namespace

bool launch_few_rows(const Call& call, const Layer& layer, const NormOperands& norm) {
  const Size size = Size::of(call, Axes(layer.out));
  const std::int64_t row_bytes = 2 * layer.x.last_extent();
  const auto loads = [&](const Operand& operand) { return loads_as_vectors(operand, layer.x); };
  if (size.rows > few_rows || layer.x.type() == DType::f32 || row_bytes == 0 || row_bytes > most_row_bytes ||
      row_bytes % vector_bytes != 0 || !loads(layer.x) || !loads(layer.weights))
    return false;
  const std::int64_t shared_bytes =
      norm.given() ? size.rows * normalized_row_bytes(static_cast<int>(row_bytes)) : 0;
  if (norm.given() && (shared_bytes > most_normalized_bytes || !loads(*norm.weight) || !loads(*norm.bias)))
    return false;

  // Memory is fastest when a step of the CTA takes a long run of each row.
  const std::int64_t warps = std::clamp<std::int64_t>(power_of_two_above(ceil_div(row_bytes, step_bytes)),
                                                      few_rows_least_warps, few_rows_most_warps);
  const std::int64_t threads = warps * warp_threads;
  const Entry entry{detail::AreasOf<detail::LinearKernels>::few_rows, "linear_few_rows_",
                    layer.x.type() == DType::f16 ? "f16" : "bf16"};
  // All CTAs are resident from the start, and each takes as many tiles as the others.
  const std::int64_t tiles = ceil_div(size.columns, layer.gated ? tile_weight_rows / 2 : tile_weight_rows);
  const int resident =
      std::max(call.kernel<FewRowsArguments>(entry).resident_blocks(threads, shared_bytes), 1);
  const std::int64_t blocks = ceil_div(tiles, ceil_div(tiles, resident));

  const Rows weights = rows_of(layer.weights);
  FewRowsArguments arguments{.rows = static_cast<int>(size.rows),
                             .columns = static_cast<int>(size.columns),
                             .row_bytes = static_cast<int>(row_bytes),
                             .tiles = static_cast<int>(tiles),
                             .tile_steps = static_cast<int>(ceil_div(row_bytes, warps * step_bytes)),
                             .gated = layer.gated,
                             .activation = layer.activation,
                             .negative_slope = layer.negative_slope,
                             .weights = weights.data,
                             .weight_stride = weights.stride,
                             .x = rows_of(layer.x),
                             .bias = rows_of(layer.bias),
                             .residual = rows_of(layer.residual),
                             .out = rows_of(layer.out)};
  if (norm.given()) {
    arguments.norm = {
        .given = true,
        .centres = norm.kind == ops::Norm::layer,
        .epsilon = norm.epsilon,
        .row_thread_bits = std::countr_zero(std::bit_floor(static_cast<unsigned>(threads / size.rows))),
        .weight = rows_of(*norm.weight).data,
        .bias = rows_of(*norm.bias).data};
  }
  call.launch(entry, {.grid = blocks, .block = threads, .shared_bytes = shared_bytes}, arguments);
  return true;
}

}  // namespace barecuda::frame
