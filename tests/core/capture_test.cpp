#include <barecuda/event.hpp>

#include <thread>

#include "support/basic.hpp"

using namespace barecuda;

TEST_CASE("a capture records without running, and each replay reads pinned memory afresh") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const auto total = basic.upload<float>({0});
  auto input = PinnedBuffer<float>::uninitialized(gpu, 1);
  auto output = PinnedBuffer<float>::uninitialized(gpu, 1);
  const Graph graph = gpu.capture([&] {
    CHECK(gpu.capturing());
    const auto x = DeviceTensor<float>::uninitialized(gpu, {1});
    x.copy_from(gpu, input);
    basic.add(gpu, total, x);
    total.copy_to(gpu, output);
  });
  CHECK_EQ(total.download(gpu)[0], 0);
  CHECK_EQ(graph.node_count(), 3);
  const Counters before = gpu.counters();
  for (const float value : {1.F, 2.F, 3.F}) {
    input.write()[0] = value;
    graph.launch(gpu);
  }
  CHECK_EQ(output.read()[0], 6);
  CHECK_EQ(gpu.counters().launches, before.launches + 3);
  CHECK_EQ(gpu.counters().uploads.bytes, before.uploads.bytes + 12);
}

TEST_CASE("what a capture cannot take is refused by name, and the capture goes on") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const auto x = basic.upload<float>({1});
  const Graph earlier = gpu.capture([&] { x.fill(gpu, 0); });
  const Event event = Event::record(gpu);
  auto pinned = PinnedBuffer<float>::uninitialized(gpu, 1);
  const Graph graph = gpu.capture([&] {
    CHECK_REFUSED(gpu.synchronize(), capture, "waiting for a stream");
    CHECK_REFUSED(event.synchronize(), capture, "waiting for an Event");
    CHECK_REFUSED(gpu.stream().wait(event), capture, "waiting for an Event");
    CHECK_REFUSED(Event::record(gpu), capture, "recording an Event");
    CHECK_REFUSED(x.copy_from(gpu, std::vector{2.F}), capture, "ordinary host memory", "PinnedBuffer");
    CHECK_REFUSED(x.download(gpu), capture, "ordinary host memory", "PinnedBuffer");
    CHECK_REFUSED(gpu.capture([] {}), capture, "nested capture");
    CHECK_REFUSED(earlier.launch(gpu), capture, "replaying a graph");
    CHECK_REFUSED(gpu.stream().native(), capture, "native stream", "Stream::enqueue");
    CHECK_REFUSED(gpu.trim(), capture, "Gpu::trim");
    basic.add(gpu, x, x);
    x.copy_to(gpu, pinned);
    CHECK_REFUSED(pinned.read(), capture, "pinned buffer");
  });
  graph.launch(gpu);
  CHECK_EQ(pinned.read()[0], 2);
  CHECK_REFUSED(gpu.capture([] {}), capture, "empty", "capture_if_any");
  CHECK_FALSE(gpu.capture_if_any([] {}).has_value());
}

TEST_CASE("when the body throws, that exception comes out and everything still works") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const auto x = basic.upload<float>({1});
  const Stream branch = Stream::create(gpu);
  const auto throwing = [&] {
    basic.add(gpu, x, x);
    DeviceTensor<float>::zeros(branch, {4});
    throw std::logic_error("mine");
  };
  CHECK_THROWS_WITH_AS((void)gpu.capture(throwing), "mine", std::logic_error);
  CHECK_FALSE(gpu.capturing());
  basic.add(gpu, x, x);
  gpu.capture([&] { basic.add(gpu, x, x); }).launch(gpu);
  CHECK_EQ(x.download(gpu)[0], 4);
}

TEST_CASE("the first failure fails the capture, even if the body swallows it" * test::simulator_only()) {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const auto x = basic.upload<float>({1});
  const auto swallowing = [&] {
    CHECK_THROWS(basic.add(gpu, x, x));
    basic.add(gpu, x, x);
  };
  basic.rig.simulator().fail("cuLaunchKernel", 701);
  CHECK_REFUSED(gpu.capture(swallowing), driver, "cuLaunchKernel", "701", "'axpy'");
  basic.rig.simulator().fail("cuGraphInstantiateWithFlags", 2);
  CHECK_REFUSED(gpu.capture([&] { basic.add(gpu, x, x); }), out_of_memory, "cuGraphInstantiateWithFlags");
  CHECK_EQ(basic.rig.simulator().census().capturing_streams, 0);
  gpu.capture([&] { basic.add(gpu, x, x); }).launch(gpu);
  CHECK_EQ(x.download(gpu)[0], 2);
}

