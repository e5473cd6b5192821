// Linear layers, and the quantised weights that they take.
#include "c/linear.hpp"

#include <vector>

namespace barecuda::c {
namespace {

ops::LinearOptions linear_options(const barecuda_linear_options* options) {
  const auto given = options_of(options);
  ops::LinearOptions result{
      .norm = {enumerator(given.norm, ops::Norm::rms, "norm"), if_given(given.norm_weight, "norm_weight"),
               if_given(given.norm_bias, "norm_bias"), given.norm_epsilon},
      .bias = if_given(given.bias, "bias"),
      .activation = activation_from(given.activation),
      .gated = given.gated != 0,
      .residual = if_given(given.residual, "residual"),
      .negative_slope = given.negative_slope,
      .math = math_from(given.math),
      .engine = engine_from(given.engine)};
  if (given.planner != nullptr) result.planner = held(given.planner, "planner").products;
  return result;
}

BlockFormat format_from(std::int32_t value) { return enumerator(value, BlockFormat::q6_k, "format"); }

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_linear(const barecuda_stream* stream, const barecuda_tensor* x,
                                const barecuda_tensor* weights, const barecuda_tensor* out,
                                const barecuda_linear_options* options) {
  return guarded(__func__, [&] {
    ops::linear(stream_of(stream), held(x, "x"), held(weights, "weights"), held(out, "out"),
                linear_options(options));
  });
}

barecuda_status barecuda_linear_quantized(const barecuda_stream* stream, const barecuda_tensor* x,
                                          const barecuda_quantized* weights, const barecuda_tensor* out,
                                          const barecuda_linear_options* options) {
  return guarded(__func__, [&] {
    ops::linear(stream_of(stream), held(x, "x"), held(weights, "weights"), held(out, "out"),
                linear_options(options));
  });
}

barecuda_status barecuda_gather_rows_quantized(const barecuda_stream* stream, const barecuda_quantized* table,
                                               const barecuda_tensor* indices, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::gather_rows(stream_of(stream), held(table, "table"), held(indices, "indices"), held(out, "out"));
  });
}

barecuda_status barecuda_quantized_from_blocks(const barecuda_stream* stream, const barecuda_tensor* blocks,
                                               int32_t format, int64_t n, int64_t k,
                                               barecuda_quantized** quantized) {
  return create(__func__, quantized, [&] {
    return QuantizedWeights::from_blocks(stream_of(stream), held(blocks, "blocks"), format_from(format),
                                         {n, k});
  });
}

barecuda_status barecuda_quantized_from_codes(const barecuda_stream* stream, const barecuda_tensor* codes,
                                              const barecuda_tensor* scales, const int64_t* block,
                                              barecuda_quantized** quantized) {
  return create(__func__, quantized, [&] {
    return QuantizedWeights::from_codes(stream_of(stream), held(codes, "codes"), held(scales, "scales"),
                                        {shape_of(block, block == nullptr ? 0 : 2, "block")});
  });
}

barecuda_status barecuda_quantized_join(const barecuda_quantized* const* parts, size_t count,
                                        barecuda_quantized** quantized) {
  return create(__func__, quantized, [&] {
    std::vector<QuantizedWeights> matrices;
    for (const barecuda_quantized* part : array_of(parts, count, "parts"))
      matrices.push_back(held(part, "a part"));
    return QuantizedWeights::join(matrices);
  });
}

barecuda_status barecuda_quantized_shape(const barecuda_quantized* quantized, int64_t* n, int64_t* k) {
  return guarded(__func__, [&] {
    const Shape shape = held(quantized, "quantized").shape();
    required(n, "n") = shape[0];
    required(k, "k") = shape[1];
  });
}

barecuda_status barecuda_quantize(const barecuda_stream* stream, const barecuda_tensor* weights,
                                  int32_t format, barecuda_quantized** quantized) {
  return create(__func__, quantized, [&] {
    return ops::quantize(stream_of(stream), held(weights, "weights"), format_from(format));
  });
}

barecuda_status barecuda_dequantize(const barecuda_stream* stream, const barecuda_quantized* weights,
                                    const barecuda_tensor* out) {
  return guarded(__func__,
                 [&] { ops::dequantize(stream_of(stream), held(weights, "weights"), held(out, "out")); });
}
