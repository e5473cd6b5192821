// What one thread's work may and may not hold up. A case that breaks its promise hangs.

#include <barecuda/borrow.hpp>
#include <barecuda/event.hpp>
#include <barecuda/graph_cache.hpp>

#include <random>

#include "support/basic.hpp"
#include "support/stall.hpp"

using namespace barecuda;
using namespace std::chrono_literals;

namespace {

template <class Body>
void on_threads(unsigned count, const Body& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned index = 0; index < count; ++index) threads.emplace_back([&body, index] { body(index); });
}

template <class Result>
bool still_running(const std::future<Result>& future) {
  return future.wait_for(20ms) == std::future_status::timeout;
}

/// A request that does a little of everything on a new stream. It gives twice the weight.
float serve_request(const test::Basic& basic, const TensorView<const float>& weights) {
  const Stream stream = Stream::create(basic.gpu);
  const auto staged = DeviceTensor<float>::upload(stream, std::vector(1 << 18, 0.F));
  const auto y = staged.slice(0, 0, 1);
  basic.add(stream, y, weights);
  basic.gpu.capture([&] { basic.add(stream, y, weights); }).launch(stream);
  stream.call_on_host({reads(y)}, [] {});
  stream.enqueue({writes(y)}, [](NativeStream) {});
  Event::record(stream).synchronize();
  CHECK_GT(basic.gpu.counters().launches, 0);
  return y.download(stream)[0];
}

}  // namespace

TEST_CASE("a thread that is blocked on a full queue holds up no other stream" * test::simulator_only()) {
  const test::Basic basic;
  const auto weights = basic.upload<float>({3});
  const Stream busy = Stream::create(basic.gpu);
  const auto total = DeviceTensor<float>::zeros(busy, {1 << 16});
  const Graph graph = basic.gpu.capture([&] { basic.add(busy, total.slice(0, 0, 1), weights); });
  basic.gpu.trim();
  const std::array<std::function<void()>, 4> submissions{
      [&] { basic.add(busy, total.slice(0, 0, 1), weights); }, [&] { graph.launch(busy); },
      [&] { DeviceTensor<float>::zeros(busy, {1}); }, [&] { busy.call_on_host({reads(weights)}, [] {}); }};
  for (const auto& submit : submissions) {
    const test::Stall stall(busy, submit);
    CHECK_EQ(serve_request(basic, weights), 6);
  }
}

TEST_CASE("a stream that holds every pinned stage holds up no other's transfers" * test::simulator_only()) {
  const test::Basic basic;
  const auto weights = basic.upload<float>({3});
  basic.gpu.synchronize();
  const Stream busy = Stream::create(basic.gpu);
  const std::vector host(1 << 15, 1.F);
  const auto target = DeviceTensor<float>::uninitialized(busy, {host.size()});
  const test::Stall stall(busy);
  for (int upload = 0; upload < 24; ++upload) target.copy_from(busy, host);
  CHECK_EQ(serve_request(basic, weights), 6);
}

TEST_CASE("work that conflicts with a blocked submission waits for that one alone" * test::simulator_only()) {
  const test::Basic basic;
  const Stream busy = Stream::create(basic.gpu);
  const Stream other = Stream::create(basic.gpu);
  const auto one = basic.upload<float>({1});
  const auto total = DeviceTensor<float>::zeros(busy, {1});
  const auto copy = DeviceTensor<float>::zeros(other, {1});
  basic.gpu.synchronize();
  test::Stall stall(busy, [&] { basic.add(busy, total, one); });
  auto reader = std::async(std::launch::async, [&] { basic.add(other, copy, total); });
  CHECK(still_running(reader));
  CHECK_EQ(serve_request(basic, one), 2);
  const int added = stall.release();
  reader.get();
  CHECK_EQ(copy.download(other)[0], added);
}

TEST_CASE("a body of enqueue excludes other bodies and conflicting work, and nothing else") {
  const test::Basic basic;
  const std::array streams{Stream::create(basic.gpu), Stream::create(basic.gpu), Stream::create(basic.gpu)};
  const auto one = basic.upload<float>({1});
  const auto x = basic.upload<float>({0});
  const auto y = basic.upload<float>({0});
  const auto unrelated = basic.upload<float>({0});
  std::future<void> second_body;
  std::future<void> reader;
  streams[0].enqueue({writes(x), reads(one)}, [&](NativeStream) {
    second_body = std::async(std::launch::async, [&] { streams[2].enqueue({}, [](NativeStream) {}); });
    reader = std::async(std::launch::async, [&] { basic.add(streams[1], y, x); });
    std::async(std::launch::async, [&] { basic.add(streams[2], unrelated, one); }).get();
    CHECK(still_running(second_body));
    CHECK(still_running(reader));
    // The waiting reader must have taken neither its stream nor its output, or these would wait for it.
    basic.add(streams[1], y, one, 10);
    basic.add(streams[0], x, y);
  });
  second_body.get();
  reader.get();
  CHECK_EQ(y.download(basic.gpu)[0], 20);
  CHECK_EQ(unrelated.download(basic.gpu)[0], 1);
}

