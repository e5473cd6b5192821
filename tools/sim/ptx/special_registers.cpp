#include "sim/ptx/cluster.hpp"
#include "sim/ptx/linker.hpp"

namespace barecuda::sim::ptx {
namespace {

const testing::Grid& shape_of(const Warp& warp) noexcept { return warp.cluster->grid.launch.grid; }

u32 workspace_half(const Warp& warp, u32 /*lane*/, u32 shift) {
  const GridState& grid = warp.cluster->grid;
  return grid.launch.cooperative ? static_cast<u32>(reinterpret_cast<u64>(grid.workspace.data()) >> shift)
                                 : 0;
}

struct SpecialRegister {
  std::string_view name;
  Preset::Source source;  ///< Its argument is the axis.
};

using W = const Warp&;
constexpr auto special_registers = std::to_array<SpecialRegister>({
    {"%tid",
     [](W w, u32 lane, u32 axis) { return coordinates(w.first_thread + lane, shape_of(w).threads)[axis]; }},
    {"%ntid", [](W w, u32, u32 axis) { return shape_of(w).threads[axis]; }},
    {"%ctaid", [](W w, u32, u32 axis) { return w.block->index[axis]; }},
    {"%nctaid", [](W w, u32, u32 axis) { return shape_of(w).blocks[axis]; }},
    {"%clusterid", [](W w, u32, u32 axis) { return w.cluster->index[axis]; }},
    {"%nclusterid", [](W w, u32, u32 axis) { return shape_of(w).blocks[axis] / shape_of(w).cluster[axis]; }},
    {"%cluster_ctaid", [](W w, u32, u32 axis) { return w.block->index[axis] % shape_of(w).cluster[axis]; }},
    {"%cluster_nctaid", [](W w, u32, u32 axis) { return shape_of(w).cluster[axis]; }},
    {"%cluster_ctarank", [](W w, u32, u32) { return w.block->rank; }},
    {"%cluster_nctarank", [](W w, u32, u32) { return static_cast<u32>(w.cluster->blocks.size()); }},
    {"%laneid", [](W, u32 lane, u32) { return lane; }},
    {"%warpid", [](W w, u32, u32) { return w.first_thread / warp_size; }},
    {"%nwarpid", [](W, u32, u32) { return 64U; }},
    {"%smid", [](W w, u32, u32) { return w.block->index[0] % w.cluster->grid.launch.sm_count; }},
    {"%nsmid", [](W w, u32, u32) { return w.cluster->grid.launch.sm_count; }},
    {"%lanemask_eq", [](W, u32 lane, u32) { return 1U << lane; }},
    {"%lanemask_lt", [](W, u32 lane, u32) { return (1U << lane) - 1; }},
    {"%lanemask_le", [](W, u32 lane, u32) { return (2U << lane) - 1; }},
    {"%lanemask_gt", [](W, u32 lane, u32) { return ~1U << lane; }},
    {"%lanemask_ge", [](W, u32 lane, u32) { return ~0U << lane; }},
    {"%dynamic_smem_size", [](W w, u32, u32) { return shape_of(w).shared_bytes; }},
    {"%total_smem_size", [](W w, u32, u32) { return w.cluster->shared_bytes; }},
});

}  // namespace

std::optional<Preset> special_register(std::string_view name) {
  // Cooperative groups find the grid's barrier through these two.
  if (name == "%envreg1") return Preset{.argument = 32, .source = workspace_half};
  if (name == "%envreg2") return Preset{.argument = 0, .source = workspace_half};
  // They also compute this address, which only tiles of several warps use. An access there is out of bounds.
  if (name.starts_with("%reserved_smem_offset_")) return Preset{};
  u32 axis = 0;
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z")) {
    axis = static_cast<u32>(name.back() - 'x');
    name.remove_suffix(2);
  }
  for (const SpecialRegister& special : special_registers) {
    if (special.name == name) return Preset{.argument = axis, .source = special.source};
  }
  return std::nullopt;
}

}  // namespace barecuda::sim::ptx
