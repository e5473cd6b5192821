#include <barecuda/event.hpp>
#include <barecuda/raw/driver.hpp>

#include <algorithm>
#include <random>
#include <thread>

#include "support/basic.hpp"

using namespace barecuda;

namespace {

/// A random program over several streams, and beside it what running it in order would give.
class RandomProgram {
 public:
  RandomProgram(const test::Basic& basic, std::size_t stream_count, unsigned seed)
      : gpu_(basic.gpu), mix_(basic.module.kernel<decltype(mix)>("mix")), random_(seed) {
    for (std::size_t i = 0; i < stream_count; ++i)
      streams_.push_back(Stream::create(gpu_, i % 2 == 0 ? Priority::normal : Priority::high));
    for (unsigned i = 0; i < 6; ++i) {
      model_.push_back(i);
      tensors_.push_back(DeviceTensor<unsigned>::upload(any_stream(), std::vector(width, i)));
    }
  }

  void step() {
    const std::size_t to = any_tensor();
    switch (random_() % 10) {
      case 0: {
        auto replacement = DeviceTensor<unsigned>::uninitialized(any_stream(), {width});
        replacement.copy_from(any_stream(), tensors_[to]);
        tensors_[to] = std::move(replacement);
        break;
      }
      case 1: tensors_[to].fill(any_stream(), model_[to] = static_cast<unsigned>(random_())); break;
      case 2: check(to); break;
      case 3: streams_[random_() % streams_.size()] = Stream::create(gpu_); break;
      case 4: replay_some(); break;
      default: apply(launch());
    }
  }

  void check(std::size_t tensor) {
    CHECK(tensors_[tensor].download(any_stream()) == std::vector(width, model_[tensor]));
  }

 private:
  static constexpr std::size_t width = 32;
  struct Mix {
    std::size_t to, a, b;
    unsigned salt;
  };

  const Stream& any_stream() { return streams_[random_() % streams_.size()]; }
  std::size_t any_tensor() { return random_() % tensors_.size(); }

  Mix launch() {
    const Mix step{any_tensor(), any_tensor(), any_tensor(), static_cast<unsigned>(random_())};
    const int delay = random_() % 3 == 0 ? 100000 : 0;
    mix_.launch(any_stream(), {.block = width}, tensors_[step.to], tensors_[step.a], tensors_[step.b],
                step.salt, width, delay);
    return step;
  }
  void apply(const Mix& step) {
    model_[step.to] = model_[step.a] * 2654435761U + (model_[step.b] ^ step.salt);
  }

  void replay_some() {
    std::vector<Mix> steps;
    const Graph graph = gpu_.capture([&] {
      for (int i = 0; i < 6; ++i) steps.push_back(launch());
    });
    for (int replay = 0; replay < 2; ++replay) {
      graph.launch(any_stream());
      for (const Mix& step : steps) apply(step);
    }
  }

  Gpu gpu_;
  Kernel<decltype(mix)> mix_;
  std::mt19937 random_;
  std::vector<Stream> streams_;
  std::vector<DeviceTensor<unsigned>> tensors_;
  std::vector<unsigned> model_;
};

void run_random_program(const test::Basic& basic, std::size_t streams, unsigned seed) {
  RandomProgram program(basic, streams, seed);
  for (int i = 0; i < 300; ++i) program.step();
  for (std::size_t tensor = 0; tensor < 6; ++tensor) program.check(tensor);
}

}  // namespace

TEST_CASE("random programs over four streams match serial execution") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const test::Basic basic({.devices = {{.memory_pools = seed % 3 != 2}}, .schedule_seed = seed / 4});
    run_random_program(basic, 4, seed);
  }
}

TEST_CASE("so do programs over 150 streams") { run_random_program(test::Basic(), 150, 1); }

TEST_CASE("so do programs on many threads of one Gpu") {
  const test::Basic basic({.schedule_seed = 3});
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (unsigned seed = 0; seed < 4; ++seed)
    threads.emplace_back([&, seed] { run_random_program(basic, 2, seed); });
}

TEST_CASE("the simulator does expose work that goes around the gate" * test::simulator_only()) {
  const test::Basic basic;
  const auto x = basic.upload<float>({1});
  const auto y = basic.upload<float>({0});
  basic.gpu.synchronize();
  basic.add(Stream::create(basic.gpu), x, x);
  basic.module.kernel<decltype(axpy)>("axpy").launch(basic.gpu, {}, y, raw_pointer(x.data()), 1, 1);
  CHECK_EQ(y.download(basic.gpu)[0], 1);
  CHECK_EQ(x.download(basic.gpu)[0], 2);
}

TEST_CASE("a buffer dropped while another stream reads it keeps its bytes for that reader") {
  const test::Basic basic;
  const Stream reader = Stream::create(basic.gpu);
  const auto out = DeviceTensor<unsigned>::zeros(reader, {1});
  const auto zero = DeviceTensor<unsigned>::zeros(reader, {1});
  basic.module.kernel<decltype(mix)>("mix").launch(reader, {}, out, zero, basic.upload<unsigned>({42}), 0, 1,
                                                   2000000);
  CHECK_EQ(basic.upload<unsigned>({13}).download(basic.gpu)[0], 13);
  CHECK_EQ(out.download(reader)[0], 42);
}