TEST_CASE("inside enqueue, waits and large uploads are refused, and other calls work") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const std::vector large(5 << 20, 1.F);
  const auto x = DeviceTensor<float>::zeros(gpu, {large.size()});
  const auto first = x.slice(0, 0, 1);
  const Event event = Event::record(gpu);
  const GraphCache cache(gpu, 1024);
  gpu.stream().enqueue({writes(x)}, [&](NativeStream) {
    CHECK_REFUSED(gpu.synchronize(), forbidden, "waiting for a stream inside Stream::enqueue", "move it out");
    CHECK_REFUSED(event.synchronize(), forbidden, "Event", "Stream::enqueue");
    CHECK_REFUSED(gpu.trim(), forbidden, "Gpu::trim", "Stream::enqueue");
    CHECK_REFUSED(first.download(gpu), forbidden, "a download", "Stream::enqueue");
    CHECK_REFUSED(x.copy_from(gpu, large), forbidden, "16 MiB", "Stream::enqueue");
    first.copy_from(gpu, std::array{2.F});
    x.slice(0, 1, 1 << 18).copy_from(gpu, std::span(large).first((1 << 18) - 1));
    cache.launch(gpu, {}, [&] { basic.add(gpu, first, first); });
    gpu.stream().call_on_host({}, [] {});
    gpu.stream().enqueue({}, [&](NativeStream) { basic.add(gpu, first, x.slice(0, 1, 2)); });
  });
  CHECK_EQ(first.download(gpu)[0], 5);
}

TEST_CASE("threads that share streams, tensors and a graph lose no update") {
  for (const std::uint64_t seed : {0U, 5U}) {
    const test::Basic basic({.schedule_seed = seed});
    const Gpu& gpu = basic.gpu;
    const std::array streams{gpu.stream(), Stream::create(gpu), Stream::create(gpu)};
    const auto one = basic.upload<float>({1});
    const std::array totals{basic.upload<float>({0}), basic.upload<float>({0})};
    const auto adding_to = [&](std::size_t which) {
      return [&, which] { basic.add(gpu, totals[which], one); };
    };
    const Graph graph = gpu.capture(adding_to(0));
    constexpr int steps = 300;
    on_threads(6, [&](unsigned index) {
      std::mt19937 random(index);
      for (int step = 0; step < steps; ++step) {
        const Stream& stream = streams[random() % streams.size()];
        const TensorView<float>& total = totals[random() % 2];
        switch (random() % 6) {
          case 0: graph.update(gpu, adding_to(random() % 2)); [[fallthrough]];
          case 1: graph.launch(stream); break;
          case 2:
            stream.enqueue({writes(total)},
                           [&](NativeStream) { basic.add(streams[random() % 3], total, one); });
            break;
          case 3:
            basic.add(Stream::create(gpu), total, DeviceTensor<float>::upload(stream, std::array{1.F}));
            break;
          default: basic.add(stream, total, one);
        }
      }
    });
    CHECK_EQ(totals[0].download(gpu)[0] + totals[1].download(gpu)[0], 6 * steps);
  }
}

TEST_CASE("no write gets into the middle of a copy between GPUs" * test::simulator_only()) {
  const test::Basic basic({.devices = {{}, {}}});
  const Gpu second = Gpu::open(1, Profile::driver_only(), basic.rig.options());
  const auto source = basic.upload<int>({1});
  const auto target = DeviceTensor<int>::zeros(second, {1});
  const auto filled = DeviceTensor<int>::zeros(second, {1});
  const auto events = [&] { return basic.rig.simulator().calls("cuEventRecord"); };
  test::Stall stall(second, [&] { filled.fill(second, 0); });
  const std::uint64_t before = events();
  auto copier = std::async(std::launch::async, [&] { target.copy_from(second, source); });
  while (events() == before)
    std::this_thread::yield();  // The copy has marked its start on the source's side.
  auto writer = std::async(std::launch::async, [&] {
    source.fill(basic.gpu, 2);
    basic.gpu.synchronize();
  });
  CHECK(still_running(writer));
  stall.release();
  copier.get();
  writer.get();
  CHECK_EQ(target.download(second)[0], 1);
}

TEST_CASE("copies between GPUs in opposite directions do not deadlock" * test::simulator_only()) {
  const test::Basic basic({.devices = {{}, {}}});
  const std::array<Gpu, 2> gpus{basic.gpu, Gpu::open(1, Profile::driver_only(), basic.rig.options())};
  const std::array tensors{DeviceTensor<int>::upload(gpus[0], std::array{7}),
                           DeviceTensor<int>::upload(gpus[1], std::array{7})};
  on_threads(2, [&](unsigned to) {
    for (int copy = 0; copy < 100; ++copy) tensors[to].copy_from(gpus[to], tensors[1 - to]);
  });
  CHECK_EQ(tensors[0].download(gpus[0])[0], 7);
}

TEST_CASE("drops and borrows cost the same however much work is queued" * test::simulator_only()) {
  const test::Basic basic({}, {.plain_memory = true});
  const Gpu& gpu = basic.gpu;
  const auto memory = basic.upload<int>({0});
  const Stream busy = Stream::create(gpu);
  int released = 0;
  const auto calls_for = [&](int rounds) {
    const std::uint64_t before = basic.rig.simulator().calls();
    for (int round = 0; round < rounds; ++round) {
      const Stream borrowed = Stream::borrow(gpu, busy.native());
      const TensorView<int> view(
          borrow(borrowed,
                 {.data = memory.data(), .dtype = DType::i32, .shape = {1}, .release = [&] { ++released; }}));
      auto pinned = PinnedBuffer<int>::uninitialized(busy, 1);
      DeviceTensor<int>::uninitialized(busy, {1}).copy_from(busy, pinned);
    }
    return basic.rig.simulator().calls() - before;
  };
  gpu.synchronize();
  {
    const test::Stall stall(busy);
    calls_for(40);
    const std::uint64_t early = calls_for(20);
    calls_for(120);
    CHECK_LE(calls_for(20), early + early / 8);
    CHECK_EQ(released, 0);
  }
  busy.synchronize();
  CHECK_EQ(released, 200);
  CHECK_EQ(gpu.counters().live_bytes, sizeof(int));
}
