#include "tuner/cold_timer.hpp"

#include <barecuda/event.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>

namespace barecuda::detail {
namespace {

/// Reads twice the L2's size. A fill would be simpler, but it leaves the cache full of dirty lines, and the
/// timed work would pay for writing them back. So the copies all land on one small piece.
Graph eviction_graph(const Gpu& gpu) {
  constexpr std::size_t pieces = 16;
  const std::size_t piece_bytes = std::max<std::size_t>(2 * gpu.info().l2_bytes / pieces, 4096);
  const auto memory = DeviceTensor<std::uint8_t>::zeros(gpu, {pieces + 1, piece_bytes});
  return gpu.capture([&] {
    for (std::size_t piece = 0; piece < pieces; ++piece)
      memory.select(0, pieces).copy_from(gpu, memory.select(0, piece));
  });
}

}  // namespace

ColdTimer::ColdTimer(const Gpu& gpu) : gpu_(gpu), evict_(eviction_graph(gpu)) {}

double ColdTimer::microseconds(const Graph& graph) const {
  // The eviction also keeps the GPU busy while the rest is enqueued, so the host's delays are not timed.
  evict_.launch(gpu_);
  const Event start = Event::record(gpu_);
  graph.launch(gpu_);
  return Event::record(gpu_).since(start).count();
}

}  // namespace barecuda::detail
