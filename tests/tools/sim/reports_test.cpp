// What the interpreter reports. Reports go to standard error, so each case runs its kernels in a child
// process.
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "kernels/entries.hpp"
#include "simulator_kernels.hpp"
#include "support/alone.hpp"
#include "support/basic.hpp"

namespace barecuda::test {
namespace {

using detail::cat;

/// Empty in the child, which runs `body` instead.
std::optional<Outcome> output_of(detail::FunctionRef<void()> body) {
  if (std::getenv("TEST_RUNS_ALONE") != nullptr) return body(), std::nullopt;
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace(name, ',', '?');
  Outcome outcome = run_case({"TEST_RUNS_ALONE=1"}, name);
  CHECK_MESSAGE(outcome.status == 0, outcome.output);
  return outcome;
}

/// The line that reports a fault in this kernel.
std::string report_on(const Outcome& outcome, std::string_view kernel) {
  const std::size_t start = outcome.output.find(cat("kernel '", kernel, "': "));
  if (start == std::string::npos) return "nothing";
  return outcome.output.substr(start, outcome.output.find('\n', start) - start);
}

struct Mistake {
  std::string_view kernel;
  std::vector<std::string_view> phrases;
};

TEST_CASE("each mistake is reported with its kernel, thread and line, and its correction is not" *
          simulator_only()) {
  const std::vector<Mistake> mistakes{
      {"overrun_global",
       {"thread (63, 0, 0)", "writes 4 bytes out of bounds", "offset 256 of an allocation (256 bytes)"}},
      {"overrun_shared", {"thread (63, 0, 0)", "out of bounds", "shared memory (256 bytes)"}},
      {"overrun_local", {"thread (0, 0, 0)", "reads 4 bytes out of bounds", "local memory"}},
      {"misalign", {"thread (5, 0, 0)", "16 bytes at the misaligned address"}},
      {"read_unwritten", {"thread (0, 0, 0)", "byte 63 of shared memory, which nothing has written"}},
      {"read_too_soon",
       {"thread (32, 0, 0)", "it reads", "races with a write by thread (0, 0, 0) at PTX line"}},
      {"write_too_soon", {"races with a", "no barrier separates them"}},
      {"trust_lockstep", {"thread (0, 0, 0)", "races with a write by thread (1, 0, 0)"}},
      {"read_copy_too_soon", {"an asynchronous copy that nothing has waited for"}},
      {"skip_barrier", {"thread (48, 0, 0)", "(bar.sync): it misses this barrier"}},
      {"wait_at_other_barrier", {"waits for ever, since thread (32, 0, 0) misses this barrier"}},
      {"write_through_const", {"thread (0, 0, 0)", "through a const pointer"}},
  };
  const auto outcome = output_of([&] {
    for (const Mistake& mistake : mistakes) {
      CAPTURE(mistake.kernel);
      const Rig rig;
      const auto gpu = rig.open<SimulatorKernels>();
      const Module module = gpu.load(SimulatorKernels::mistakes);
      const auto data = DeviceTensor<int>::zeros(gpu, {64});
      const auto launch = [&](int wrong) {
        if (mistake.kernel == "write_through_const") {
          module.kernel<decltype(write_through_const)>(mistake.kernel)
              .launch(gpu, {.block = 64}, data, wrong);
        } else {
          module.kernel<void(int*, int)>(mistake.kernel).launch(gpu, {.block = 64}, data, wrong);
        }
        gpu.synchronize();
      };
      launch(0);
      CHECK_REFUSED(launch(1), device_fault);
    }
  });
  if (!outcome) return;
  for (const Mistake& mistake : mistakes) {
    const std::string report = report_on(*outcome, mistake.kernel);
    CAPTURE(report);
    CHECK(report.find("of block (0, 0, 0), PTX line ") != std::string::npos);
    for (const std::string_view phrase : mistake.phrases)
      CHECK_MESSAGE(report.find(phrase) != std::string::npos, phrase);
  }
}

TEST_CASE("printf comes out in the order of the blocks, up to the first assertion that fails" *
          simulator_only()) {
  const auto outcome = output_of([] {
    const Rig rig;
    const auto gpu = rig.open<SimulatorKernels>();
    gpu.load(SimulatorKernels::programs).kernel<decltype(greet)>("greet").launch(gpu, {.grid = 2000}, 1500);
    CHECK_REFUSED(gpu.synchronize(), device_fault);
  });
  if (!outcome) return;
  CHECK(outcome->says("<1 text  1.50 -1099511627776 z 0xff%><2 text  3.00 "));
  std::size_t at = 0;
  for (int block = 0; block <= 1500 && at != std::string::npos; ++block)
    at = outcome->output.find(cat('<', block, ' '), at);
  CHECK_NE(at, std::string::npos);
  CHECK_FALSE(outcome->says("<1501 "));
  CHECK(outcome->says("of block (1500, 0, 0)"));
  CHECK(outcome->says("the assertion `blockIdx.x < limit` fails"));
}

TEST_CASE("what the interpreter cannot run is a fault that names it" * simulator_only()) {
  constexpr std::string_view ptx = R"(.version 8.0
.target sm_80
.address_size 64
.extern .func elsewhere();
.visible .entry opcode() { .reg .b32 r;
  suq.width.b32 r, [r]; }
.visible .entry modifier() { .reg .b32 r; add.sideways.s32 r, r, r; }
.visible .entry function() { call elsewhere, (); }
.visible .entry grammar() { .reg .b32 r; add.s32 r, r r; }
.visible .entry unreached() { .reg .b32 r; ret; suq.width.b32 r, [r]; }
)";
  const auto outcome = output_of([&] {
    for (const std::string_view name : {"opcode", "modifier", "function", "grammar"}) {
      const Rig rig;
      const Gpu gpu = rig.open();
      const Module module = Module::from_bytes(gpu, ptx);
      module.kernel<void()>("unreached").launch(gpu, {});
      gpu.synchronize();
      module.kernel<void()>(name).launch(gpu, {});
      CHECK_REFUSED(gpu.synchronize(), device_fault);
    }
    const Rig rig;
    const Gpu gpu = rig.open();
    Module::from_file(gpu, basic_image("basic.sm75.sm_80.cubin"))
        .kernel<decltype(poke)>("poke")
        .launch(gpu, {}, nullptr);
    CHECK_REFUSED(gpu.synchronize(), device_fault);
  });
  if (!outcome) return;
  CHECK(outcome->says(
      "PTX line 6 (suq.width.b32): the simulator does not implement the instruction 'suq.width.b32'"));
  CHECK(outcome->says("the instruction 'add.sideways.s32'"));
  CHECK(outcome->says("it calls 'elsewhere', which the simulator does not implement"));
  CHECK(outcome->says("kernel 'grammar': PTX line 9: expected ';' before 'r'"));
  CHECK(outcome->says("kernel 'poke': it has no stand-in, and the simulator runs PTX"));
}

TEST_CASE("an application's PTX runs only when asked, and a stand-in still takes its place" *
          simulator_only()) {
  const auto incremented = [](bool run_ptx, bool stand_in) {
    const testing::Simulator simulator({.run_ptx = run_ptx});
    if (stand_in)
      simulator.define<decltype(increment)>("increment",
                                            [](const testing::Grid&, int* value) { *value = 7; });
    const auto gpu = Runtime<TestKernels>::open(0, Profile::driver_only(), simulator.options());
    // Filling a strided view takes one of barecuda's own kernels.
    const auto values = DeviceTensor<int>::zeros(gpu, {2, 2});
    values.slice(1, 0, 1).fill(gpu, 1);
    CHECK(values.download(gpu) == std::vector{1, 0, 1, 0});
    gpu.load(TestKernels::basic).kernel<decltype(increment)>("increment").launch(gpu, {}, values);
    return values.download(gpu)[0];
  };
  CHECK_EQ(incremented(true, false), 2);
  CHECK_EQ(incremented(true, true), 7);
  CHECK_EQ(incremented(false, true), 7);
  CHECK_REFUSED(incremented(false, false), device_fault);
}

}  // namespace
}  // namespace barecuda::test
