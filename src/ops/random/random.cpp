#include <barecuda/embedded/random.hpp>
#include <barecuda/ops/random.hpp>

#include <cmath>

#include "kernels-embedded/random/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

/// The least number of a 16-bit type that is at least `bound`.
template <class T>
float least_from(float bound) {
  const T nearest(bound);
  if (static_cast<float>(nearest) >= bound) return static_cast<float>(nearest);
  return static_cast<float>(T::from_bits(static_cast<std::uint16_t>(nearest.bits() + (bound > 0 ? 1 : -1))));
}

float least_from(float bound, DType type) {
  if (type == DType::f16) return least_from<Half>(bound);
  return type == DType::bf16 ? least_from<BFloat16>(bound) : bound;
}

void fill_randomly(Call& call, RandomArguments a, const AnyView& out_view, const Integers& seed,
                   const Integers& offset) {
  const Operand& seeds = call.input("seed", seed);
  const Operand& offsets = call.input("offset", offset);
  const Operand& out = call.output("out", out_view, floats);
  for (const Operand* each : {&seeds, &offsets}) call.require_one_element(*each);
  if (!call.begin()) return;

  const auto count = static_cast<std::int64_t>(out_view.size());
  call.require_at_most(count, "elements");
  a.count = static_cast<std::uint32_t>(count);
  a.seed = one_for_each(seed, seeds, {});
  a.offset = one_for_each(offset, offsets, {});
  a.out = Axes(out).elements();
  call.launch({detail::AreasOf<detail::RandomKernels>::random, "random_fill"},
              {.grid = blocks_for(count, map_threads * randoms_per_thread), .block = map_threads}, a);
}

}  // namespace

void random_uniform(const Stream& stream, const AnyView& out, const UniformOptions& options) {
  Call call(stream, "random_uniform");
  const RandomArguments a{.scale = options.high - options.low,
                          .shift = options.low,
                          .least = least_from(options.low, out.dtype()),
                          .most = -least_from(-std::nextafter(options.high, -INFINITY), out.dtype())};
  if (!std::isfinite(a.scale) || a.least > a.most) {
    call.refuse("low is ", options.low, " and high is ", options.high,
                "; give a finite range that holds a number of ", out.dtype());
  }
  fill_randomly(call, a, out, options.seed, options.offset);
}

void random_normal(const Stream& stream, const AnyView& out, const NormalOptions& options) {
  Call call(stream, "random_normal");
  call.require_between("mean", options.mean, -FLT_MAX);
  call.require_between("deviation", options.deviation, 0);
  fill_randomly(call,
                {.normal = true,
                 .scale = options.deviation,
                 .shift = options.mean,
                 .least = -INFINITY,
                 .most = INFINITY},
                out, options.seed, options.offset);
}

}  // namespace barecuda::ops
