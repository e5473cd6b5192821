#include "math/engine.hpp"

#include <barecuda/runtime.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "math/builtin/lower.hpp"
#include "math/builtin/routine.hpp"
#include "math/builtin/steps.hpp"

namespace barecuda::builtin {
namespace {

/// The tuner gets this many, as the estimate is seldom wrong by enough to hide the best beyond them.
constexpr std::size_t kCandidates = 32;

struct Survey {
  Product product;
  Target target;
  std::vector<Option> options;

  template <class Problem>
  Survey(const Gpu& gpu, const Problem& problem)
      : product(lower(problem)),
        target(target_for(gpu, product.mode)),
        options(options_for(product, target)) {
    if (options.empty()) {
      detail::fail(ErrorKind::unsupported, "no built-in kernel can cover ", problem,
                   " in one launch; split it along its largest axis");
    }
  }
};

template <class Problem, class Interface>
class BuiltinEngine : public Interface {
 public:
  [[nodiscard]] detail::RoutinePtr choose(const Gpu& gpu, const Problem& problem) const override {
    const Survey survey(gpu, problem);
    return make_routine(gpu, survey.product, survey.options.front(), survey.target,
                        detail::cat("the least estimated time among ", survey.options.size(), " ways, on ",
                                    survey.target.sm_count, " SMs"));
  }

  [[nodiscard]] std::vector<std::string> candidates(const Gpu& gpu, const Problem& problem) const override {
    const Survey survey(gpu, problem);
    std::vector<std::string> configs;
    for (const Option& option : survey.options) {
      if (configs.size() < kCandidates) configs.push_back(to_string(option.choice));
    }
    return configs;
  }

  [[nodiscard]] detail::RoutinePtr build(const Gpu& gpu, const Problem& problem,
                                         std::string_view config) const override {
    const Survey survey(gpu, problem);
    const auto found = std::ranges::find_if(
        survey.options, [&](const Option& option) { return to_string(option.choice) == config; });
    if (found == survey.options.end()) {
      detail::fail(ErrorKind::unsupported, "the built-in engine cannot run ", problem, " as ",
                   detail::in_quotes(config), " on this GPU; take one of the planner's candidates");
    }
    return make_routine(gpu, survey.product, *found, survey.target, {});
  }

  [[nodiscard]] std::vector<detail::Dependency> dependencies(const Gpu& gpu,
                                                             const Problem& problem) const override {
    const Mode mode = lower(problem).mode;
    target_for(gpu, mode);
    std::vector<detail::Dependency> images;
    for (const std::string& area : {std::string(kDirectArea), to_string(mode)}) {
      const ArtifactId id = detail::resolve(gpu, embedded_area(area));
      images.push_back({id.area, detail::cat(id.format, ' ', id.sha256)});
    }
    return images;
  }

 protected:
  ~BuiltinEngine() = default;
};

class BuiltinMatmul final : public BuiltinEngine<detail::MatmulProblem, detail::MatmulEngine> {};

class BuiltinConv final : public BuiltinEngine<detail::ConvProblem, detail::ConvEngine> {
 public:
  [[nodiscard]] Layout preferred_layout(DType /*type*/, Math /*math*/) const override { return Layout::nhwc; }
};

}  // namespace
}  // namespace barecuda::builtin

namespace barecuda::detail {

const MatmulEngine& builtin_matmul() {
  static const builtin::BuiltinMatmul engine;
  return engine;
}

const ConvEngine& implicit_product_conv() {
  static const builtin::BuiltinConv engine;
  return engine;
}

}  // namespace barecuda::detail
