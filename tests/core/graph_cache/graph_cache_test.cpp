#include <barecuda/graph_cache.hpp>
#include <barecuda/tensor.hpp>

#include <future>
#include <list>
#include <random>

#include "support/rig.hpp"

using namespace barecuda;

namespace {

constexpr std::size_t mebibyte = 1U << 20U;

/// Passes its key through `scratch_bytes` of temporary memory, and reads it back.
struct Echo {
  explicit Echo(const Gpu& gpu) : stream(Stream::create(gpu)), out(DeviceTensor<int>::zeros(stream, {1})) {}

  int operator()(const GraphCache& cache, int key, std::size_t scratch_bytes = 1024) {
    cache.launch(stream, {id, key}, [&] {
      ++bodies;
      const auto scratch = DeviceTensor<int>::uninitialized(stream, {scratch_bytes / sizeof(int)});
      scratch.slice(0, 0, 1).fill(stream, key);
      out.copy_from(stream, scratch.slice(0, 0, 1));
    });
    return out.download(stream)[0];
  }

  Stream stream;
  DeviceTensor<int> out;
  int id = 0;
  int bodies = 0;
};

}  // namespace

TEST_CASE("graphs are captured once, and leave in the order of their last use") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const GraphCache cache(gpu, mebibyte, 4);
  Echo echo(gpu);
  std::list<int> recent;
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    const int key = static_cast<int>(random() % 7);
    const int expected_bodies = echo.bodies + (recent.remove(key) == 0 ? 1 : 0);
    recent.push_front(key);
    if (recent.size() > 4) recent.pop_back();
    CHECK_EQ(echo(cache, key), key);
    CHECK_EQ(echo.bodies, expected_bodies);
  }
  const GraphCacheStats stats = cache.stats();
  CHECK_EQ(stats.captures, echo.bodies);
  CHECK_EQ(stats.hits, 100 - echo.bodies);
  CHECK_EQ(stats.evictions, echo.bodies - 4);
}

TEST_CASE("graphs share their scratch, which stays within the budget") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const GraphCache cache(gpu, 6 * mebibyte);
  Echo echo(gpu);
  const auto live_before = gpu.counters().live_bytes;
  for (int key = 0; key < 10; ++key) CHECK_EQ(echo(cache, key, 2 * mebibyte), key);
  CHECK_EQ(cache.stats().graphs, 10);
  CHECK_EQ(gpu.counters().live_bytes - live_before, 2 * mebibyte);

  CHECK_EQ(echo(cache, 10, 3 * mebibyte), 10);
  CHECK_EQ(cache.stats().scratch_bytes, 5 * mebibyte);
  CHECK_EQ(echo(cache, 11, 4 * mebibyte), 11);
  CHECK_EQ(cache.stats().scratch_bytes, 4 * mebibyte);
  CHECK_EQ(echo(cache, 12, 7 * mebibyte), 12);
  CHECK_EQ(cache.stats().graphs, 1);
  cache.clear();
  CHECK_EQ(gpu.counters().live_bytes, live_before);
}

TEST_CASE("running out of memory evicts graphs and captures again" * test::simulator_only()) {
  const test::Rig rig({.devices = {{.memory_bytes = 256 * mebibyte}}});
  const Gpu gpu = rig.open();
  const GraphCache cache(gpu, 1024 * mebibyte);
  Echo echo(gpu);
  CHECK_EQ(echo(cache, 1, 128 * mebibyte), 1);
  CHECK_EQ(echo(cache, 2, 160 * mebibyte), 2);
  CHECK_EQ(cache.stats().evictions, 1);
  CHECK_REFUSED(echo(cache, 3, 512 * mebibyte), out_of_memory, "requested");
  CHECK_EQ(echo(cache, 1), 1);
}

TEST_CASE("threads share one cache and its scratch") {
  const test::Rig rig({.schedule_seed = 5});
  const Gpu gpu = rig.open();
  const GraphCache cache(gpu, mebibyte, 6);
  const auto wrong_answers = [&](int id) {
    Echo echo(gpu);
    echo.id = id;
    int wrong = 0;
    for (int round = 0; round < 50; ++round)
      wrong += echo(cache, 10 * id + round % 2) != 10 * id + round % 2 ? 1 : 0;
    return wrong;
  };
  std::vector<std::future<int>> threads(4);
  for (int id = 0; auto& thread : threads) thread = std::async(std::launch::async, wrong_answers, id++);
  for (auto& thread : threads) CHECK_EQ(thread.get(), 0);
  CHECK_EQ(cache.stats().scratch_bytes, 1024);
}

TEST_CASE("misuse is refused, and the cache stays usable") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const GraphCache cache(gpu, mebibyte);
  Echo echo(gpu);
  DeviceTensor<int> escaped;
  CHECK_REFUSED(GraphCache(gpu, mebibyte, 0), invalid_argument, "max_graphs");
  CHECK_REFUSED(cache.launch(gpu, {1}, [] {}), capture, "enqueued nothing");
  CHECK_REFUSED(cache.launch(gpu, {1}, [&] { echo(cache, 2); }), capture, "GraphCache", "inside a capture");
  CHECK_REFUSED(cache.launch(gpu, {1}, [&] { escaped = DeviceTensor<int>::zeros(gpu, {1}); }), capture,
                "outlives");
  CHECK_THROWS_AS(cache.launch(gpu, {1}, [] { throw std::range_error("the body's own"); }), std::range_error);
  CHECK_EQ(cache.stats().graphs, 0);
  CHECK_EQ(echo(cache, 1), 1);
}

TEST_CASE("the cache comes back under its budget after a request that is over it") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const GraphCache cache(gpu, mebibyte);
  Echo echo(gpu);
  for (int round = 0; round < 2; ++round) {
    CHECK_EQ(echo(cache, 100 + round, 8 * mebibyte), 100 + round);
    CHECK_GE(cache.stats().scratch_bytes, 8 * mebibyte);
    for (int key = 0; key < 5; ++key) CHECK_EQ(echo(cache, key), key);
    CHECK_EQ(cache.stats().scratch_bytes, 1024);
    CHECK_EQ(cache.stats().graphs, 5);
  }
}