TEST_CASE("shared weights and a single stream cost no events" * test::simulator_only()) {
  const test::Basic basic;
  const auto weights = basic.upload<float>({1});
  const std::array streams{Stream::create(basic.gpu), Stream::create(basic.gpu)};
  const std::array outputs{DeviceTensor<float>::zeros(streams[0], {1}),
                           DeviceTensor<float>::zeros(streams[1], {1})};
  const auto round = [&] {
    for (std::size_t i = 0; i < 2; ++i) basic.add(streams[i], outputs[i], weights);
  };
  round();
  const auto& simulator = basic.rig.simulator();
  const auto before = simulator.calls("cuEventRecord") + simulator.calls("cuStreamWaitEvent");
  for (int i = 0; i < 50; ++i) round();
  CHECK_EQ(simulator.calls("cuEventRecord") + simulator.calls("cuStreamWaitEvent"), before);
  CHECK_EQ(outputs[1].download(basic.gpu)[0], 51);
}

TEST_CASE("double buffering waits only for the buffer's own last use" * test::simulator_only()) {
  const test::Basic basic;
  const Stream filler = Stream::create(basic.gpu);
  const std::array buffers{DeviceTensor<float>::zeros(filler, {1}), DeviceTensor<float>::zeros(filler, {1})};
  std::size_t consumed = 0;
  for (std::size_t i = 0; i < 8; ++i) {
    buffers[i % 2].fill(filler, 1);
    basic.gpu.stream().call_on_host({reads(buffers[i % 2])}, [&] { ++consumed; });
  }
  // The simulator runs only what a wait needs, so this counts the consumers that the last fill depends on.
  buffers[0].fill(filler, 2);
  filler.synchronize();
  CHECK_EQ(consumed, 7);
  basic.gpu.synchronize();
}

TEST_CASE("an application's own calls are ordered, under our context, and the caller's is restored") {
  const test::Basic basic;
  const raw::Driver& api = raw::driver(basic.gpu);
  const auto current = [&] {
    raw::Context context = nullptr;
    api.ctx_get_current(&context);
    return context;
  };
  const auto tensor = basic.upload<unsigned>({1, 2});
  const raw::Context before = current();
  Stream::create(basic.gpu).enqueue({writes(tensor)}, [&](NativeStream native) {
    CHECK_EQ(current(), raw::context(basic.gpu));
    api.memset_d32_async(reinterpret_cast<std::uintptr_t>(tensor.data()), 9, 1, native);
  });
  CHECK_EQ(current(), before);
  CHECK(tensor.download(basic.gpu) == std::vector{9U, 2U});
}

TEST_CASE("a borrowed stream is ordered too, but refused while its owner captures") {
  const test::Basic basic;
  const raw::Driver& api = raw::driver(basic.gpu);
  const auto tensor = basic.upload<float>({1});
  {
    const Stream owner = Stream::create(basic.gpu);
    const Stream borrowed = Stream::borrow(basic.gpu, owner.native());
    basic.add(borrowed, tensor, tensor);

    api.ctx_set_current(raw::context(basic.gpu));
    REQUIRE(api.stream_begin_capture(owner.native(), raw::CaptureMode::relaxed) == raw::Result::success);
    CHECK_REFUSED(basic.add(borrowed, tensor, tensor), capture, "captured by its owner");
    raw::Graph graph = nullptr;
    CHECK(api.stream_end_capture(owner.native(), &graph) == raw::Result::success);
    api.graph_destroy(graph);
    api.ctx_set_current(nullptr);
  }
  CHECK_EQ(tensor.download(basic.gpu)[0], 2);
}

TEST_CASE("events order and time work, with either kind of wait") {
  for (const bool sleeping : {false, true}) {
    const test::Basic basic({}, {.sleeping_waits = sleeping});
    const Stream other = Stream::create(basic.gpu);
    bool ran = false;
    const Event start = Event::record(basic.gpu);
    basic.gpu.stream().call_on_host({}, [&] { ran = true; });
    const Event end = Event::record(basic.gpu);
    other.wait(end);
    other.synchronize();
    CHECK(ran);
    CHECK(end.ready());
    CHECK_GE(end.since(start).count(), 0);
  }
}