TEST_CASE("first use works inside a capture, 32 layers share their scratch, and replays keep memory flat") {
  const test::Rig rig;
  const auto gpu = rig.open<TestKernels>();
  DeviceTensor<float> x;
  const Graph graph = gpu.capture([&] {
    const auto add = gpu.load(TestKernels::basic).kernel<decltype(axpy)>("axpy");
    const auto one = DeviceTensor<float>::uninitialized(gpu, {64});
    one.fill(gpu, 1);
    x = DeviceTensor<float>::zeros(gpu, {64});
    for (int layer = 0; layer < 32; ++layer) {
      auto next = DeviceTensor<float>::uninitialized(gpu, {64});
      next.copy_from(gpu, x);
      add.launch(gpu, {.block = 64}, next, one, 1, 64);
      x = std::move(next);
    }
  });
  CHECK_EQ(graph.allocated_bytes(), sizeof(float) * 64 * 3);
  const auto pooled = gpu.memory().pooled_bytes;
  for (int replay = 0; replay < 1000; ++replay) graph.launch(gpu);
  CHECK(x.download(gpu) == std::vector(64, 32.F));
  CHECK_EQ(gpu.memory().pooled_bytes, pooled);
}

TEST_CASE("a graph outlives its tensors, module and Runtime") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const auto total = DeviceTensor<float>::zeros(gpu, {1});
  const Graph graph = [&] {
    const auto runtime = rig.open<TestKernels>();
    const auto x = DeviceTensor<float>::upload(runtime, std::vector{5.F});
    const auto add = runtime.load(TestKernels::basic).kernel<decltype(axpy)>("axpy");
    return runtime.capture([&] { add.launch(runtime, {}, total, x, 1, 1); });
  }();
  gpu.trim();
  for (int i = 0; i < 20; ++i) DeviceTensor<float>::uninitialized(gpu, {1}).fill(gpu, -1);
  graph.launch(gpu);
  CHECK_EQ(total.download(gpu)[0], 5);
}

TEST_CASE("while one thread captures, another works on the same Gpu unrecorded") {
  const test::Basic basic;
  const auto x = basic.upload<float>({1});
  auto older = basic.upload<float>({0});
  const Graph graph = basic.gpu.capture([&] {
    basic.add(basic.gpu, x, x);
    older = {};
    std::jthread([&] {
      const auto y = basic.upload<float>({3});
      basic.add(basic.gpu, y, x);
      CHECK_EQ(y.download(basic.gpu)[0], 4);
      const auto second = basic.rig.open<TestKernels>();
      second.load(TestKernels::basic);
      second.capture([&] { y.fill(second, 0); }).launch(second);
      second.trim();
    }).join();
    basic.add(basic.gpu, x, x);
  });
  CHECK_EQ(graph.node_count(), 2);
  graph.launch(basic.gpu);
  CHECK_EQ(x.download(basic.gpu)[0], 4);
}

TEST_CASE("streams become branches, which the DOT dump shows") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const Stream side = Stream::create(gpu);
  const auto x = basic.upload<float>({0});
  const auto left = basic.upload<float>({0});
  const auto right = basic.upload<float>({0});
  const Graph graph = gpu.capture([&] {
    x.fill(gpu, 2);
    basic.add(gpu, left, x);
    basic.add(side, right, x, 10);
    basic.add(gpu, left, right);
    gpu.stream().enqueue({}, [](NativeStream) {}, R"(a "quoted" \ name)");
  });
  graph.launch(side);
  CHECK_EQ(left.download(gpu)[0], 22);
  const std::string dot = graph.to_dot();
  for (const char* part : {"n0 -> n1", "n0 -> n2", "n1 -> n3", "n2 -> n3", R"("a \"quoted\" \\ name")"}) {
    CHECK_MESSAGE(dot.find(part) != std::string::npos, part);
  }
  CHECK_EQ(dot.find("n1 -> n2"), std::string::npos);
}

TEST_CASE("a graph is updated in place, rebuilt, or left alone") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const auto y = basic.upload<float>({0});
  const auto adding = [&](float value, int times) {
    return [&basic, &y, times, x = basic.upload<float>({value}).view()] {
      for (int i = 0; i < times; ++i) basic.add(basic.gpu, y, x);
    };
  };
  const Graph graph = gpu.capture(adding(1, 1));
  graph.launch(gpu);
  CHECK(graph.update(gpu, adding(10, 1)));
  graph.launch(gpu);
  CHECK_FALSE(graph.update(gpu, adding(100, 2)));
  CHECK_REFUSED(graph.update(gpu, [] {}), capture, "empty");
  graph.launch(gpu);
  CHECK_EQ(y.download(gpu)[0], 211);
}

TEST_CASE("each branch reuses its own scratch, among any number of live tensors") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const Stream side = Stream::create(gpu);
  constexpr int count = 500;
  const Graph graph = gpu.capture([&] {
    std::vector<DeviceTensor<int>> live;
    live.reserve(count);
    for (int i = 0; i < count; ++i) live.push_back(DeviceTensor<int>::zeros(gpu, {1}));
    live.clear();
    for (int i = 0; i < count; ++i) DeviceTensor<int>::zeros(side, {1});
    for (int i = 0; i < count; ++i) live.push_back(DeviceTensor<int>::zeros(gpu, {1}));
  });
  CHECK_EQ(graph.allocated_bytes(), (count + 1) * sizeof(int));
  CHECK_EQ(graph.to_dot().find(" -> n" + std::to_string(count) + ";"), std::string::npos);
}
