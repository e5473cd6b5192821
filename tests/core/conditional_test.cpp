#include <barecuda/control_flow.hpp>
#include <barecuda/raw/driver.hpp>

#include "support/basic.hpp"

using namespace barecuda;

TEST_CASE("if and while nodes are decided on the device, and nest") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const auto step = basic.module.kernel<decltype(count_down)>("count_down");
  const auto enabled = basic.upload<int>({1});
  const auto outer = basic.upload<int>({0});
  const auto counts = DeviceTensor<int>::zeros(gpu, {2});
  const Graph graph = gpu.capture([&] {
    counts.fill(gpu, 0);
    run_while(gpu, outer, [&] {
      run_if(gpu, enabled, [&] {
        const auto inner = DeviceTensor<int>::uninitialized(gpu, {1});
        inner.copy_from(gpu, outer);
        run_while(gpu, inner, [&] { step.launch(gpu, {}, inner, counts.slice(0, 1, 2)); });
      });
      step.launch(gpu, {}, outer, counts.slice(0, 0, 1));
    });
  });
  const auto replay = [&](int passes, int on) {
    outer.fill(gpu, passes);
    enabled.fill(gpu, on);
    graph.launch(Stream::create(gpu));
    return counts.download(gpu);
  };
  CHECK(replay(4, 1) == std::vector{4, 10});
  CHECK(replay(3, 0) == std::vector{3, 0});
  CHECK(replay(0, 1) == std::vector{0, 0});

  CHECK_REFUSED(run_if(gpu, enabled, [] {}), capture, "only inside a capture");
  CHECK_REFUSED(gpu.capture([&] { run_if(gpu, counts, [] {}); }), invalid_argument, "one element");
  CHECK_THROWS_AS((void)gpu.capture([&] { run_if(gpu, enabled, [] { throw std::logic_error("mine"); }); }),
                  std::logic_error);
  CHECK(replay(1, 1) == std::vector{1, 1});
}

namespace {

/// Calls `body` inside `depth` conditional nodes.
void nest(const Gpu& gpu, const TensorView<const int>& flag, int depth, detail::FunctionRef<void()> body) {
  if (depth == 0) return body();
  (depth % 2 == 0 ? run_while : run_if)(gpu, flag, [&] { nest(gpu, flag, depth - 1, body); });
}

}  // namespace

TEST_CASE("a capture with conditional nodes may fail at any point, and the next one works") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const Stream other = Stream::create(gpu);
  const auto flag = basic.upload<int>({1});
  const auto a = basic.upload<int>({0});
  const auto b = basic.upload<int>({0});
  const LogHook previous = set_log_hook([](std::string_view) noexcept {});
  const auto branch = [&] {
    a.fill(gpu, 1);
    b.fill(other, 2);
  };
  const auto waiting = [&](NativeStream native) { raw::driver(gpu).stream_synchronize(native); };
  // A call that no capture allows breaks all those of its thread.
  const auto allocating = [&](NativeStream) {
    raw::Address address = 0;
    raw::driver(gpu).mem_alloc(&address, 4);
  };
  const std::array<std::function<void()>, 3> failures{[] { throw std::logic_error("mine"); },
                                                      [&] { gpu.stream().enqueue({}, waiting); },
                                                      [&] { other.enqueue({}, allocating); }};
  int round = 0;
  for (const auto& failure : failures) {
    for (const int depth : {0, 1, 2, 3}) {
      for (const bool swallowed : {false, true}) {
        CAPTURE(round);
        const auto failing = [&] {
          nest(gpu, flag, depth, [&] {
            run_if(gpu, flag, branch);
            branch();
            failure();
          });
        };
        const auto body = [&] {
          branch();
          if (!swallowed || depth == 0) return failing();
          CHECK_THROWS(failing());
          branch();
        };
        CHECK_THROWS((void)gpu.capture(body));
        CHECK_FALSE(gpu.capturing());
        CHECK_EQ(b.download(gpu)[0], 0);
        gpu.capture([&] { run_if(gpu, flag, [&] { a.fill(other, ++round); }); }).launch(gpu);
        CHECK_EQ(a.download(gpu)[0], round);
      }
    }
  }
  set_log_hook(previous);
}

TEST_CASE("a body that only throws leaks nothing" * test::simulator_only()) {
  const test::Basic basic;
  const Stream other = Stream::create(basic.gpu);
  const auto flag = basic.upload<int>({1});
  const auto throwing = [&] {
    flag.fill(basic.gpu, 1);
    DeviceTensor<int>::zeros(other, {1});
    throw std::logic_error("mine");
  };
  const auto handles_after_one = [&] {
    CHECK_THROWS_AS((void)basic.gpu.capture([&] { nest(basic.gpu, flag, 2, throwing); }), std::logic_error);
    basic.gpu.trim();
    return basic.rig.simulator().census().handles;
  };
  const std::size_t first = handles_after_one();
  CHECK_EQ(handles_after_one(), first);
}

TEST_CASE("an empty body works, on old drivers too") {
  const test::Basic basic({.cuda = {12, 4}});
  const Gpu& gpu = basic.gpu;
  const auto flag = basic.upload<int>({1});
  const auto none = DeviceTensor<int>::zeros(gpu, {0});
  gpu.capture([&] {
       run_if(gpu, flag, [&] { none.fill(gpu, 1); });
       run_if(gpu, flag, [&] { gpu.stream().enqueue({}, [](NativeStream) {}); });
       flag.fill(gpu, 0);
       run_while(gpu, flag, [] {});
     })
      .launch(gpu);
  CHECK_EQ(flag.download(gpu)[0], 0);
}

TEST_CASE("what a body cannot hold is refused by name") {
  const test::Basic basic({.cuda = {12, 4}});
  const Gpu& gpu = basic.gpu;
  const auto flag = basic.upload<int>({1});
  const auto arrived = basic.upload<int>({0});
  const auto seen = basic.upload<int>({0});
  const auto cooperate = [&] {
    basic.module.kernel<decltype(rendezvous)>("rendezvous").launch(gpu, {.cooperative = true}, arrived, seen);
  };
  gpu.capture([&] {
       run_if(gpu, flag, [&] {
         CHECK_REFUSED(gpu.stream().call_on_host({}, [] {}), capture, "host callback", "run_if or run_while");
         if (gpu.driver().cuda >= Version{12, 6}) return cooperate();
         CHECK_REFUSED(cooperate(), driver_too_old, "cooperative", "CUDA 12.6");
         seen.fill(gpu, 1);
       });
     })
      .launch(gpu);
  CHECK_EQ(seen.download(gpu)[0], 1);
}

TEST_CASE("branches go on after a conditional node, in order with it and with what came before") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const std::array streams{gpu.stream(), Stream::create(gpu), Stream::create(gpu)};
  const auto flag = basic.upload<int>({1});
  const auto x = basic.upload<float>({0});
  const auto y = basic.upload<float>({0});
  const auto z = basic.upload<float>({0});
  for (const Stream& named : streams) {
    const auto body = [&](float first) {
      x.fill(streams[0], first);
      y.fill(streams[1], 10);
      z.fill(streams[2], 100);
      run_if(named, flag, [&] { basic.add(streams[2], x, y); });
      basic.add(streams[1], z, y);
      basic.add(streams[2], z, x);
    };
    const Graph graph = gpu.capture([&] { body(1); });
    graph.launch(gpu);
    CHECK_EQ(z.download(gpu)[0], 121);
    CHECK(graph.update(gpu, [&] { body(2); }));
    graph.launch(gpu);
    CHECK_EQ(z.download(gpu)[0], 122);
  }
}
