#include <algorithm>

#include "trials/oracle.hpp"
#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

struct ProductSizes {
  std::size_t input, weights, out;
  std::int64_t columns;
  bool residual;
};

/// Half the trials take the rule's kernel, and the others any that a tuner would try.
template <class Planner, class Spec>
void product_trial(Trial& t, Spec spec, Mode mode, const ProductSizes& sizes) {
  spec.type = mode.type;
  spec.math = mode.math;
  if (t.one_in(4)) spec.output_type = DType::f32;
  spec.bias = t.one_in(2);
  spec.activation = t.one_in(2) ? Activation::none : any_activation(t);
  spec.negative_slope = test_slope;
  const DType output_type = spec.output_type.value_or(spec.type);
  const Tensor& input = t.uniform(spec.type, {sizes.input});
  const Tensor& weights = t.uniform(spec.type, {sizes.weights});
  const Tensor& bias = t.uniform(output_type, {spec.bias ? sizes.columns : 0});
  const Tensor& residual = t.uniform(output_type, {sizes.residual ? sizes.out : 0});
  const Tensor& out = t.output(output_type, {sizes.out});

  const Planner planner(t.gpu());
  const std::vector<std::string> configs = planner.candidates(spec);
  const auto choice = static_cast<std::size_t>(t.one_in(2) ? 0 : t.between(0, std::ssize(configs) - 1));
  t.run([&, plan = planner.plan(spec, configs.at(choice)), prepares = t.one_in(2)](const Stream& s) {
    if (prepares) return plan.run(s, input, plan.prepare(s, weights), out, {bias, residual});
    plan.run(s, input, weights, out, {bias, residual});
  });

  Numbers answer(sizes.out);
  Numbers tolerances(sizes.out);
  for (const Expected& each :
       oracle(spec, {input.values(), weights.values(), bias.values(), residual.values()})) {
    answer.at(each.index) = each.value;
    tolerances.at(each.index) = each.tolerance;
  }
  t.expect(out, std::move(answer), std::move(tolerances));
}

/// Three times in four a multiple of 8, which the fastest kernels need.
std::int64_t product_extent(Trial& t, std::int64_t most) {
  const std::int64_t extent = t.between(1, most);
  return t.one_in(4) ? extent : (extent + 7) / 8 * 8;
}

}  // namespace

void matmul_trial(Trial& t, Mode mode, std::int64_t most) {
  const bool few_rows = t.one_in(4);
  const Matmul spec{.m = few_rows ? t.between(1, 16) : product_extent(t, most),
                    .n = product_extent(t, most),
                    .k = product_extent(t, few_rows ? 8 * most : most),
                    .a_transposed = t.one_in(4),
                    .b_transposed = t.one_in(2),
                    .alpha = t.among({1.0F, 1.0F, -0.25F}),
                    .beta = t.among({0.0F, 1.0F}),
                    .batch = {1, t.among({1, 1, 2})}};
  product_trial<MatmulPlanner>(
      t, spec, mode, {a_steps(spec).span, b_steps(spec).span, out_steps(spec).span, spec.n, spec.beta != 0});
}

void conv_trial(Trial& t, Mode mode, std::int64_t most_channels) {
  Conv2d spec{
      .n = t.between(1, 2), .c = product_extent(t, most_channels), .k = product_extent(t, most_channels)};
  switch (t.between(0, 5)) {
    case 0: spec.c = 3; break;                     // A network's first layer.
    case 1: spec.groups = spec.k = spec.c; break;  // Depthwise.
    case 2:
      spec.groups = 2;
      spec.c = 2 * product_extent(t, most_channels / 2);
      spec.k = 2 * product_extent(t, most_channels / 2);
      break;
    default: break;
  }
  spec.r = spec.s = spec.c / spec.groups > 3 ? t.among({1, 3, 3}) : t.among({3, 3, 5, 7});
  if (t.one_in(3)) spec.stride = 2;
  if (t.one_in(8)) spec.dilation = 2;
  spec.padding = spec.dilation.h * (spec.r / 2);
  spec.h = t.between(2, 4 + most_channels / 6);
  spec.w = t.between(2, 4 + most_channels / 6);
  spec.layout = t.among({Layout::nchw, Layout::nhwc, Layout::nhwc});
  spec.residual = t.one_in(2);
  product_trial<ConvPlanner>(t, spec, mode,
                             {spec.input_shape().size(), spec.filter_shape().size(),
                              spec.output_shape().size(), spec.k, spec.residual});
}

}  // namespace barecuda::trials
