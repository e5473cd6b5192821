#include "sim/ptx/cluster.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace barecuda::sim::ptx {
namespace {

std::string coordinates_text(const Index3& index) { return detail::cat('(', detail::join(index), ')'); }

}  // namespace

Cluster::Cluster(const GridState& state)
    : grid(state),
      program(state.program),
      blocks(volume(state.launch.grid.cluster)),
      shared_bytes(state.launch.grid.shared_bytes == 0
                       ? program.static_shared_bytes
                       : program.dynamic_shared_address - first_shared_address +
                             state.launch.grid.shared_bytes),
      shared_stride(round_up(shared_bytes, 16)) {
  const u32 per_block = round_up(static_cast<u32>(volume(grid.launch.grid.threads)), warp_size) / warp_size;
  warps.resize(blocks.size() * per_block);
  for (u32 i = 0; i < warps.size(); ++i) {
    Block& block = blocks[i / per_block];
    block.rank = i / per_block;
    block.warps = std::span(warps).subspan(std::size_t{block.rank} * per_block, per_block);
    warps[i].cluster = this;
    warps[i].block = &block;
    warps[i].index = i;
    warps[i].first_thread = i % per_block * warp_size;
  }
}

void Cluster::start(u64 linear) {
  const testing::Grid& shape = grid.launch.grid;
  const Index3& size = shape.cluster;
  index =
      coordinates(linear, {shape.blocks[0] / size[0], shape.blocks[1] / size[1], shape.blocks[2] / size[2]});
  for (Block& block : blocks) {
    block.index = coordinates(block.rank, size);
    for (std::size_t axis = 0; axis < 3; ++axis) block.index[axis] += index[axis] * size[axis];
    block.barriers = {};
  }
  for (Warp& warp : warps) warp.reset(program, static_cast<u32>(volume(shape.threads)) - warp.first_thread);
  shared.assign(blocks.size() * shared_stride, std::byte{garbage_byte});
  shadow.reset(shared.size());
  order.reset(static_cast<u32>(warps.size()));
  fenced.clear();
  barrier = {};
  last_barrier.clear();
  memory_barriers.clear();
}

bool Cluster::run() {
  for (;;) {
    bool ran = false;
    for (Warp& warp : warps) {
      try {
        ran = warp.run() || ran;
      } catch (const Fault& fault) {
        fail(warp, warp.pc - 1, fault);
      }
    }
    if (std::ranges::all_of(warps, [](const Warp& warp) { return warp.alive == 0; })) return true;
    if (!ran) report_deadlock();
    for (const Warp& warp : warps) {
      if (std::ranges::count(warp.paths, Wait::turn, &Path::wait) != 0) return false;
    }
  }
}

u64 Cluster::instructions() const noexcept {
  u64 total = 0;
  for (const Warp& warp : warps) total += warp.instructions;
  return total;
}

std::string Cluster::thread_name(u32 thread, std::optional<u32> seen_from) const {
  const Warp& warp = warps[thread / warp_size];
  std::string name = "thread " + coordinates_text(coordinates(warp.first_thread + thread % warp_size,
                                                              grid.launch.grid.threads));
  if (seen_from && warps[*seen_from / warp_size].block == warp.block) return name;
  return detail::cat(name, " of block ", coordinates_text(warp.block->index));
}

void Cluster::fail(const Warp& warp, u32 pc, const Fault& fault) const {
  const Origin& origin = program.origins[pc];
  throw std::runtime_error(detail::cat(thread_name(warp.index * warp_size + fault.lane), ", PTX line ",
                                       origin.line, " (", origin.mnemonic, "): ", fault.what));
}

}  // namespace barecuda::sim::ptx
