#include <barecuda/conv.hpp>

#include "math/planner.hpp"
#include "math/tuning.hpp"

namespace barecuda {
namespace detail {

template <>
struct Operation<Conv2d> {
  static constexpr std::string_view name = "conv";
  static constexpr Library library = Library::cudnn;

  static const ConvEngine& engine(Engine which) {
    return which == Engine::vendor ? vendor_conv() : builtin_conv();
  }
  static Conv2d widest(const Conv2d& spec) { return spec; }
  static std::pair<Extent, Extent> rows(const ConvProblem& /*problem*/) { return {}; }
  /// What else a tuning record must agree on. The vendor engine converts the filter before it chooses.
  static std::string variant(Engine which, const ConvProblem& p) {
    const bool mixed = p.filter_layout != p.layout && p.r * p.s > 1 && p.c > p.groups;
    return mixed && which == Engine::builtin ? cat(" filter=", p.filter_layout) : "";
  }
};

TuningKey tuning_key(const Gpu& gpu, const Conv2d& spec) { return Planner<Conv2d>::key_of(gpu, spec); }

}  // namespace detail

void ConvPlan::run(const Stream& stream, const AnyView& input, const AnyView& filter, const AnyView& out,
                   const Addends& addends) const {
  plan_->run(stream, input, filter, out, addends);
}

void ConvPlan::run(const Stream& stream, const AnyView& input, const PreparedWeights& filter,
                   const AnyView& out, const Addends& addends) const {
  plan_->run(stream, input, filter, out, addends);
}

PreparedWeights ConvPlan::prepare(const Stream& stream, const AnyView& filter) const {
  return plan_->prepare(stream, filter);
}
bool ConvPlan::accepts(const PreparedWeights& filter) const noexcept { return plan_->accepts(filter); }
const PlanInfo& ConvPlan::info() const noexcept { return plan_->info(); }

ConvPlanner::ConvPlanner(const Gpu& gpu) : planner_(std::make_shared<detail::Planner<Conv2d>>(gpu)) {}
ConvPlanner::ConvPlanner(const Gpu& gpu, const TuningStore& store)
    : planner_(std::make_shared<detail::Planner<Conv2d>>(gpu, store)) {}

ConvPlan ConvPlanner::plan(const Conv2d& spec) const { return ConvPlan(planner_->plan(spec)); }
ConvPlan ConvPlanner::plan(const Conv2d& spec, std::string_view config) const {
  return ConvPlan(planner_->plan(spec, config));
}
std::vector<std::string> ConvPlanner::candidates(const Conv2d& spec) const {
  return planner_->candidates(spec);
}
std::vector<Conv2d> ConvPlanner::misses() const { return planner_->misses(); }

Layout ConvPlanner::preferred_layout(DType type, Math math, std::optional<Engine> engine) const {
  const Engine allowed = detail::Planner<Conv2d>::allowed_engine(planner_->gpu(), engine);
  return detail::Operation<Conv2d>::engine(allowed).preferred_layout(type, math);
}

}  // namespace barecuda
