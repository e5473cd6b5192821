// Whole scenarios, with the Nth driver call or host allocation failing, for every N.

#include <barecuda/barecuda.hpp>
#include <barecuda/context_limits.hpp>
#include <barecuda/growing_tensor.hpp>
#include <barecuda/managed_tensor.hpp>
#include <barecuda/registered_tensor.hpp>
#include <barecuda/texture.hpp>
#include <barecuda/trace_range.hpp>

#include <atomic>
#include <deque>
#include <functional>

#include "support/basic.hpp"
#include "system/faults/c_scenario.hpp"

using namespace barecuda;

namespace {

std::atomic<std::int64_t> allocations_left{-1};
std::atomic<std::uint64_t> allocations_made{0};
std::atomic<bool> logged{false};

/// Each gives 5 and 10.
using Scenario = std::function<std::vector<float>(const test::Rig&)>;

std::vector<float> streams_and_graphs(const test::Rig& rig) {
  const auto gpu = rig.open<TestKernels>();
  const auto add = gpu.load(TestKernels::basic).kernel<decltype(axpy)>("axpy");
  const Stream side = Stream::create(gpu, Priority::high);
  const auto x = DeviceTensor<float>::upload(gpu, std::array{1.F, 2.F});
  const auto y = DeviceTensor<float>::zeros(side, {2});
  auto pinned = PinnedBuffer<float>::uninitialized(gpu, 2);
  add.launch(side, {.block = 2}, y, x, 1, 2);
  const auto body = [&] {
    const auto scratch = DeviceTensor<float>::zeros(side, {2});
    add.launch(side, {.block = 2}, scratch, x, 2, 2);
    add.launch(gpu, {.block = 2}, y, scratch, 1, 2);
    y.copy_to(gpu, pinned);
  };
  const Graph graph = gpu.capture(body);
  graph.launch(side);
  graph.update(gpu, body);
  graph.launch(gpu);
  Event::record(gpu).synchronize();
  x.copy_from(side, pinned);
  gpu.trim();
  return x.download(gpu);
}

std::vector<float> conditional_nodes(const test::Rig& rig) {
  const auto gpu = rig.open<TestKernels>();
  const auto add = gpu.load(TestKernels::basic).kernel<decltype(axpy)>("axpy");
  const Stream side = Stream::create(gpu);
  const auto x = DeviceTensor<float>::upload(gpu, std::array{1.F, 2.F});
  const auto flag = DeviceTensor<int>::upload(gpu, std::array{1});
  gpu.capture([&] {
       run_while(side, flag, [&] {
         run_if(gpu, flag, [&] { add.launch(side, {.block = 2}, x, x, 4, 2); });
         flag.fill(side, 0);
       });
       gpu.stream().enqueue({reads(x)}, [](NativeStream) {});
     })
      .launch(gpu);
  side.call_on_host({reads(x)}, [] {});
  return x.download(gpu);
}

std::vector<float> other_kinds_of_memory(const test::Rig& rig) {
  const auto gpu = Runtime<TestKernels>::open(find_gpu("3b:00.0", rig.options()), {}, rig.options());
  set_context_limit(gpu, ContextLimit::stack_bytes, 2048);
  // The memory outlives the scenario, in case the driver refuses to unregister it.
  static std::deque<std::array<float, 2>> hosts;
  const auto x = RegisteredTensor<float>::of(gpu, hosts.emplace_back(std::array{1.F, 2.F}));
  auto rows = GrowingTensor<float>::reserve(gpu, {4, 1 << 19});
  rows.grow_to(gpu, 1);
  rows.grow_to(Stream::create(gpu), 2);
  const auto y = rows.view().select(0, 1).slice(0, 0, 2);
  gpu.load(TestKernels::basic).kernel<decltype(axpy)>("axpy").launch(gpu, {.block = 2}, y, x, 5, 2);
  const auto result = ManagedTensor<float>::uninitialized(gpu, {2});
  result.prefetch(gpu);
  gpu.capture([&] {
       static_cast<void>(Texture::copy_of(gpu, y));
       Texture::over(result).copy_from(gpu, y);
     })
      .launch(gpu);
  return {result.read()[0], result.read()[1]};
}

std::vector<float> planned_math(const test::Rig& rig, const Profile& profile) {
  const Gpu gpu = rig.open(profile);
  const auto x = DeviceTensor<float>::upload(gpu, std::array{1.F, 2.F});
  const auto five = DeviceTensor<float>::upload(gpu, std::array{5.F});
  const auto one = DeviceTensor<float>::upload(gpu, std::array{1.F});
  const auto y = DeviceTensor<float>::zeros(gpu, {2});
  gpu.capture([&] {
       ConvPlanner(gpu).plan({.c = 1, .w = 2, .k = 1}).run(gpu, x, five, y);
       sgemm(gpu, {.m = 2, .n = 1, .k = 1}, y, one, x);
     })
      .launch(gpu);
  return x.download(gpu);
}

std::vector<float> vendor_math(const test::Rig& rig) { return planned_math(rig, Profile::with_libraries()); }
std::vector<float> builtin_math(const test::Rig& rig) { return planned_math(rig, Profile::driver_only()); }

/// Tunes two variants into a file, and runs the one that the file then names.
struct TunedTrial {
  std::filesystem::path file;

