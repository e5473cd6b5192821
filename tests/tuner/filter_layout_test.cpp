#include <barecuda/conv.hpp>
#include <barecuda/tuner.hpp>

#include "math/tuning.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

struct FilterLayouts {
  Rig rig{{.devices = {{.capability = {9, 0}}}}};
  Gpu gpu = rig.open(Profile::with_libraries());
  TuningStore store = TuningStore::in_memory();
  Conv2d same{.c = 32,
              .h = 4,
              .w = 4,
              .k = 8,
              .r = 3,
              .s = 3,
              .padding = 1,
              .layout = Layout::nhwc,
              .type = DType::f16,
              .engine = Engine::builtin};
  Conv2d mixed = [this] {
    Conv2d spec = same;
    spec.filter_layout = Layout::nchw;
    return spec;
  }();
};

TEST_CASE_FIXTURE(FilterLayouts, "convolutions that differ in their filter's layout keep a record each") {
  for (const Conv2d& spec : {same, mixed}) {
    store.save(TuningRecord{.key = detail::tuning_key(gpu, spec),
                            .choice = ConvPlanner(gpu).candidates(spec).back()});
  }
  for (const Conv2d& spec : {same, mixed}) {
    const ConvPlan plan = ConvPlanner(gpu, store).plan(spec);
    CHECK(plan.info().source == PlanSource::store);
    CHECK_EQ(plan.info().config, ConvPlanner(gpu).candidates(spec).back());
  }
  CHECK_NE(detail::tuning_key(gpu, same).problem, detail::tuning_key(gpu, mixed).problem);

  // The vendor engine's choice does not depend on it, so there they share one.
  same.engine = mixed.engine = Engine::vendor;
  CHECK(detail::tuning_key(gpu, same) == detail::tuning_key(gpu, mixed));
}

TEST_CASE_FIXTURE(FilterLayouts, "a record of release 0.1, which names no filter layout, still serves") {
  TuningKey key = detail::tuning_key(gpu, mixed);
  key.problem = "1x32x4x4 k=8 3x3 pad=1,1 nhwc";
  store.save(TuningRecord{.key = key, .choice = ConvPlanner(gpu).candidates(mixed).back()});
  CHECK(ConvPlanner(gpu, store).plan(mixed).info().source == PlanSource::store);
}

}  // namespace
}  // namespace barecuda::test
