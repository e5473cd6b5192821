#include <barecuda/communicator.hpp>
#include <barecuda/tensor.hpp>
#include <cstdlib>
#include <future>

#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

using namespace std::chrono_literals;
using Floats = std::vector<float>;

Gpu open_for_nccl(const Rig& rig, int ordinal = 0) {
  set_variable("NCCL_SOCKET_IFNAME", "lo");
  set_variable("NCCL_IB_DISABLE", "1");
  set_variable("NCCL_RAS_ENABLE", "0");
  return Gpu::open(ordinal, {.libraries = {Library::nccl}}, rig.options());
}

/// Runs `body(gpu, communicator)` for each rank, on a GPU and a thread of its own.
template <class Body>
void on_each_rank(int size, std::chrono::milliseconds timeout, const Body& body, std::uint64_t seed = 0) {
  const Rig rig({.devices = std::vector<testing::SimulatedDevice>(static_cast<std::size_t>(size)),
                 .schedule_seed = seed});
  std::vector<Gpu> gpus;
  gpus.reserve(static_cast<std::size_t>(size));
  for (int rank = 0; rank < size; ++rank) gpus.push_back(open_for_nccl(rig, rank));
  const auto id = CommunicatorId::create(gpus[0]);
  std::vector<std::future<void>> ranks;
  ranks.reserve(gpus.size());
  for (const Gpu& gpu : gpus) {
    ranks.push_back(std::async(std::launch::async, [&] {
      body(gpu, Communicator::join(gpu, id, gpu.info().ordinal, size, timeout));
    }));
  }
  for (auto& rank : ranks) rank.get();
}

void check_collectives(const Gpu& gpu, const Communicator& group) {
  const auto rank = static_cast<float>(group.rank());
  const auto size = static_cast<float>(group.size());
  const auto mine = DeviceTensor<float>::upload(gpu, Floats{rank + 1, -rank});
  const auto out = DeviceTensor<float>::zeros(gpu, {2});
  const auto all = DeviceTensor<float>::zeros(gpu, {group.size(), 2});

  group.all_reduce(gpu, mine, out);
  CHECK(out.download(gpu) == Floats{size * (size + 1) / 2, -size * (size - 1) / 2});
  group.all_reduce(gpu, mine, out, Reduction::max);
  CHECK(out.download(gpu) == Floats{size, 0});
  group.all_reduce(gpu, mine, out, Reduction::mean);
  CHECK(out.download(gpu) == Floats{(size + 1) / 2, -(size - 1) / 2});

  group.all_gather(Stream::create(gpu), mine, all);
  CHECK(all.select(0, group.size() - 1).download(gpu) == Floats{size, 1 - size});
  group.reduce_scatter(gpu, all, all.select(0, group.rank()));
  CHECK(all.select(0, group.rank()).download(gpu) == Floats{size * (rank + 1), -size * rank});

  const int previous = (group.rank() + group.size() - 1) % group.size();
  group.exchange(gpu, mine, (group.rank() + 1) % group.size(), out, previous);
  CHECK_EQ(out.download(gpu)[0], static_cast<float>(previous + 1));
  group.broadcast(gpu, mine, group.size() - 1);
  group.synchronize(gpu);
  CHECK(mine.download(gpu) == Floats{size, 1 - size});
}

TEST_CASE("collectives with one rank") { on_each_rank(1, 60s, check_collectives); }

TEST_CASE("collectives with several ranks, in any schedule" * simulator_only()) {
  for (const int size : {2, 3, 4})
    on_each_rank(size, 60s, check_collectives, static_cast<std::uint64_t>(size - 2));
}

TEST_CASE("ranks in one process open their pools to each other, and to no other GPU" * simulator_only()) {
  const Rig rig({.devices = {{}, {}, {}, {}}});
  const std::array gpus{open_for_nccl(rig, 0), open_for_nccl(rig, 1), open_for_nccl(rig, 2),
                        open_for_nccl(rig, 3)};
  const auto alone = Communicator::join(gpus[3], CommunicatorId::create(gpus[3]), 0, 1, 60s);
  const auto id = CommunicatorId::create(gpus[0]);
  const auto join = [&](std::size_t rank) { return Communicator::join(gpus.at(rank), id, rank, 3, 60s); };
  auto second = std::async(std::launch::async, join, 1);
  auto third = std::async(std::launch::async, join, 2);
  const std::array group{join(0), second.get(), third.get()};
  CHECK_EQ(rig.simulator().calls("cuMemPoolSetAccess"), 6);
}

TEST_CASE("send and receive carry any element type" * simulator_only()) {
  on_each_rank(2, 60s, [](const Gpu& gpu, const Communicator& group) {
    const std::vector<std::int16_t> message{1, -2, 3};
    if (group.rank() == 0) return group.send(gpu, DeviceTensor<std::int16_t>::upload(gpu, message), 1);
    const auto inbox = DeviceTensor<std::int16_t>::zeros(gpu, {3});
    group.receive(gpu, inbox, 0);
    CHECK(inbox.download(gpu) == message);
  });
}

