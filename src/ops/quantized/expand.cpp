// Quantised rows as dense ones.
#include <barecuda/embedded/quantized.hpp>

#include "ops/frame/tiling.hpp"
#include "ops/quantized/matrix.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

void expand_rows(const Call& call, const detail::QuantizedMatrix& matrix, const Rows& indices,
                 const Operand& out) {
  if (!call.begin()) return;
  const Axes axes(out);
  const Tiled tiled = tile_rows(Size::of(call, axes), quantized::expanded_per_thread);
  call.launch({detail::AreasOf<detail::QuantizedKernels>::expand, "quantized_expand"}, tiled.launch,
              quantized::ExpandArguments{tiled.tiling, matrix.layout, indices, axes.rows()});
}

}  // namespace

void dequantize(const Stream& stream, const QuantizedWeights& weights, const AnyView& out) {
  Call call(stream, "dequantize");
  const auto& matrix = detail::QuantizedMatrix::of(weights);
  matrix.declare(call, "weights");
  const Operand& result = call.output("out", out, floats);
  matrix.require_shape(call, "weights", result, matrix.shape());
  expand_rows(call, matrix, {}, result);
}

void gather_rows(const Stream& stream, const QuantizedWeights& table, const AnyView& indices,
                 const AnyView& out) {
  Call call(stream, "gather_rows");
  const auto& matrix = detail::QuantizedMatrix::of(table);
  matrix.declare(call, "table");
  const Operand& chosen = call.input("indices", indices, int32s);
  const Operand& result = call.output("out", out, floats);
  call.require_rank(chosen, 0, max_rank - 1);
  const Shape shape = joined(indices.shape(), {matrix.layout.columns});
  if (out.shape() != shape) {
    call.refuse("out has shape ", out.shape(), " but must have shape ", shape, ", since table has shape ",
                matrix.shape(), " and indices has shape ", indices.shape());
  }
  expand_rows(call, matrix, Axes(chosen).elements(), result);
}

}  // namespace barecuda::ops