TEST_CASE("a sleeping wait polls, and then makes the call that flushes printf" * test::simulator_only()) {
  const test::Basic basic({}, {.sleeping_waits = true});
  const auto& simulator = basic.rig.simulator();
  const auto x = basic.upload<int>({3});
  const std::array<std::function<void()>, 3> waits{[&] { CHECK_EQ(x.download(basic.gpu)[0], 3); },
                                                   [&] { basic.gpu.synchronize(); },
                                                   [&] { Event::record(basic.gpu).synchronize(); }};
  for (const auto& wait : waits) {
    std::uint64_t blocking_calls = simulator.calls("cuEventSynchronize");
    const std::uint64_t before = blocking_calls;
    basic.gpu.stream().call_on_host({}, [&] { blocking_calls = simulator.calls("cuEventSynchronize"); });
    wait();
    CHECK_EQ(blocking_calls, before);
    CHECK_EQ(simulator.calls("cuEventSynchronize"), before + 1);
  }
  CHECK_EQ(simulator.calls("cuStreamSynchronize"), 0);
}

TEST_CASE("among 150 streams, each waits only for those whose buffers it shares" * test::simulator_only()) {
  const test::Basic basic;
  const auto waits = [&] { return basic.rig.simulator().calls("cuStreamWaitEvent"); };
  const auto weights = basic.upload<float>({1});
  const auto shared = basic.upload<float>({10});
  basic.gpu.synchronize();
  std::vector<Stream> streams;
  std::vector<DeviceTensor<float>> outputs;
  for (int index = 0; index < 150; ++index) {
    const Stream& stream = streams.emplace_back(Stream::create(basic.gpu));
    const auto& out = outputs.emplace_back(DeviceTensor<float>::zeros(stream, {1}));
    basic.add(stream, out, out);
    basic.add(stream, out, weights);
    if (index % 70 == 69) basic.add(stream, out, shared);
  }
  CHECK_EQ(waits(), 0);
  shared.fill(streams[100], 0);
  CHECK_EQ(waits(), 2);
  weights.fill(basic.gpu, 0);
  CHECK_EQ(waits(), 2 + 150);
  basic.gpu.synchronize();
  streams[100].synchronize();
  for (std::size_t index = 0; index < 150; ++index)
    CHECK_EQ(outputs[index].download(basic.gpu)[0], index % 70 == 69 ? 11 : 1);
}

TEST_CASE("dropping a tensor that two streams read makes neither wait" * test::simulator_only()) {
  const test::Basic basic;
  const auto& simulator = basic.rig.simulator();
  const std::array streams{basic.gpu.stream(), Stream::create(basic.gpu)};
  const std::array outputs{DeviceTensor<float>::zeros(streams[0], {1}),
                           DeviceTensor<float>::zeros(streams[1], {1})};
  const std::size_t bytes = simulator.census().device_bytes;
  for (const bool joined : {false, true}) {
    auto shared = std::optional(basic.upload<float>({1}));
    basic.add(streams[0], outputs[0], *shared);
    basic.add(streams[1], outputs[1], *shared);
    if (joined) basic.add(streams[0], outputs[0], outputs[1]);
    const std::uint64_t waits = simulator.calls("cuStreamWaitEvent");
    shared.reset();
    CHECK_EQ(simulator.calls("cuStreamWaitEvent"), waits);
    // A stream that is behind both reads takes the memory back at once. Otherwise that comes after them.
    if (!joined) std::ranges::for_each(streams, &Stream::synchronize);
    CHECK_EQ(simulator.census().device_bytes, bytes);
  }
  CHECK_EQ(outputs[0].download(basic.gpu)[0], 4);
}

TEST_CASE("a failed wait for another stream leaves later work in order" * test::simulator_only()) {
  for (const char* call : {"cuEventCreate", "cuEventRecord", "cuStreamWaitEvent"}) {
    const test::Basic basic;
    const Stream other = Stream::create(basic.gpu);
    const auto y = DeviceTensor<float>::zeros(other, {1});
    const auto x = basic.upload<float>({5});
    basic.rig.simulator().fail(call, 999);
    CHECK_REFUSED(basic.add(other, y, x), driver, call);
    CHECK_EQ(basic.gpu.counters().launches, 0);
    basic.add(other, y, x);
    CHECK_EQ(y.download(other)[0], 5);
  }
}

TEST_CASE("whatever a host callback throws goes to the log") {
  static std::atomic<int> logged;
  logged = 0;
  const LogHook previous = set_log_hook([](std::string_view) noexcept { ++logged; });
  const test::Rig rig;
  const Gpu gpu = rig.open();
  gpu.stream().call_on_host({}, [] { throw 7; });
  gpu.stream().call_on_host({}, [] { throw std::logic_error("mine"); });
  gpu.synchronize();
  set_log_hook(previous);
  CHECK_EQ(logged.load(), 2);
}

TEST_CASE("a host callback cannot call back in, and is destroyed on an application thread") {
  const test::Rig rig;
  auto witness = std::make_shared<int>();
  {
    const Gpu gpu = rig.open();
    gpu.stream().call_on_host({}, [&gpu, witness] {
      CHECK_REFUSED(DeviceTensor<int>::zeros(gpu, {1}), forbidden, "host callback");
    });
    gpu.synchronize();
    CHECK_EQ(witness.use_count(), 2);
  }
  CHECK_EQ(witness.use_count(), 1);
}
