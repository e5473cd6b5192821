#include <barecuda/growing_tensor.hpp>
#include <barecuda/ops/attention.hpp>

#include <random>

#include "support/basic.hpp"

namespace barecuda::test {
namespace {

constexpr std::size_t page_bytes = std::size_t{2} << 20U;

TEST_CASE("a tensor grows in place by any steps, keeps its rows, and takes only the pages that they need") {
  const Basic basic({.devices = {{.memory_bytes = 64 * page_bytes}}});
  const std::array streams{basic.gpu.stream(), Stream::create(basic.gpu)};
  constexpr std::size_t width = 50'001;  // Rows straddle the pages.
  const std::uint64_t before = basic.gpu.counters().live_bytes;
  auto tensor = GrowingTensor<float>::reserve(basic.gpu, {5'000'000, width});  // A terabyte.
  const float* start = tensor.reserved().data();
  CHECK(tensor.view().empty());

  std::mt19937 random(19);
  std::vector<float> expected;
  while (tensor.rows() < 60) {
    const Stream& stream = streams.at(random() % 2);
    tensor.grow_to(stream, expected.size() + 1 + random() % 14);
    expected.resize(static_cast<std::size_t>(tensor.rows()));
    const std::size_t row = random() % expected.size();
    expected[row] = static_cast<float>(tensor.rows());
    tensor.view().select(0, row).fill(streams.at(random() % 2), expected[row]);
    const std::size_t bytes = expected.size() * width * sizeof(float);
    CHECK_EQ(basic.gpu.counters().live_bytes - before, (bytes + page_bytes - 1) / page_bytes * page_bytes);
  }
  tensor.grow_to(basic.gpu, 3);
  CHECK_EQ(tensor.view().data(), start);
  CHECK(tensor.view().select(1, 0).download(basic.gpu) == expected);
  CHECK(tensor.view().select(1, width - 1).download(basic.gpu) == expected);
  CHECK_EQ(tensor.view().download(basic.gpu).back(), expected.back());
}

TEST_CASE("one graph attends to a cache that grows between its replays, and keeps it") {
  const Basic basic;
  const Gpu& gpu = basic.gpu;
  // 256 tokens fill a page, so a read past the last tile would fault.
  constexpr int depth = 64;
  auto cache = GrowingTensor<Half>::reserve(gpu, {1024, 64, depth});
  const auto q = DeviceTensor<Half>::zeros(gpu, {1, 1, 1, depth});
  const auto out = DeviceTensor<Half>::zeros(gpu, {1, 1, 1, depth});
  const auto length = DeviceTensor<int>::zeros(gpu, {1});
  const auto head = cache.reserved().reshape({1, 1024, 64, depth}).slice(2, 0, 1).permute({0, 2, 1, 3});
  const Graph step = gpu.capture([&] { ops::attention(gpu, q, head, head, out, {.key_lengths = length}); });

  // With a query of zeros, the answer is the mean of the values.
  for (const int tokens : {256, 512}) {
    cache.grow_to(gpu, tokens);
    cache.view().slice(0, tokens - 256, tokens).fill(gpu, Half(static_cast<float>(tokens)));
    length.fill(gpu, tokens);
    step.launch(gpu);
    CHECK_EQ(static_cast<float>(out.download(gpu)[0]), tokens == 256 ? 256 : 384);
  }
  step.launch(gpu);
  cache = {};
  CHECK_EQ(static_cast<float>(out.download(gpu)[depth - 1]), 384);
}

TEST_CASE("growth that is refused leaves the tensor as it was") {
  const Basic basic({.devices = {{.memory_bytes = 8 * page_bytes}}});
  const std::size_t too_many = basic.gpu.info().memory_bytes / page_bytes + 1;
  auto tensor = GrowingTensor<std::uint8_t>::reserve(basic.gpu, {too_many + 1, page_bytes});
  tensor.grow_to(basic.gpu, 1);
  tensor.view().fill(basic.gpu, 7);
  CHECK_REFUSED(tensor.grow_to(basic.gpu, too_many + 2), invalid_argument, "cannot grow to", "reserve more");
  CHECK_REFUSED(tensor.grow_to(basic.gpu, too_many + 1), out_of_memory, "more with", "free");
  CHECK_REFUSED(basic.gpu.capture([&] { tensor.grow_to(basic.gpu, 2); }), capture, "between replays");
  CHECK_EQ(tensor.rows(), 1);
  tensor.grow_to(basic.gpu, 2);
  CHECK(tensor.view().select(1, 9).download(basic.gpu) == std::vector<std::uint8_t>{7, 0});
  CHECK_REFUSED(GrowingTensor<float>::reserve(basic.gpu, Shape{}), invalid_argument, "an axis to grow along");
  CHECK_REFUSED(GrowingTensor<float>::reserve(basic.gpu, {INT64_MAX / 8}), out_of_memory, "of addresses");
  CHECK_REFUSED(GrowingTensor<float>().grow_to(basic.gpu, 1), invalid_argument, "cannot grow");
}

TEST_CASE("growth takes back what the pool holds, and a row past the end faults" * simulator_only()) {
  const Basic basic({.devices = {{.memory_bytes = 8 * page_bytes}}});
  static_cast<void>(DeviceTensor<char>::uninitialized(basic.gpu, {7 * page_bytes}));
  auto tensor = GrowingTensor<int>::reserve(basic.gpu, {8, page_bytes / sizeof(int)});
  tensor.grow_to(basic.gpu, 6);
  basic.module.kernel<decltype(poke)>("poke").launch(basic.gpu, {}, tensor.reserved().select(0, 6));
  CHECK_REFUSED(basic.gpu.synchronize(), device_fault);
}

}  // namespace
}  // namespace barecuda::test
