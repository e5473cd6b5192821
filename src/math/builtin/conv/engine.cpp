// The built-in convolution: the direct kernels where the rule prefers them, and otherwise an implicit
// product.
#include "math/engine.hpp"

#include <barecuda/embedded/conv.hpp>
#include <barecuda/runtime.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "kernels/value_kernel.hpp"
#include "math/builtin/conv/rule.hpp"

namespace barecuda::conv {
namespace {

using detail::implicit_product_conv;
using detail::RoutinePtr;

/// The tuner gets this many tilings, beside the implicit products.
constexpr std::size_t listed_tilings = 12;

const detail::EmbeddedArea& area_of(DType type) {
  using Areas = detail::AreasOf<detail::ConvKernels>;
  if (type == DType::f32) return Areas::conv_f32;
  return type == DType::f16 ? Areas::conv_f16 : Areas::conv_bf16;
}

/// A mode that the GPU lacks, or that the build left out, is refused here, whatever the shape.
DeviceLimits limits_for(const Gpu& gpu, const ConvProblem& problem) {
  static_cast<void>(implicit_product_conv().dependencies(gpu, problem));
  const DeviceInfo& info = gpu.info();
  const Tier tier = detail::resolve(gpu, area_of(problem.arithmetic.type)).tier;
  return {.sm_count = info.sm_count,
          .shared_per_block = static_cast<int64_t>(info.shared_bytes_per_block),
          .shared_per_sm = static_cast<int64_t>(info.shared_bytes_per_sm),
          .copies_asynchronously = tier != Tier::sm75,
          .has_wgmma = tier == Tier::sm90 && info.capability.major == 9};
}

PlanInfo describe_tiling(const ConvProblem& problem, const Tiling& tiling, std::string_view reason) {
  PlanInfo info{.config = to_string(tiling), .reason = std::string(reason), .alignment = chunk_bytes};
  if (problem.arithmetic.math != Math::fp32) info.notes.emplace_back("multiplies in full FP32");
  return info;
}

class DirectRoutine final : public detail::Routine {
 public:
  DirectRoutine(const Gpu& gpu, const ConvProblem& problem, const Tiling& tiling, const DirectLaunch& launch,
                std::string_view reason)
      : Routine(describe_tiling(problem, tiling, reason)),
        launch_(launch),
        kernel_(detail::load(gpu, area_of(problem.arithmetic.type))
                    .kernel<void(Arguments)>(tiling.entry.name())) {}

  void run(const Stream& stream, const detail::Operands& o) const override {
    Arguments a = launch_.arguments;
    a.x = o.input.data();
    a.w = o.weights.data();
    a.bias = o.bias.empty() ? nullptr : o.bias.data();
    a.residual = o.residual.empty() ? nullptr : o.residual.data();
    a.y = o.out.data();
    a.negative_slope = o.negative_slope;
    kernel_.launch(stream,
                   {.grid = launch_.blocks, .block = launch_.threads, .shared_bytes = launch_.shared_bytes},
                   {reads(o.input), reads(o.weights), reads(o.bias), reads(o.residual), writes(o.out)}, a);
  }

 private:
  DirectLaunch launch_;
  detail::ValueKernel<void(Arguments)> kernel_;
};

RoutinePtr direct_routine(const Gpu& gpu, const ConvProblem& problem, const Tiling& tiling,
                          std::string_view reason) {
  const std::optional<DirectLaunch> launch = lay_out(problem, tiling, limits_for(gpu, problem));
  if (!launch) {
    detail::fail(ErrorKind::unsupported, "the built-in engine cannot run ", problem, " as ",
                 detail::in_quotes(to_string(tiling)), " on this GPU; take one of the planner's candidates");
  }
  return std::make_shared<DirectRoutine>(gpu, problem, tiling, *launch, reason);
}

class EitherConv final : public detail::ConvEngine {
 public:
  [[nodiscard]] RoutinePtr choose(const Gpu& gpu, const ConvProblem& problem) const override {
    const DeviceLimits device = limits_for(gpu, problem);
    if (const std::string_view reason = reason_for_direct(problem, device); !reason.empty()) {
      const std::vector<Tiling> tilings = tilings_for(problem, device);
      if (!tilings.empty()) return direct_routine(gpu, problem, tilings.front(), reason);
    }
    return implicit_product_conv().choose(gpu, without_far_taps(problem));
  }

  [[nodiscard]] std::vector<std::string> candidates(const Gpu& gpu,
                                                    const ConvProblem& problem) const override {
    const DeviceLimits device = limits_for(gpu, problem);
    std::vector<std::string> configs = implicit_product_conv().candidates(gpu, without_far_taps(problem));
    std::vector<std::string> direct;
    for (const Tiling& tiling : tilings_for(problem, device)) {
      if (direct.size() < listed_tilings) direct.push_back(to_string(tiling));
    }
    const bool leads = !reason_for_direct(problem, device).empty();
    configs.insert(leads ? configs.begin() : configs.end(), direct.begin(), direct.end());
    return configs;
  }

  [[nodiscard]] RoutinePtr build(const Gpu& gpu, const ConvProblem& problem,
                                 std::string_view config) const override {
    const std::optional<Tiling> tiling = parse_tiling(config);
    return tiling ? direct_routine(gpu, problem, *tiling, {})
                  : implicit_product_conv().build(gpu, without_far_taps(problem), config);
  }

  [[nodiscard]] std::vector<detail::Dependency> dependencies(const Gpu& gpu,
                                                             const ConvProblem& problem) const override {
    std::vector<detail::Dependency> images = implicit_product_conv().dependencies(gpu, problem);
    const ArtifactId id = detail::resolve(gpu, area_of(problem.arithmetic.type));
    images.push_back({id.area, detail::cat(id.format, ' ', id.sha256)});
    return images;
  }

  [[nodiscard]] Layout preferred_layout(DType /*type*/, Math /*math*/) const override { return Layout::nhwc; }
};

}  // namespace
}  // namespace barecuda::conv

namespace barecuda::detail {

const ConvEngine& builtin_conv() {
  static const conv::EitherConv engine;
  return engine;
}

}  // namespace barecuda::detail