TEST_CASE("a captured collective replays") {
  on_each_rank(on_gpu() ? 1 : 3, 60s, [](const Gpu& gpu, const Communicator& group) {
    const auto x = DeviceTensor<float>::zeros(gpu, {1000});
    const auto y = DeviceTensor<float>::zeros(gpu, {1000});
    const Graph graph = gpu.capture([&] {
      group.all_reduce(gpu, x, y);
      group.exchange(gpu, y, (group.rank() + 1) % group.size(), x,
                     (group.rank() + group.size() - 1) % group.size());
    });
    for (const float value : {1.0F, 2.0F, 3.0F}) {
      x.fill(gpu, value);
      graph.launch(gpu);
      CHECK(x.download(gpu) == Floats(1000, value * static_cast<float>(group.size())));
    }
  });
}

TEST_CASE("a graph keeps its communicator, and is destroyed first") {
  const Rig rig;
  const Gpu gpu = open_for_nccl(rig);
  const auto x = DeviceTensor<float>::upload(gpu, Floats{1, 2});
  const auto y = DeviceTensor<float>::zeros(gpu, {2});
  std::optional<Graph> graph;
  {
    const auto group = Communicator::join(gpu, CommunicatorId::create(gpu), 0, 1);
    graph = gpu.capture([&] { group.exchange(gpu, x, 0, y, 0); });
  }
  gpu.trim();
  if (!on_gpu()) CHECK_EQ(rig.simulator().calls("ncclCommDestroy"), 0);
  graph->launch(gpu);
  graph.reset();
  gpu.trim();
  CHECK(y.download(gpu) == Floats{1, 2});
  if (!on_gpu()) CHECK_EQ(rig.simulator().calls("ncclCommDestroy"), 1);
}

TEST_CASE("a rank that never makes its call is a timeout, after which the GPU works" * simulator_only()) {
  on_each_rank(2, 1500ms, [](const Gpu& gpu, const Communicator& group) {
    if (group.rank() == 1) return;
    const auto x = DeviceTensor<float>::zeros(gpu, {4});
    group.all_reduce(Stream::create(gpu), x, x);
    CHECK_REFUSED(group.synchronize(gpu), timeout, "1500 ms", "aborted", "make the same calls");
    CHECK_REFUSED(group.broadcast(gpu, x, 0), timeout, "Communicator::synchronize");
    x.fill(gpu, 1);
    CHECK(x.download(gpu) == Floats(4, 1));
  });
}

TEST_CASE("a failure of NCCL is named, and sticks" * simulator_only()) {
  const Rig rig;
  const Gpu gpu = open_for_nccl(rig);
  const auto group = Communicator::join(gpu, CommunicatorId::create(gpu), 0, 1);
  const auto x = DeviceTensor<float>::zeros(gpu, {4});
  rig.simulator().fail("ncclAllReduce", 6);
  CHECK_REFUSED(group.all_reduce(gpu, x, x), library, "ncclAllReduce failed with ncclRemoteError",
                "NCCL_DEBUG");
  CHECK_REFUSED(group.synchronize(gpu), library, "ncclRemoteError");
}

TEST_CASE("misuse of a communicator is refused, and leaves it usable") {
  const Rig rig;
  const Gpu gpu = open_for_nccl(rig);
  const auto id = CommunicatorId::create(gpu);
  CHECK_REFUSED(Communicator::join(gpu, id, 2, 2), invalid_argument, "a group of 2 has no rank 2");
  CHECK_REFUSED(Communicator::join(gpu, {}, 0, 1), invalid_argument, "blank");
  CHECK_REFUSED(Communicator::join(gpu, id, 0, 1, 0ms), invalid_argument, "not positive");
  CHECK_REFUSED(gpu.capture([&] { Communicator::join(gpu, id, 0, 1); }), capture, "joining");

  const auto group = Communicator::join(gpu, id, 0, 1);
  const auto x = DeviceTensor<float>::zeros(gpu, {8});
  const auto front = x.slice(0, 0, 4);
  CHECK_REFUSED(group.all_gather(gpu, front, x), invalid_argument, "f32[4] and f32[8]");
  CHECK_REFUSED(group.all_reduce(gpu, x, x.reinterpret<int>()), invalid_argument, "of one type");
  CHECK_REFUSED(group.all_reduce(gpu, front, x.slice(0, 2, 6)), invalid_argument, "overlap");
  CHECK_REFUSED(group.all_reduce(gpu, x, x.any().read_only()), invalid_argument, "read-only");
  CHECK_REFUSED(group.all_reduce(gpu, x.reinterpret<short>(), x.reinterpret<short>()), unsupported,
                "cannot reduce i16");
  CHECK_REFUSED(group.broadcast(gpu, x.slice(0, 0, 8, 2), 0), invalid_argument, "contiguous");
  CHECK_REFUSED(group.broadcast(gpu, x, 1), invalid_argument, "no rank 1");
  CHECK_REFUSED(group.send(gpu, x, 0), invalid_argument, "would wait for itself");
  CHECK_REFUSED(group.exchange(gpu, x, 0, x, 0), invalid_argument, "overlap");
  CHECK_REFUSED(gpu.capture([&] { group.synchronize(gpu); }), capture, "after the replay");
  check_collectives(gpu, group);
}

TEST_CASE("a rank that never joins is a timeout") {
  const Rig rig;
  const Gpu gpu = open_for_nccl(rig);
  CHECK_REFUSED(Communicator::join(gpu, CommunicatorId::create(gpu), 0, 2, 100ms), timeout,
                "ncclCommInitRankConfig", "100 ms");
  CHECK(DeviceTensor<float>::zeros(gpu, {1}).download(gpu) == Floats{0});
}

}  // namespace
}  // namespace barecuda::test
