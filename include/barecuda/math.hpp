// What products and convolutions share: precision, activations, and the report of a plan.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/export.hpp>
#include <barecuda/profile.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

namespace detail {
class Plan;
template <class Spec>
class Planner;
}  // namespace detail

class TuningStore;

/// How FP32 operands are multiplied. 16-bit operands take only the default. Sums accumulate and reduce in
/// FP32 for every mode and type.
enum class Math {
  fp32,    ///< True FP32, whatever the environment says.
  tf32,    ///< Tensor cores, on operands cut to 10 mantissa bits.
  tf32x3,  ///< Close to FP32, from three TF32 products. Built-in engine only.
};

/// The function that is applied to each result: `none`, `relu`, `silu`, `sigmoid`, `tanh`, the exact GELU
/// (`gelu_erf`) or its approximation (`gelu_tanh`). `leaky_relu` multiplies negative numbers by the
/// `negative_slope` of the same spec or options.
enum class Activation { none, relu, gelu_tanh, gelu_erf, silu, sigmoid, tanh, leaky_relu };

/// @{
/// The enumerator's own name.
BARECUDA_API std::string_view to_string(Math math) noexcept;
BARECUDA_API std::string_view to_string(Activation activation) noexcept;
/// @}

/// What is added before the activation. Both have the output's type.
struct Addends {
  AnyView bias{};      ///< One value per output column or channel.
  AnyView residual{};  ///< Laid out as the output is. It may be the output itself.
};

/// Where a plan's algorithm came from.
enum class PlanSource {
  rule,    ///< The engine's fixed rule.
  store,   ///< A record of the planner's `TuningStore`.
  caller,  ///< A configuration passed to the planner.
};

/// What a plan chose, and why.
struct PlanInfo {
  Engine engine = Engine::builtin;  ///< The engine that runs it.
  /// Names the algorithm in full; a planner builds the same plan from it. Another release of barecuda or of
  /// the library may refuse it, but never takes it for another algorithm.
  std::string config{};
  PlanSource source = PlanSource::rule;  ///< What chose the configuration.
  std::string reason{};                  ///< Why, in words for a person.
  std::size_t workspace_bytes = 0;       ///< Working memory, which each run takes from the pool.
  std::size_t alignment = 1;         ///< An operand whose address is no multiple of this goes through a copy.
  std::vector<std::string> notes{};  ///< Added kernels and copies, and overrides from the environment.
};

/// The enumerator's own name.
BARECUDA_API std::string_view to_string(PlanSource source) noexcept;
/// The whole report on one line, for a log.
BARECUDA_API std::string to_string(const PlanInfo& info);

/// A filter or right-hand matrix in the layout that a plan prefers. It may share the original's memory, so
/// prepare again after changing that. Any plan that `accepts` it takes it.
class PreparedWeights {
 public:
  PreparedWeights(const PreparedWeights&) = default;
  PreparedWeights& operator=(const PreparedWeights&) = default;
  ~PreparedWeights() = default;

 private:
  friend detail::Plan;
  PreparedWeights(AnyView data, std::shared_ptr<const detail::Plan> origin)
      : data_(std::move(data)), origin_(std::move(origin)) {}

  AnyView data_;
  std::shared_ptr<const detail::Plan> origin_;
};

}  // namespace barecuda
