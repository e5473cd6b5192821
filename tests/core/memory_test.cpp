#include <barecuda/readback.hpp>

#include <future>
#include <numeric>
#include <random>

#include "support/basic.hpp"

using namespace barecuda;

TEST_CASE("sizes are checked") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  CHECK_REFUSED((Shape{1LL << 40, 1LL << 40}), invalid_argument, "overflows");
  CHECK_REFUSED(DeviceTensor<double>::zeros(gpu, {1LL << 61}), invalid_argument, "overflows");
  CHECK_REFUSED(DeviceTensor<float>::zeros(gpu, {-1}), invalid_argument, "negative");
  CHECK_REFUSED(DeviceTensor<float>::zeros(gpu, {std::size_t{0} - 1}), invalid_argument, "wrapped");
  CHECK_EQ(DeviceTensor<float>::zeros(gpu, {}).download(gpu).size(), 1);
}

TEST_CASE("empty tensors make no driver call" * test::simulator_only()) {
  const test::Basic basic;
  basic.module.kernel<decltype(axpy)>("axpy").launch(basic.gpu, {.grid = 0}, nullptr, nullptr, 1, 0);
  const auto before = basic.rig.simulator().calls();
  for (const Shape& shape : {Shape{0}, Shape{2, 0, 3}}) {
    const auto tensor = DeviceTensor<float>::upload(basic.gpu, {}, shape);
    tensor.fill(basic.gpu, 1);
    tensor.copy_from(basic.gpu, DeviceTensor<float>::zeros(basic.gpu, shape));
    basic.add(basic.gpu, tensor, tensor);
    CHECK(tensor.download(basic.gpu).empty());
  }
  CHECK_EQ(basic.rig.simulator().calls(), before);
}

TEST_CASE("transfers of every size class keep each byte, and free the host memory on return") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  for (const std::size_t count : {1U, 16384U, 16385U, 70001U, 600001U, 5000003U}) {
    std::vector<unsigned> host(count);
    std::iota(host.begin(), host.end(), 7U);
    auto scratch = host;
    const Counters before = gpu.counters();
    const auto tensor = DeviceTensor<unsigned>::upload(gpu, scratch);
    std::ranges::fill(scratch, 0U);
    CHECK(tensor.download(gpu) == host);
    CHECK(gpu.counters().uploads == Traffic{before.uploads.count + 1, before.uploads.bytes + 4 * count});
    CHECK_EQ(gpu.counters().waits, before.waits + 1);
  }
}

TEST_CASE("a span of pinned memory may be reused on return too") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  auto pinned = PinnedBuffer<int>::uninitialized(gpu, 2);
  const auto span = pinned.write();
  span[0] = span[1] = 1;
  const auto tensor = DeviceTensor<int>::upload(gpu, span);
  span[0] = 2;
  CHECK(tensor.download(gpu) == std::vector{1, 1});
}

TEST_CASE("a pinned buffer waits for its own copies") {
  const test::Basic basic;
  const auto tensor = DeviceTensor<float>::zeros(basic.gpu, {2, 2});
  auto pinned = PinnedBuffer<float>::uninitialized(basic.gpu, 4);
  std::ranges::copy(std::array{1.F, 2.F, 3.F, 4.F}, pinned.write().begin());
  tensor.copy_from(basic.gpu, pinned);
  std::ranges::fill(pinned.write(), 0.F);
  tensor.permute({1, 0}).copy_to(basic.gpu, pinned);
  CHECK(std::ranges::equal(pinned.read(), std::array{1.F, 3.F, 2.F, 4.F}));
  CHECK_REFUSED(tensor.select(0, 0).copy_to(basic.gpu, pinned), invalid_argument, "holds 4 elements",
                "has 2");
}

namespace {

struct Detached {
  struct promise_type {
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    [[noreturn]] static void unhandled_exception() { std::terminate(); }
  };
};

Detached await_first(const Readback<int>& readback, std::promise<int> result) {
  const auto values = co_await readback;
  result.set_value(values[0]);
}

}  // namespace

TEST_CASE("a readback can be polled, waited for, awaited or dropped") {
  const test::Basic basic;
  const auto tensor = basic.upload<int>({5, 6});
  const Readback polled(basic.gpu, tensor);
  tensor.fill(basic.gpu, 7);
  while (!polled.ready()) std::this_thread::yield();
  CHECK_EQ(polled.get()[1], 6);

  (void)Readback(basic.gpu, tensor);
  const Readback awaited(basic.gpu, tensor);
  std::promise<int> result;
  auto first = result.get_future();
  await_first(awaited, std::move(result));
  CHECK_EQ(first.get(), 7);
}

