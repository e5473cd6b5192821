#pragma once

#include <barecuda/conv.hpp>
#include <barecuda/matmul.hpp>
#include <barecuda/tensor.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "math/operand.hpp"
#include "support/alone.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {

/// An engine, and for the built-in one the highest tier that it may use.
struct Backend {
  Engine engine = Engine::vendor;
  std::optional<Tier> tier_limit{};

  [[nodiscard]] Gpu open(const Rig& rig) const;
  [[nodiscard]] bool has(const Gpu& gpu, DType type, Math math) const;
};

/// Runs `body` on a fresh `Gpu` of each engine; with `every_tier`, of each built-in tier too.
void for_each_backend(const std::function<void(const Gpu&, const Backend&)>& body, bool every_tier = false);

/// Where each operand starts, in elements past an aligned address, and whether the residual is the output.
struct Placement {
  std::int64_t input = 0, weights = 0, out = 0, bias = 0, residual = 0;
  bool in_place = false;
  static Placement random(Random& random);
};

/// Random operands for a spec, with the answer. An output that is not read starts as NaN.
struct Trial {
  Trial(const Stream& stream, const Matmul& spec, std::uint64_t seed = 1, const Placement& placement = {});
  Trial(const Stream& stream, const Conv2d& spec, std::uint64_t seed = 1, const Placement& placement = {});

  template <class Plan>
  void run(const Stream& stream, const Plan& plan) const {
    plan.run(stream, input, weights, out, addends());
  }
  [[nodiscard]] Addends addends() const { return {bias, in_place ? out : residual}; }
  /// Empty if the output is right.
  [[nodiscard]] std::string error(const Stream& stream) const { return out.difference(stream, expected); }

  bool in_place;
  Operand input, weights, out, bias, residual;
  std::vector<Expected> expected;

 private:
  struct Sizes {
    std::size_t input, weights, out, bias;
    bool residual;
  };
  Trial(const Stream& stream, DType type, DType output_type, Sizes sizes, Random random,
        const Placement& placement);
  [[nodiscard]] HostOperands host() const;
};

/// Draws a type, output type, math mode and activation that the backend has.
template <class Spec>
void draw_arithmetic(Spec& spec, Random& random, const Gpu& gpu, const Backend& backend) {
  do {
    spec.type = random.among({DType::f32, DType::f32, DType::f16, DType::bf16});
    spec.math = spec.type == DType::f32 ? random.among({Math::fp32, Math::tf32, Math::tf32x3}) : Math::fp32;
  } while (!backend.has(gpu, spec.type, spec.math));
  if (random.one_in(4)) spec.output_type = DType::f32;
  spec.bias = random.one_in(2);
  spec.activation = random.among({Activation::none, Activation::none, Activation::relu, Activation::relu,
                                  Activation::gelu_tanh, Activation::gelu_erf});
  if (random.one_in(4)) {
    spec.activation =
        random.among({Activation::silu, Activation::sigmoid, Activation::tanh, Activation::leaky_relu});
    spec.negative_slope = 0.25F;
  }
  spec.engine = backend.engine;
}

inline bool mentions(const PlanInfo& info, std::string_view phrase) {
  return to_string(info).find(phrase) != std::string::npos;
}

}  // namespace barecuda::test