  std::vector<float> operator()(const test::Rig& rig) const {
    const auto gpu = rig.open<TestKernels>();
    const auto add = gpu.load(TestKernels::basic).kernel<decltype(axpy)>("axpy");
    const auto x = DeviceTensor<float>::upload(gpu, std::array{1.F, 2.F});
    const auto y = DeviceTensor<float>::zeros(gpu, {2});
    const auto in_steps = [&](int steps) {
      return [&, steps](const Stream& stream) {
        for (int i = 0; i < steps; ++i) add.launch(stream, {.block = 2}, y, x, 5 / steps, 2);
      };
    };
    const Trial trial{.key = TuningKey::of(gpu, "test/axpy", "2"),
                      .variants = {{"5", in_steps(5)}, {"1", in_steps(1)}},
                      .output = y,
                      .reset = [&](const Stream& stream) { y.fill(stream, 0); }};
    const TuningStore store = TuningStore::open(file);
    if (store.file_error()) throw std::logic_error("an earlier failure has damaged the file");
    Tuner(gpu, store, {.force = true}).tune(trial);

    trial.reset(gpu);
    in_steps(std::stoi(TuningStore::open(file).records().at(0).choice))(gpu);
    return y.download(gpu);
  }
};

/// Misses, tunes the miss, and plans again with its record in the store.
std::vector<float> tuned_product(const test::Rig& rig) {
  const Gpu gpu = rig.open(Profile::with_libraries());
  const TuningStore store = TuningStore::in_memory();
  const MatmulPlanner planner(gpu, store);
  const Matmul spec{.m = 2, .n = 1, .k = 1};
  if (planner.plan(spec).info().source != PlanSource::rule) return {};
  Tuner(gpu, store).tune_misses(planner);
  if (store.records().size() != 1) return {};
  const MatmulPlan plan = planner.plan(spec);
  if (plan.info().source != PlanSource::store) return {};
  const auto y = DeviceTensor<float>::zeros(gpu, {2});
  plan.run(gpu, DeviceTensor<float>::upload(gpu, std::array{1.F, 2.F}),
           DeviceTensor<float>::upload(gpu, std::array{5.F}), y);
  return y.download(gpu);
}

/// `arm(n)` sets the failure up, and `disarm()` says whether it has happened.
template <class Arm, class Disarm>
void sweep(const Scenario& scenario, bool pools, Arm arm, Disarm disarm) {
  const std::vector expected{5.F, 10.F};
  const LogHook previous = set_log_hook([](std::string_view) noexcept { logged = true; });
  std::uint64_t n = 0;
  constexpr std::uint64_t step = test::is_windows ? 7 : 1;  // Under wine, every N would take minutes.
  for (bool happened = true; happened; n += step) {
    CAPTURE(n);
    const test::Rig rig({.devices = {{.memory_pools = pools}}});
    logged = false;
    std::vector<float> result;
    bool threw = true;
    arm(rig, n);
    try {
      result = scenario(rig);
      threw = false;
    } catch (const Error&) {           // NOLINT(bugprone-empty-catch): one of the two allowed outcomes
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the other
    }
    happened = disarm(rig);
    REQUIRE((threw ? happened : result == expected));

    release_library_handles();
    const testing::Census left = rig.simulator().census();
    REQUIRE_EQ(left.capturing_streams, 0);
    // What the driver refuses to take back stays out, and the log says so.
    if (!logged) REQUIRE(left == testing::Census());
    REQUIRE(scenario(rig) == expected);
  }
  set_log_hook(previous);
  CHECK_GT(n, 50);
}

void sweep_driver_calls(const Scenario& scenario, bool pools = true) {
  sweep(
      scenario, pools, [](const test::Rig& rig, std::uint64_t n) { rig.simulator().fail("", 999, n); },
      [](const test::Rig& rig) { return !rig.simulator().cancel_failures(); });
}

void sweep_allocations(const Scenario& scenario) {
  // There libstdc++ is static, so its own allocations would fail too.
  if (test::is_windows)
    return test::skip("std::filesystem::canonical crashes if an allocation inside it fails");
  sweep(
      scenario, true,
      [](const test::Rig&, std::uint64_t n) { allocations_left = static_cast<std::int64_t>(n); },
      [](const test::Rig&) { return allocations_left.exchange(-1) < 0; });
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for a wrapped operator new
#ifdef _WIN32  // The last letter is the type of std::size_t.
#define __real__Znwm __real__Znwy
#define __wrap__Znwm __wrap__Znwy
#endif
extern "C" void* __real__Znwm(std::size_t bytes);
extern "C" void* __wrap__Znwm(std::size_t bytes) {
  ++allocations_made;
  const std::int64_t left = allocations_left;
  if (left >= 0) allocations_left = left - 1;
  if (left == 0) throw std::bad_alloc();
  return __real__Znwm(bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

TEST_CASE("any driver call may fail under streams and graphs") {
  sweep_driver_calls(streams_and_graphs);
  sweep_driver_calls(streams_and_graphs, false);
}
TEST_CASE("any host allocation may fail under streams and graphs") { sweep_allocations(streams_and_graphs); }
TEST_CASE("any driver call may fail under conditional nodes") { sweep_driver_calls(conditional_nodes); }
TEST_CASE("any host allocation may fail under conditional nodes") { sweep_allocations(conditional_nodes); }
TEST_CASE("any driver call may fail under other kinds of memory") {
  sweep_driver_calls(other_kinds_of_memory);
}
TEST_CASE("any host allocation may fail under other kinds of memory") {
  sweep_allocations(other_kinds_of_memory);
}
TEST_CASE("any driver or library call may fail under vendor math") { sweep_driver_calls(vendor_math); }
TEST_CASE("any host allocation may fail under vendor math") { sweep_allocations(vendor_math); }
TEST_CASE("any driver call may fail under built-in math") { sweep_driver_calls(builtin_math); }
TEST_CASE("any host allocation may fail under built-in math") { sweep_allocations(builtin_math); }

TEST_CASE("any driver call may fail under the C interface") { sweep_driver_calls(test::CScenario::run); }
TEST_CASE("any host allocation may fail under the C interface") { sweep_allocations(test::CScenario::run); }

TEST_CASE("any driver call may fail while variants are tuned into a file") {
  const test::TempDir folder;
  sweep_driver_calls(TunedTrial{folder.path() / "tuning.json"});
}
TEST_CASE("any host allocation may fail while variants are tuned into a file") {
  const test::TempDir folder;
  sweep_allocations(TunedTrial{folder.path() / "tuning.json"});
}
TEST_CASE("any driver or library call may fail while a plan is tuned") { sweep_driver_calls(tuned_product); }
TEST_CASE("any host allocation may fail while a plan is tuned") { sweep_allocations(tuned_product); }

TEST_CASE("launches, fills and replays allocate nothing on the heap, even across streams") {
  const test::Basic basic;
  const Stream other = Stream::create(basic.gpu);
  const auto add = basic.module.kernel<decltype(axpy)>("axpy");
  const auto x = basic.upload<float>({1});
  const Graph graph = basic.gpu.capture([&] { x.fill(basic.gpu, 1); });
  const std::uint64_t before = allocations_made;
  for (int i = 0; i < 100; ++i) {
    x.fill(basic.gpu, 2);
    graph.launch(other);
    add.launch(basic.gpu, {}, x, x, 1, 1);
  }
  CHECK_EQ(allocations_made, before);
  CHECK_EQ(x.download(other)[0], 2);
}

TEST_CASE("nor do ranges, launches with uses, dependent launches, or runs of a plan") {
  const test::Basic basic({.devices = {{.capability = {9, 0}}}});
  const Gpu& gpu = basic.gpu;
  const auto add = basic.module.kernel<decltype(axpy)>("axpy");
  const auto dependent = basic.module.kernel<decltype(increment)>("increment");
  REQUIRE(dependent.info().dependent_launch);
  const auto count = basic.upload<int>({0});
  const auto x = DeviceTensor<float>::zeros(gpu, {64, 64});
  const auto y = DeviceTensor<float>::zeros(gpu, {64, 64});
  const auto product = MatmulPlanner(gpu).plan({.m = 64, .n = 64, .k = 64, .b_transposed = true});
  const auto convolution = ConvPlanner(gpu).plan({.c = 64, .w = 64, .k = 64, .layout = Layout::nhwc});
  REQUIRE_EQ(product.info().workspace_bytes + convolution.info().workspace_bytes, 0);
  const Launch with_uses{.uses = {reads(count)}};
  const std::uint64_t before = allocations_made;
  const TraceRange range("layer", 3);
  add.launch(gpu, with_uses, x, x, 1, 1);
  dependent.launch(gpu, {}, count);
  product.run(gpu, x, x, y);
  convolution.run(gpu, y, y, x);
  CHECK_EQ(allocations_made, before);
  CHECK_EQ(count.download(gpu)[0], 1);
}