TEST_CASE("running out of memory reports the sizes, and the next small request works") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  CHECK_REFUSED(DeviceTensor<char>::uninitialized(gpu, {1LL << 40}), out_of_memory, "requested 1 TiB", "free",
                "pooled");
  CHECK(DeviceTensor<int>::zeros(gpu, {2}).download(gpu) == std::vector{0, 0});
}

TEST_CASE("a refused allocation leaves the free memory to other processes") {
  const test::Rig rig({.devices = {{.memory_bytes = 64 << 20}}});
  const Gpu gpu = rig.open();
  const auto held = DeviceTensor<char>::zeros(gpu, {8 << 20});
  const MemoryInfo before = gpu.memory();
  CHECK_REFUSED(DeviceTensor<char>::uninitialized(gpu, {gpu.info().memory_bytes - (4 << 20)}), out_of_memory,
                "requested");
  CHECK_LE(gpu.memory().pooled_bytes, before.pooled_bytes);
  CHECK(gpu.counters().allocations == Traffic{1, 8 << 20});
  CHECK_EQ(gpu.counters().peak_bytes, 8 << 20);
}

TEST_CASE("memory freed on another stream is reclaimed before giving up" * test::simulator_only()) {
  for (const bool pools : {true, false}) {
    const test::Rig rig({.devices = {{.memory_bytes = 1 << 20, .memory_pools = pools}}});
    const Gpu gpu = rig.open();
    CHECK_EQ(gpu.info().memory_pools, pools);
    const Stream other = Stream::create(gpu);
    for (int round = 0; round < 3; ++round) {
      DeviceTensor<char>::zeros(other, {900000});
      CHECK_EQ(DeviceTensor<char>::zeros(gpu, {900000}).slice(0, 5, 6).download(gpu)[0], 0);
    }
  }
}

TEST_CASE("plain memory leaves the pool alone, and mixes with another Gpu's pooled memory") {
  const test::Rig rig;
  const Gpu plain = rig.open(Profile::driver_only(), {.plain_memory = true});
  auto source = std::optional(DeviceTensor<int>::upload(plain, std::vector{1, 2, 3}));
  CHECK_EQ(plain.memory().pooled_bytes, 0);

  const Gpu pooled = rig.open();
  const auto copy = DeviceTensor<int>::zeros(pooled, {3});
  copy.copy_from(pooled, *source);
  source.reset();
  CHECK((copy.download(plain) == std::vector{1, 2, 3}));
  CHECK_GT(pooled.memory().pooled_bytes, 0);
  CHECK_EQ(plain.counters().live_bytes, 3 * sizeof(int));
}

TEST_CASE("trim gives unused memory back") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  DeviceTensor<char>::zeros(gpu, {64 << 20});
  CHECK_GE(gpu.memory().pooled_bytes, 64 << 20);
  CHECK_EQ(gpu.counters().live_bytes, 0);
  CHECK_EQ(gpu.counters().peak_bytes, 64 << 20);
  gpu.trim();
  CHECK_EQ(gpu.memory().pooled_bytes, 0);
}

TEST_CASE("2^31 and 2^32 + 1 elements fill, copy and compute to the last one" * test::gpu_only()) {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  for (const std::uint64_t size : {1ULL << 31U, (1ULL << 32U) + 1}) {
    const auto source = DeviceTensor<std::uint8_t>::uninitialized(gpu, {size});
    const auto spread = DeviceTensor<std::uint8_t>::zeros(gpu, {size, 2});
    source.fill(gpu, 9);
    spread.select(1, 0).fill(gpu, 9);
    spread.select(1, 1).copy_from(gpu, source);
    spread.reshape({2, size}).select(0, 0).copy_from(gpu, source);
    spread.select(0, size - 1).select(0, 1).fill(gpu, 8);
    const auto unequal = DeviceTensor<unsigned>::zeros(gpu, {1});
    basic.module.kernel<decltype(count_unequal)>("count_unequal")
        .launch(gpu, {.grid = 4096, .block = 256}, unequal, spread, spread.size(), 9);
    CHECK_EQ(unequal.download(gpu)[0], 1);
  }
}

TEST_CASE("tensors copy between GPUs in order with the work on both" * test::simulator_only()) {
  const test::Basic basic({.devices = {{}, {}}});
  const Gpu second = Gpu::open(1, Profile::driver_only(), basic.rig.options());
  const auto there = DeviceTensor<float>::zeros(second, {2, 2});
  {
    const auto here = basic.upload<float>({1, 2, 3, 4});
    basic.add(basic.gpu, here, here);
    there.permute({1, 0}).copy_from(second, here.reshape({2, 2}));
    here.fill(basic.gpu, 0);
    basic.gpu.synchronize();
    CHECK_REFUSED(here.fill(second, 1), invalid_argument, "on GPU 1", "of GPU 0");
  }
  CHECK(there.download(second) == std::vector<float>{2, 6, 4, 8});
}
