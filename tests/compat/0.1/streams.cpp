// Streams, events and graphs.

#include "machine.hpp"

TEST_CASE_FIXTURE(Machine, "streams are ordered by their buffers, or by events") {
  const bc::Stream urgent = bc::Stream::create(gpu, bc::Priority::high);
  const bc::Stream other = bc::Stream::create(urgent.gpu(), bc::Priority::normal);
  const bc::Stream borrowed = bc::Stream::borrow(gpu, other.native());
  CHECK_FALSE(urgent == gpu.stream());

  const Tensor x = upload({1});
  const bc::Event start = bc::Event::record(urgent);
  multiply(urgent, x, 2);
  const bc::Event end = bc::Event::record(urgent);
  multiply(borrowed, x, 3);
  CHECK(x.download(gpu) == Floats{6});

  other.wait(end);
  other.synchronize();
  CHECK(end.ready());
  end.synchronize();
  const std::chrono::duration<double, std::micro> time = end.since(start);
  CHECK_GE(time.count(), 0);
}

TEST_CASE_FIXTURE(Machine, "an application's own calls and callbacks") {
  const Tensor x = upload({1});
  const bc::Stream& stream = gpu;
  const std::vector<bc::Use> uses{bc::reads(x), bc::Use()};
  std::string order;
  stream.enqueue({bc::writes(x)}, [&](bc::NativeStream native) { order += native != nullptr ? 'a' : '?'; });
  stream.enqueue(uses, [&](bc::NativeStream) { order += 'b'; }, "a label");
  stream.call_on_host({bc::reads(x)}, [&] { order += 'c'; });
  stream.call_on_host(uses, [&] { order += 'd'; });
  stream.call_on_host({}, [&] { order += 'e'; });
  gpu.synchronize();
  CHECK_EQ(order, "abcde");
}

TEST_CASE_FIXTURE(Machine, "capture, replay and update") {
  const Tensor x = upload({1});
  const bc::Graph graph = gpu.capture([&] {
    CHECK(gpu.capturing());
    CHECK_KIND(capture, gpu.synchronize());
    const Tensor scratch = Tensor::zeros(gpu, {1});
    multiply(gpu, x, 2);
  });
  graph.launch(gpu);
  CHECK_GE(graph.node_count(), 2);
  CHECK_GE(graph.allocated_bytes(), 4);
  CHECK(graph.to_dot().starts_with("digraph"));

  [[maybe_unused]] const bool in_place = graph.update(gpu, [&] { multiply(gpu, x, 5); });
  graph.launch(bc::Stream::create(gpu));
  CHECK(x.download(gpu) == Floats{10});
  CHECK_FALSE(gpu.capture_if_any([] {}).has_value());
  CHECK_KIND(capture, gpu.capture([] {}));
}

TEST_CASE_FIXTURE(Machine, "branches and loops on the device") {
  simulator.define<decltype(count_down)>("count_down", [](const bc::testing::Grid&, int* left, int* passes) {
    --*left;
    ++*passes;
  });
  const auto step = module.kernel<decltype(count_down)>("count_down");
  const auto left = bc::DeviceTensor<int>::upload(gpu, std::array{3});
  const auto passes = bc::DeviceTensor<int>::zeros(gpu, {1});
  const bc::Graph graph = gpu.capture([&] {
    bc::run_while(gpu, left, [&] { step.launch(gpu, {}, left, passes); });
    bc::run_if(gpu, left, [&] { passes.fill(gpu, -1); });
  });
  graph.launch(gpu);
  CHECK(passes.download(gpu) == std::vector{3});
}

TEST_CASE_FIXTURE(Machine, "a cache of graphs") {
  const Tensor x = upload({1, 1});
  const bc::GraphCache cache(gpu, 1 << 20, 1);
  for (const int length : {1, 1, 2})
    cache.launch(gpu, {length}, [&] { multiply(gpu, x.slice(0, 0, length), 2); });
  CHECK(x.download(gpu) == Floats{8, 2});
  const bc::GraphCacheStats stats = cache.stats();
  CHECK((stats.graphs == 1 && stats.hits == 1 && stats.captures == 2 && stats.evictions == 1));
  cache.clear();
  CHECK_EQ(cache.stats().scratch_bytes, 0);
  CHECK_EQ(bc::GraphCache(gpu, 0).stats().graphs, 0);
}
