#include <barecuda/embedded/sample.hpp>
#include <barecuda/ops/reduce.hpp>
#include <barecuda/ops/sample.hpp>
#include <barecuda/ops/top_k.hpp>

#include <algorithm>
#include <numbers>

#include "kernels-embedded/sample/arguments.hpp"
#include "kernels-embedded/top_k/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

void sample(const Stream& stream, const AnyView& logits, const AnyView& out, const SampleOptions& options) {
  Call call(stream, "sample");
  const Operand& in = call.input("logits", logits, floats);
  const Operand& seed = call.input("seed", options.seed);
  const Operand& offset = call.input("offset", options.offset);
  const Operand& drawn = call.output("out", out, int32s);
  call.require_rank(in, 1);
  const Shape shape = axes_of(in.shape(), 0, in.rank() - 1);
  call.require_shape(drawn, drawn.rank() == in.rank() ? joined(shape, {1}) : shape, in);
  for (const Operand* each : {&seed, &offset}) call.require_leading_axes(*each, shape, in);
  call.require_between("temperature", options.temperature, 0);
  call.require_between("top_p", options.top_p, 0, 1);
  const bool narrows = options.top_k != 0 && options.top_k < in.last_extent();
  if (narrows) call.require_at_most(options.top_k, "tokens for top_k", top_k_limit);
  if (!call.begin()) return;
  Size size = Size::of(call, Axes(in));
  if (options.temperature == 0 || options.top_k == 1 || options.top_p == 0)
    return argmax(stream, logits, out);

  SampleArguments a{.rate = std::min(std::numbers::log2e_v<float> / options.temperature, FLT_MAX),
                    .top_p = options.top_p,
                    .seed = one_for_each(options.seed, seed, shape),
                    .offset = one_for_each(options.offset, offset, shape),
                    .logits = rows_of(in),
                    .out = Axes(drawn).elements()};
  if (narrows) {
    const AnyView& values = call.scratch(DType::f32, joined(shape, {options.top_k}));
    const AnyView& tokens = call.scratch(DType::i32, values.shape());
    top_k(stream, logits, values, tokens);
    a.logits = Axes(values).rows();
    a.tokens = Axes(tokens).rows();
    size.columns = options.top_k;
  }
  a.columns = static_cast<std::uint32_t>(size.columns);
  const std::int64_t threads = round_up(ceil_div(size.columns, singles_in_reduction), warp_threads);
  call.launch({detail::AreasOf<detail::SampleKernels>::sample, "sample"},
              {.grid = size.rows, .block = std::clamp<std::int64_t>(threads, warp_threads, sample_threads)},
              a);
}

}  // namespace barecuda::ops
