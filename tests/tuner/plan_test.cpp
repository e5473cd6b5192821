#include <barecuda/graph_cache.hpp>
#include <barecuda/tuner.hpp>

#include "support/paths.hpp"
#include "support/rig.hpp"
#include "tuner/operands.hpp"

using namespace barecuda;

namespace {

Matmul small_layer(Engine engine, int rows = 8) {
  return {.m = rows, .n = 16, .k = 32, .b_transposed = true, .bias = true, .engine = engine};
}

bool mentions(const std::string& text, std::string_view phrase) {
  return text.find(phrase) != std::string::npos;
}

template <class Planner, class Spec>
void check_tuning_cycle(const Gpu& gpu, const Spec& spec) {
  const test::TempDir folder;
  const auto store = TuningStore::open(folder.path() / "tuning.json");
  const Planner planner(gpu, store);
  CHECK(planner.plan(spec).info().source == PlanSource::rule);
  const auto results = Tuner(gpu, store).tune_misses(planner);
  REQUIRE_EQ(results.size(), 1);
  CHECK_EQ(results[0].timed, planner.candidates(spec).size());
  CHECK(results[0].rejected.empty());
  CHECK(planner.plan(spec).info().source == PlanSource::store);

  const auto reopened = TuningStore::open(store.path());
  const auto replays = gpu.counters().replays;
  CHECK(Tuner(gpu, reopened).tune(spec).outcome == TuneOutcome::reused);
  CHECK_EQ(Planner(gpu, reopened).plan(spec).info().config, results[0].record.choice);
  CHECK_EQ(gpu.counters().replays, replays);

  // What an upgrade can leave behind: a choice that no longer means anything, or another version's.
  TuningRecord record = results[0].record;
  record.choice = "7";
  store.save(record);
  CHECK(planner.plan(spec).info().source == PlanSource::rule);
  CHECK(mentions(planner.plan(spec).info().reason, "cannot be used"));
  record = results[0].record;
  record.key.dependencies.begin()->second = "older";
  const auto stale = TuningStore::in_memory();
  stale.save(record);
  CHECK(mentions(Planner(gpu, stale).plan(spec).info().reason, "older there"));
}

}  // namespace

TEST_CASE("what a run missed is tuned once, reused after, and checked each time") {
  const test::Rig rig;
  const Gpu gpu = rig.open(Profile::with_libraries());
  for (const Engine engine : {Engine::vendor, Engine::builtin}) {
    CAPTURE(to_string(engine));
    check_tuning_cycle<MatmulPlanner>(gpu, small_layer(engine));
    check_tuning_cycle<ConvPlanner>(gpu, Conv2d{.c = 8,
                                                .h = 6,
                                                .w = 6,
                                                .k = 8,
                                                .r = 3,
                                                .s = 3,
                                                .bias = true,
                                                .residual = true,
                                                .engine = engine});
  }
  CHECK_REFUSED(Tuner(gpu, TuningStore::in_memory()).tune(small_layer(Engine::vendor, 0)), invalid_argument,
                "nothing to tune");
}

TEST_CASE("a record for a range of rows serves each count in it") {
  const test::Rig rig;
  const Gpu gpu = rig.open(Profile::with_libraries());
  const auto store = TuningStore::in_memory();
  Matmul spec = small_layer(Engine::vendor);
  spec.pinned_rows = RowRange{4, 16};
  Tuner(gpu, store).tune(spec);
  const MatmulPlanner planner(gpu, store);
  for (const auto& [least, most] : {std::pair(4, 16), {6, 9}, {3, 16}, {4, 17}}) {
    spec.pinned_rows = RowRange{least, most};
    for (const int rows : {least, most}) {
      spec.m = rows;
      CHECK_EQ(planner.plan(spec).info().source == PlanSource::store, least >= 4 && most <= 16);
    }
  }
  CHECK_EQ(planner.misses().size(), 2);
}

TEST_CASE("under another driver release no record is reused, and a rollback finds it again" *
          test::simulator_only()) {
  const auto store = TuningStore::in_memory();
  const auto tune_under = [&](DriverRelease release) {
    const test::Rig rig({.release = release});
    return Tuner(rig.open(Profile::with_libraries()), store).tune(small_layer(Engine::vendor));
  };
  tune_under({573, 24});
  const TuneResult upgraded = tune_under({580, 105, 8});
  CHECK(upgraded.outcome != TuneOutcome::reused);
  CHECK(mentions(upgraded.reason, "driver release (573.24 there, 580.105.08 here)"));
  CHECK(tune_under({573, 24}).outcome == TuneOutcome::reused);
}

TEST_CASE("2,000 distinct input lengths leave host memory bounded") {
  const test::Rig rig;
  const Gpu gpu = rig.open(Profile::with_libraries());
  const MatmulPlanner planner(gpu, TuningStore::in_memory());
  const GraphCache graphs(gpu, 64 << 20, 32);
  const AnyView x = detail::random_operand(gpu, DType::f32, 8000, 1);
  const auto heap_after = [&](int first, int last) {
    for (int rows = first; rows <= last; ++rows) {
      graphs.launch(gpu, {rows}, [&] {
        planner.plan({.m = rows, .n = 1, .k = 1})
            .run(gpu, x.slice(0, 0, rows), x.slice(0, 0, 1), AnyView::uninitialized(gpu, DType::f32, {rows}));
      });
      gpu.synchronize();
    }
    return test::heap_bytes();
  };
  const std::size_t halfway = heap_after(1, 1000);
  // Only the list of misses may still grow, up to its own limit.
  CHECK_LE(heap_after(1001, 2000), halfway + (2U << 20U));
  CHECK_EQ(graphs.stats().graphs, 32);
  CHECK_EQ(planner.misses().size(), 2000);
}
