#include <barecuda/borrow.hpp>
#include <barecuda/hot_section.hpp>
#include <barecuda/managed_tensor.hpp>
#include <barecuda/registered_tensor.hpp>

#include <algorithm>
#include <random>

#include "base/os/file.hpp"
#include "support/basic.hpp"

namespace barecuda::test {
namespace {

using Floats = std::vector<float>;

Floats copied(std::span<const float> host) { return {host.begin(), host.end()}; }

/// Host and device take turns in a seeded order, on three streams, and a plain vector follows along.
template <class Tensor>
void check_turns(const Basic& basic, const Tensor& tensor) {
  const std::array streams{basic.gpu.stream(), Stream::create(basic.gpu), Stream::create(basic.gpu)};
  const auto ones = basic.upload(Floats(tensor.size(), 1));
  const auto copy = DeviceTensor<float>::zeros(basic.gpu, tensor.shape());
  std::ranges::fill(tensor.write(), 0.0F);
  Floats expected(tensor.size());
  Floats expected_copy = expected;
  std::mt19937 random(19);
  for (int turn = 0; turn < 120; ++turn) {
    const Stream& stream = streams.at(random() % streams.size());
    const std::size_t at = random() % expected.size();
    switch (random() % 5) {
      case 0:
        basic.add(stream, tensor, ones);
        for (float& value : expected) value += 1;
        break;
      case 1:
        copy.copy_from(stream, tensor);
        expected_copy = expected;
        break;
      case 2:
        tensor.copy_from(stream, copy);
        expected = expected_copy;
        break;
      case 3: tensor.write()[at] = expected[at] = static_cast<float>(-turn); break;
      default: REQUIRE(copied(tensor.read()) == expected);
    }
  }
  CHECK(copy.download(basic.gpu) == expected_copy);
  CHECK(tensor.download(basic.gpu) == expected);
}

TEST_CASE("the host and any stream take turns on managed memory") {
  const Basic basic;
  check_turns(basic, ManagedTensor<float>::uninitialized(basic.gpu, {300}));
}

TEST_CASE("the host and any stream take turns on registered memory") {
  const Basic basic;
  Floats host(300);
  check_turns(basic, RegisteredTensor<float>::of(basic.gpu, host));
}

TEST_CASE("managed memory can be prefetched, replayed on, borrowed and counted") {
  const Basic basic;
  const auto ones = basic.upload(Floats(64, 1));
  const std::uint64_t before = basic.gpu.counters().live_bytes;
  {
    const auto x = ManagedTensor<float>::uninitialized(basic.gpu, {64});
    CHECK_EQ(basic.gpu.counters().live_bytes, before + 256);
    const Graph graph = basic.gpu.capture([&] {
      basic.add(basic.gpu, x, ones);
      CHECK_REFUSED(x.read(), capture, "between replays");
      CHECK_REFUSED(x.prefetch(basic.gpu), capture, "a prefetch");
    });
    for (const float start : {3.0F, 8.0F}) {
      std::ranges::fill(x.write(), start);
      x.prefetch(basic.gpu);
      graph.launch(basic.gpu);
      x.prefetch_to_host(basic.gpu);
      CHECK(copied(x.read()) == Floats(64, start + 1));
      CHECK(x.ready());
    }
    CHECK(TensorView<float>(borrow(basic.gpu, {.data = x.data(), .shape = {2}})).download(basic.gpu) ==
          Floats{9, 9});
  }
  CHECK_EQ(basic.gpu.counters().live_bytes, before);
  const auto none = ManagedTensor<float>::uninitialized(basic.gpu, {0, 4});
  none.prefetch(basic.gpu);
  CHECK(none.read().empty());
  CHECK_REFUSED((ManagedTensor<float>::uninitialized(basic.gpu, {INT64_MAX / 2})), invalid_argument,
                "overflows");
}

TEST_CASE("the host waits for unrelated work only where managed memory demands it" * simulator_only()) {
  for (const bool integrated : {false, true}) {
    const Basic basic({.devices = {{.integrated = integrated}}});
    const auto x = ManagedTensor<float>::uninitialized(basic.gpu, {4});
    x.prefetch(basic.gpu);
    CHECK_EQ(basic.rig.simulator().calls("cuMemPrefetchAsync_v2"), integrated ? 0 : 1);
    const Stream other = Stream::create(basic.gpu);
    bool ran = false;
    other.call_on_host({}, [&] { ran = true; });
    x.write()[0] = 1;
    CHECK_EQ(ran, integrated);
    other.synchronize();
  }
}

TEST_CASE("a replay copies from registered memory afresh, and the last owner's drop unregisters it") {
  const Basic basic;
  const auto y = DeviceTensor<float>::zeros(basic.gpu, {2, 2});
  auto host = std::make_shared<Floats>(Floats{1, 2, 3, 4});
  const std::span<float> values = *host;
  const std::weak_ptr<Floats> watch = host;
  {
    const Graph graph = [&] {
      const auto x = RegisteredTensor<float>::of(basic.gpu, values, {2, 2}, std::move(host));
      return basic.gpu.capture([&] { y.copy_from(basic.gpu, x.permute({1, 0})); });
    }();
    CHECK_REFUSED(RegisteredTensor<float>::of(basic.gpu, values.subspan(1)), invalid_argument,
                  "pinned already");
    values[1] = 7;
    graph.launch(basic.gpu);
    CHECK(y.download(basic.gpu) == Floats{1, 3, 7, 4});
  }
  basic.gpu.trim();
  CHECK(watch.expired());
}

TEST_CASE("registered memory is the program's again as soon as the tensor is dropped") {
  const Basic basic;
  Floats host(1000);
  for (const float value : {1.0F, 2.0F}) {
    RegisteredTensor<float>::of(basic.gpu, host).fill(Stream::create(basic.gpu), value);
    CHECK(host == Floats(1000, value));
  }
  // Neighbours may share a page.
  const auto low = RegisteredTensor<float>::of(basic.gpu, std::span(host).first(10));
  const auto high = RegisteredTensor<float>::of(basic.gpu, std::span(host).subspan(10));
  low.copy_from(basic.gpu, high.slice(0, 0, 10));
  high.fill(basic.gpu, 5);
  CHECK_EQ(low.read()[9] + high.read()[0], 7);
}

TEST_CASE("a mapped file is registered read-only") {
  const Basic basic;
  const TempDir folder;
  const detail::os::MappedFile file(folder.write("weights", "abcdef"));
  const auto mapped = RegisteredTensor<const char>::of(basic.gpu, file.content());
  const auto copy = DeviceTensor<char>::uninitialized(basic.gpu, {6});
  copy.copy_from(basic.gpu, mapped);
  CHECK_EQ(copy.download(basic.gpu)[5], 'f');
  CHECK_REFUSED(mapped.any().copy_from(basic.gpu, copy.any()), invalid_argument, "read-only");
}

TEST_CASE("what cannot be registered is refused") {
  const Basic basic;
  Floats host(6);
  CHECK_REFUSED((RegisteredTensor<float>::of(basic.gpu, host, {2, 2})), invalid_argument, "holds 6 elements");
  auto pinned = PinnedBuffer<float>::uninitialized(basic.gpu, 4);
  CHECK_REFUSED(RegisteredTensor<float>::of(basic.gpu, pinned.write()), invalid_argument, "pinned");
  CHECK(RegisteredTensor<float>::of(basic.gpu, {}).ready());
  const HotSection section("a test");
  CHECK_THROWS_AS(RegisteredTensor<float>::of(basic.gpu, host), Error);
}

}  // namespace
}  // namespace barecuda::test
