// The one conformance test, which every operation passes through.
#include <barecuda/control_flow.hpp>
#include <barecuda/hot_section.hpp>
#include <barecuda/tensor.hpp>

#include <array>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

constexpr std::array arrangements{Arrangement::dense, Arrangement::padded, Arrangement::misaligned,
                                  Arrangement::scattered};

/// Few SMs, so that small problems reach the kernels that a GPU uses for large ones.
const testing::SimulatedMachine hopper{.devices = {{.capability = {9, 0}, .sm_count = 4}}};

/// The simulator runs no `wgmma`, so it stops at `sm90`.
std::vector<Tier> tiers_of(const Rig& rig) {
  if (!on_gpu()) return {Tier::sm75, Tier::sm80, Tier::sm90};
  // Holding one Gpu keeps the driver from creating a context for every case.
  static const Gpu held = rig.open();
  const ComputeCapability capability = held.info().capability;
  std::vector<Tier> tiers{Tier::sm75, Tier::sm80, Tier::sm90, Tier::sm90a};
  std::erase_if(tiers, [&](Tier tier) { return !tier.target.ptx_runs_on(capability); });
  return tiers;
}

Gpu open_tier(const Rig& rig, Tier tier) { return rig.open(Profile::driver_only(), {.tier_limit = tier}); }

void check_same_bits_everywhere(const Gpu& gpu, const Trial& trial) {
  {
    const HotSection hot;
    trial.enqueue(gpu);
  }
  const Trial::Memory first = trial.download(gpu);
  REQUIRE_EQ(trial.problem(first), "");
  const auto gives_the_same = [&](detail::FunctionRef<void()> enqueue) {
    trial.reset(gpu);
    enqueue();
    return trial.download(gpu) == first;
  };

  CHECK(gives_the_same([&] { trial.enqueue(gpu); }));
  // Only the operation's `uses` order it after the reset, and before the download.
  const Stream side = Stream::create(gpu);
  CHECK(gives_the_same([&] { trial.enqueue(side); }));

  const Graph graph = gpu.capture([&] { trial.enqueue(gpu); });
  CHECK(gives_the_same([&] { graph.launch(gpu); }));
  CHECK(gives_the_same([&] { graph.launch(side); }));

  const auto running = DeviceTensor<int>::uninitialized(gpu, {1});
  const Graph loop = gpu.capture([&] {
    running.fill(gpu, 1);
    run_while(gpu, running, [&] {
      trial.enqueue(gpu);
      running.fill(gpu, 0);
    });
  });
  CHECK(gives_the_same([&] {
    const HotSection hot;
    loop.launch(gpu);
  }));
}

void check_empty_work(const Gpu& gpu, const Scenario& scenario, std::uint64_t seed, Arrangement arrangement) {
  Trial trial(gpu, seed, arrangement, true);
  scenario(trial);
  CHECK_FALSE(gpu.capture_if_any([&] { trial.enqueue(gpu); }).has_value());
}

void check_read_only_outputs(const Gpu& gpu, const Scenario& scenario, std::uint64_t seed) {
  Trial trial(gpu, seed, Arrangement::dense);
  scenario(trial);
  trial.make_outputs_read_only();
  CHECK_REFUSED(trial.enqueue(gpu), invalid_argument, "ops::", "read-only");
  CHECK(trial.untouched(trial.download(gpu)));
}

/// Each round opens a new `Gpu`, so that the calls that load kernels and allocate scratch fail too.
void check_failing_driver_calls(const Scenario& scenario) {
  constexpr int out_of_memory = 2;
  const LogHook previous = set_log_hook([](std::string_view) noexcept {});
  bool failed = true;
  for (std::uint64_t call = 0; failed; ++call) {
    CAPTURE(call);
    const Rig rig(hopper);
    const Gpu gpu = open_tier(rig, Tier::sm90);
    Trial trial(gpu, 1, Arrangement::scattered);
    scenario(trial);
    rig.simulator().fail("", out_of_memory, call);
    bool threw = false;
    try {
      trial.enqueue(gpu);
    } catch (const Error&) {
      threw = true;
    }
    failed = !rig.simulator().cancel_failures();
    CHECK((failed || !threw));
    if (threw) {
      trial.reset(gpu);
      trial.enqueue(gpu);
    }
    CHECK_EQ(trial.problem(trial.download(gpu)), "");
  }
  set_log_hook(previous);
}

}  // namespace

void check_answers(const Scenario& scenario, int trials) {
  const Rig rig(hopper);
  const std::vector<Tier> tiers = tiers_of(rig);
  for (std::size_t i = 0; i < tiers.size(); ++i) {
    const Gpu gpu = open_tier(rig, tiers[i]);
    for (std::uint64_t seed = 0; seed < static_cast<std::uint64_t>(trials); ++seed) {
      if (!on_gpu() && seed % tiers.size() != i) continue;
      INFO("seed ", seed, " on ", to_string(tiers[i]));
      Trial trial(gpu, seed, arrangements.at(seed % arrangements.size()));
      scenario(trial);
      trial.enqueue(gpu);
      CHECK_EQ(trial.problem(trial.download(gpu)), "");
    }
  }
}

void check_conformance(const Scenario& scenario, EmptyWork empty_work) {
  std::uint64_t seed = 1000;
  for (const Arrangement arrangement : arrangements) {
    ++seed;
    CAPTURE(seed);
    const Rig rig(hopper);
    const Gpu gpu = open_tier(rig, tiers_of(rig).back());
    Trial trial(gpu, seed, arrangement);
    scenario(trial);
    check_same_bits_everywhere(gpu, trial);
    if (empty_work == EmptyWork::possible) check_empty_work(gpu, scenario, seed, arrangement);
    check_read_only_outputs(gpu, scenario, seed);
  }
  if (!on_gpu()) check_failing_driver_calls(scenario);
}

}  // namespace barecuda::test
