// Counters, guards, traces, receipts and faults.

#include "machine.hpp"

TEST_CASE_FIXTURE(Machine, "counters") {
  const bc::Counters before = gpu.counters();
  CHECK(before == gpu.counters());
  const Tensor x = upload({1, 2});
  const Tensor y = Tensor::zeros(gpu, {2});
  y.copy_from(gpu, x);
  gpu.capture([&] { multiply(gpu, y, 2); }).launch(gpu);
  gpu.stream().enqueue({}, [](bc::NativeStream) {});
  CHECK(y.download(gpu) == Floats{2, 4});
  gpu.load(CompatKernels::foreign);

  const bc::Counters after = gpu.counters();
  CHECK((after.launches == 1 && after.library_calls == 1 && after.replays == 1 && after.jit_compiles == 1));
  for (const bc::Traffic traffic : {after.uploads, after.downloads, after.device_copies, after.fills})
    CHECK(traffic == bc::Traffic{.count = 1, .bytes = 8});
  CHECK((after.allocations.count == 2 && after.live_bytes >= 16 && after.peak_bytes >= after.live_bytes));
  CHECK_GT(after.waits, before.waits);
}

TEST_CASE_FIXTURE(Machine, "a hot section") {
  const Tensor x = upload({1});
  {
    const bc::HotSection outer;
    const bc::HotSection inner("decode");
    multiply(gpu, x, 2);
    CHECK_KIND(forbidden, x.download(gpu));
  }
  CHECK(x.download(gpu) == Floats{2});
}

TEST_CASE("a trace") {
  const Machine machine(
      bc::Tracing{.wait_after_launch = true, .time_work = true, .allocations = true, .poison_memory = true});
  const Tensor x = Tensor::uninitialized(machine.gpu, {64}, bc::CallSite{.file = "mine.cpp", .line = 7});
  machine.multiply(machine.gpu, x, 2);
  const bc::Trace trace = bc::Trace::take(machine.gpu);

  const bc::Trace::Work& work = trace.work.at(trace.work.size() - 1);
  CHECK((work.name == "scale" && work.stream == trace.work[0].stream));
  CHECK((work.start_us >= 0 && work.duration_us >= 0));
  const bc::Trace::Allocation& allocation = trace.allocations.at(0);
  CHECK((allocation.bytes == 256 && allocation.site.line == 7 && allocation.live));
  CHECK_NE(trace.table().find("mine.cpp"), std::string::npos);
  CHECK_NE(trace.timeline().find("\"scale\""), std::string::npos);
  CHECK(std::isnan(x.download(machine.gpu)[0]));
}

TEST_CASE_FIXTURE(Machine, "a receipt") {
  const bc::Receipt receipt = bc::Receipt::of(gpu);
  CHECK_EQ(receipt.fingerprint.size(), 64);
  for (const std::string key : {"barecuda", "provider", "device", "driver", "profile", "libraries",
                                "artifacts", "plans", "complete", "fingerprint"}) {
    CHECK_MESSAGE(receipt.json.find('"' + key + "\":") != std::string::npos, key);
  }
  gpu.load(CompatKernels::foreign);
  CHECK_NE(bc::Receipt::of(gpu).fingerprint, receipt.fingerprint);
}

TEST_CASE("the log hook hears what cannot be thrown") {
  static int messages = 0;
  const Machine machine;
  const bc::LogHook previous = bc::set_log_hook([](std::string_view) noexcept { ++messages; });
  machine.gpu.stream().call_on_host({}, [] { throw std::runtime_error("mine"); });
  machine.gpu.synchronize();
  bc::set_log_hook(previous);
  CHECK_EQ(messages, 1);
}

TEST_CASE_FIXTURE(Machine, "a fault sticks") {
  const Tensor x = upload({1});
  CHECK_FALSE(gpu.health());
  module.kernel<decltype(add_pair)>("add_pair").launch(gpu, {}, x, Pair{});  // It has no stand-in.
  CHECK_KIND(device_fault, gpu.synchronize());
  CHECK(gpu.health().value().kind() == bc::ErrorKind::device_fault);
  CHECK_KIND(device_fault, x.fill(gpu, 0));
}
