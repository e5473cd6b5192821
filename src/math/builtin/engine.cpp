#include "math/engine.hpp"

#include <barecuda/runtime.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "math/builtin/launches.hpp"
#include "math/builtin/lower.hpp"
#include "math/builtin/routine.hpp"

namespace barecuda::builtin {
namespace {

/// The tuner gets this many, as the estimate is seldom wrong by enough to hide the best beyond them.
constexpr std::size_t tuner_candidates = 32;

struct Survey {
  Product product;
  Hardware hardware;
  std::vector<Option> options;

  template <class Problem>
  Survey(const Gpu& gpu, const Problem& problem)
      : product(lower(problem)),
        hardware(hardware_of(gpu, product.mode)),
        options(options_for(product, hardware)) {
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
    return make_routine(gpu, survey.product, survey.options.front(), survey.hardware,
                        detail::cat("the least estimated time among ", survey.options.size(), " ways, on ",
                                    survey.hardware.sm_count, " SMs"));
  }

  [[nodiscard]] std::vector<std::string> candidates(const Gpu& gpu, const Problem& problem) const override {
    const Survey survey(gpu, problem);
    std::vector<std::string> configs;
    for (const Option& option : survey.options) {
      if (configs.size() < tuner_candidates) configs.push_back(to_string(option.config));
    }
    return configs;
  }

  [[nodiscard]] detail::RoutinePtr build(const Gpu& gpu, const Problem& problem,
                                         std::string_view config) const override {
    const Product product = lower(problem);
    const Hardware hardware = hardware_of(gpu, product.mode);
    const std::optional<Option> found = option_named(product, hardware, config);
    if (!found) {
      detail::fail(ErrorKind::unsupported, "the built-in engine cannot run ", problem, " as ",
                   detail::in_quotes(config), " on this GPU; take one of the planner's candidates");
    }
    return make_routine(gpu, product, *found, hardware, {});
  }

  [[nodiscard]] std::vector<detail::Dependency> dependencies(const Gpu& gpu,
                                                             const Problem& problem) const override {
    const Mode mode = lower(problem).mode;
    hardware_of(gpu, mode);
    std::vector<detail::Dependency> images;
    for (const std::string& area : {std::string(direct_area), to_string(mode)}) {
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
