#include "math/fixture.hpp"

#include <cmath>

#include "base/text.hpp"

namespace barecuda::test {

Gpu Backend::open(const Rig& rig) const {
  return rig.open(engine == Engine::vendor ? Profile::with_libraries() : Profile::driver_only(),
                  {.tier_limit = tier_limit});
}

bool Backend::has(const Gpu& gpu, DType type, Math math) const {
  if (math == Math::tf32x3 && engine == Engine::vendor) return false;
  const bool ampere = gpu.info().capability.major >= 8 && tier_limit != Tier::sm75;
  return ampere || (math == Math::fp32 && type != DType::bf16);
}

void for_each_backend(const std::function<void(const Gpu&, const Backend&)>& body, bool every_tier) {
  std::vector<Backend> backends{{Engine::vendor}, {Engine::builtin}};
  if (every_tier)
    backends.insert(
        backends.end(),
        {{Engine::builtin, Tier::sm90}, {Engine::builtin, Tier::sm80}, {Engine::builtin, Tier::sm75}});
  for (const Backend& backend : backends) {
    INFO(detail::cat("engine ", backend.engine,
                     backend.tier_limit ? " up to " + to_string(*backend.tier_limit) : ""));
    const Rig rig({.devices = {{.capability = {9, 0}}}});
    body(backend.open(rig), backend);
  }
}

Placement Placement::random(Random& random) {
  const bool odd = random.one_in(4);
  const auto offset = [&] { return odd ? random.between(0, 2) : random.among({0, 8}); };
  return {offset(), offset(), offset(), offset(), offset(), random.one_in(2)};
}

Trial::Trial(const Stream& stream, DType type, DType output_type, Sizes sizes, Random random,
             const Placement& placement)
    : in_place(sizes.residual && placement.in_place),
      input(stream, type, random.values(sizes.input), placement.input),
      weights(stream, type, random.values(sizes.weights), placement.weights),
      out(stream, output_type, in_place ? random.values(sizes.out) : std::vector<double>(sizes.out, NAN),
          placement.out),
      bias(stream, output_type, random.values(sizes.bias), placement.bias),
      residual(stream, output_type, random.values(sizes.residual && !in_place ? sizes.out : 0),
               placement.residual) {}

Trial::Trial(const Stream& stream, const Matmul& spec, std::uint64_t seed, const Placement& placement)
    : Trial(stream, spec.type, spec.output_type.value_or(spec.type),
            {a_steps(spec).span, b_steps(spec).span, out_steps(spec).span,
             spec.bias ? static_cast<std::size_t>(spec.n) : 0, spec.beta != 0},
            Random(seed), placement) {
  expected = oracle(spec, host());
}

Trial::Trial(const Stream& stream, const Conv2d& spec, std::uint64_t seed, const Placement& placement)
    : Trial(stream, spec.type, spec.output_type.value_or(spec.type),
            {spec.input_shape().size(), spec.filter_shape().size(), spec.output_shape().size(),
             spec.bias ? static_cast<std::size_t>(spec.k) : 0, spec.residual},
            Random(seed), placement) {
  expected = oracle(spec, host());
}

HostOperands Trial::host() const {
  return {input.host(), weights.host(), bias.host(), (in_place ? out : residual).host()};
}

}  // namespace barecuda::test
