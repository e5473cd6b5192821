#include "ops/linear/few_rows.hpp"

#include <barecuda/embedded/linear.hpp>
#include <barecuda/gpu.hpp>

#include <algorithm>

#include "kernels-embedded/linear/few_rows.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::frame {
namespace {

/// The kernel counts the bytes of a row in an `int`, with room to look ahead.
constexpr std::int64_t most_row_bytes = std::int64_t{1} << 29;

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
      row_bytes % vector_bytes != 0 || !loads(layer.x) || !loads(layer.weights) ||
      (norm.given() && !(loads(*norm.weight) && loads(*norm.bias))))
    return false;

  // A CTA has more warps only if there are too few CTAs to keep the memory busy.
  const DeviceInfo& device = call.device();
  const std::int64_t tiles = ceil_div(size.columns, layer.gated ? tile_weight_rows / 2 : tile_weight_rows);
  const std::int64_t wanted = tiles < 2 * std::int64_t{device.sm_count} ? few_rows_most_warps : 0;
  const std::int64_t warps =
      std::max<std::int64_t>(std::min(wanted, ceil_div(row_bytes, step_bytes)), few_rows_least_warps);
  // The CTAs that are resident together prefetch a quarter of L2.
  const std::int64_t resident = std::min(tiles, 2 * few_rows_most_warps / warps * device.sm_count);
  const std::int64_t ahead = static_cast<std::int64_t>(device.l2_bytes) / 4 / (resident * tile_weight_rows);

  const Rows weights = rows_of(layer.weights);
  const FewRowsArguments arguments{.rows = static_cast<int>(size.rows),
                                   .columns = static_cast<int>(size.columns),
                                   .row_bytes = static_cast<int>(row_bytes),
                                   .ahead_bytes = static_cast<int>(round_up(
                                       std::clamp<std::int64_t>(ahead, 1, row_bytes), warps * step_bytes)),
                                   .gated = layer.gated,
                                   .centres = norm.kind == ops::Norm::layer,
                                   .activation = layer.activation,
                                   .negative_slope = layer.negative_slope,
                                   .epsilon = norm.epsilon,
                                   .weights = weights.data,
                                   .weight_stride = weights.stride,
                                   .norm_weight = norm.given() ? rows_of(*norm.weight).data : nullptr,
                                   .norm_bias = norm.given() ? rows_of(*norm.bias).data : nullptr,
                                   .x = rows_of(layer.x),
                                   .bias = rows_of(layer.bias),
                                   .residual = rows_of(layer.residual),
                                   .out = rows_of(layer.out)};
  call.launch({detail::AreasOf<detail::LinearKernels>::few_rows,
               norm.given() ? "norm_linear_few_rows_" : "linear_few_rows_",
               layer.x.type() == DType::f16 ? "f16" : "bf16"},
              {.grid = tiles, .block = warps * warp_threads}, arguments);
  return true;
}

}  // namespace barecuda::frame
