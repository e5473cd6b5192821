// The tuning store and the tuner.

#include <fstream>
#include <iterator>

#include "machine.hpp"

namespace {

bool any_choice(const std::string& /*choice*/) { return true; }

bc::TuningKey stored_key(const Machine& machine) {
  bc::TuningKey key = bc::TuningKey::of(machine.gpu, "compat/scale", "64 columns", "fp32");
  key.min_rows = key.max_rows = 8;
  return key.depends_on(machine.module.info().id);
}

}  // namespace

TEST_CASE_FIXTURE(Machine, "the stored tuning file still serves its records, and takes more") {
  const Folder folder;
  fs::copy_file(stored("files/tuning.json"), folder.path / "tuning.json");
  fs::permissions(folder.path / "tuning.json", fs::perms::owner_write, fs::perm_options::add);
  const bc::TuningStore store = bc::TuningStore::open(folder.path / "tuning.json");
  CHECK_FALSE(store.file_error());
  CHECK_EQ(store.records().size(), 3);

  const bc::TuningRecord expected{.key = {.operation = "compat/scale",
                                          .problem = "64 columns",
                                          .precision = "fp32",
                                          .provider = "simulator",
                                          .gpu = "Compat GPU",
                                          .sm_count = 4,
                                          .driver = {580, 105, 8},
                                          .dependencies = {{"vectors", "cubin " + module.info().id.sha256}},
                                          .min_rows = 1,
                                          .max_rows = 64},
                                  .choice = "warp per row",
                                  .chosen_us = 2.5,
                                  .default_us = 4,
                                  .saved = std::chrono::sys_seconds(std::chrono::seconds(1'700'000'000))};
  const bc::TuningLookup lookup = store.find(stored_key(*this), any_choice);
  CHECK((lookup.record == expected && !lookup.reason.empty()));
  CHECK_EQ(to_string(stored_key(*this)), "compat/scale 64 columns fp32 rows 8");

  const std::uint64_t revision = store.revision();
  store.save(bc::TuningRecord{.key = bc::TuningKey::of(gpu, "compat/one", "any"), .choice = "a"});
  store.save(std::array{bc::TuningRecord{.key = bc::TuningKey::of(gpu, "compat/two", "any"), .choice = "b"}});
  CHECK_EQ(store.prune([](const bc::TuningRecord& record) { return record.choice == "a"; }), 1);
  CHECK_GT(store.revision(), revision);
  const bc::TuningStore reopened = bc::TuningStore::open(store.path());
  CHECK_EQ(reopened.records().size(), 4);
  CHECK(reopened.find(stored_key(*this), any_choice).record == expected);
}

TEST_CASE_FIXTURE(Machine, "it can be shipped, as a file or as text") {
  const Folder folder;
  const auto over = bc::TuningStore::open(folder.path / "mine.json", {.file = stored("files/tuning.json")});
  CHECK(over.find(stored_key(*this), any_choice).record);

  std::ifstream input(stored("files/tuning.json"));
  const std::string text(std::istreambuf_iterator<char>(input), {});
  bc::TuningKey upgraded = stored_key(*this);
  upgraded.driver = {590, 1};
  CHECK_FALSE(over.find(upgraded, any_choice).record);
  const bc::ShippedTuning shipped{.file = {}, .content = text, .cubins_across_releases = true};
  CHECK(bc::TuningStore::in_memory(shipped).find(upgraded, any_choice).record);
}

TEST_CASE("the default file stays where users have it") {
  const Folder folder;
  ::setenv("XDG_CACHE_HOME", folder.path.c_str(), 1);
  CHECK(bc::TuningStore::default_path() == folder.path / "barecuda/tuning.json");
  CHECK(bc::TuningStore::open().path() == bc::TuningStore::default_path());
  ::unsetenv("XDG_CACHE_HOME");
}

TEST_CASE_FIXTURE(Machine, "planners miss, the tuner times, and planners hit") {
  const bc::TuningStore store = bc::TuningStore::in_memory();
  const bc::MatmulPlanner products(gpu, store);
  const bc::ConvPlanner convolutions(gpu, store);
  const bc::Matmul product{.m = 2, .n = 4, .k = 4};
  const bc::Conv2d convolution{.c = 1, .w = 4, .k = 1};
  CHECK(products.plan(product).info().source == bc::PlanSource::rule);
  CHECK(convolutions.plan(convolution).info().source == bc::PlanSource::rule);
  CHECK((products.misses().size() == 1 && convolutions.misses().size() == 1));

  const bc::Tuner tuner(gpu, store);
  const bc::TuneResult result = tuner.tune_misses(products).at(0);
  CHECK((result.outcome == bc::TuneOutcome::kept_default || result.outcome == bc::TuneOutcome::improved));
  CHECK((result.timed > 0 && result.rejected.empty() && !result.reason.empty()));
  CHECK_EQ(products.plan(product).info().config, result.record.choice);
  CHECK(tuner.tune(product).outcome == bc::TuneOutcome::reused);
  tuner.tune(convolution);
  CHECK(convolutions.plan(convolution).info().source == bc::PlanSource::store);
}

TEST_CASE_FIXTURE(Machine, "an application's own variants") {
  const Tensor x = upload({1, 2});
  const auto times = [&](float a) { return [&, a](const bc::Stream& stream) { multiply(stream, x, a); }; };
  const bc::Trial trial{.key = stored_key(*this),
                        .variants = {bc::Variant{.name = "right", .run = times(2)}, {"wrong", times(3)}},
                        .output = x,
                        .tolerance = 1e-6,
                        .reset = [&](const bc::Stream& stream) { x.fill(stream, 1); }};
  const bc::TuningStore store = bc::TuningStore::in_memory();
  CHECK_EQ(bc::Tuner(gpu, store).tune(trial).record.choice, "right");

  const auto cancel = [&](const bc::TuneProgress& now) {
    CHECK((now.key == trial.key && now.done == 0 && now.total == 2));
    return false;
  };
  const bc::Tuner again(gpu, store, bc::TuneOptions{.force = true, .progress = cancel});
  CHECK(again.tune(trial).outcome == bc::TuneOutcome::cancelled);
  CHECK_EQ(to_string(bc::TuneOutcome::kept_default), "kept_default");
}
