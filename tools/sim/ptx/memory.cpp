#include "sim/ptx/memory.hpp"

#include <charconv>

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"

namespace barecuda::sim::ptx {
namespace {

using detail::cat;

std::string hexadecimal(u64 value) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
}

bool holds(const Region& region, u64 address, u32 bytes) noexcept {
  return address - region.start < region.bytes && bytes <= region.bytes - (address - region.start);
}

/// Translates the addresses of one instruction, which mostly lie in one allocation.
class Locator {
 public:
  Locator(Warp& warp, u32 bytes, u32 alignment, Intent intent) noexcept
      : warp_(warp), cluster_(*warp.cluster), bytes_(bytes), alignment_(alignment), intent_(intent) {}

  BARECUDA_ALWAYS_INLINE std::byte* operator()(u32 lane, Space space, u64 address) {
    if ((address & (alignment_ - 1)) != 0) refuse_misaligned(lane, space, address);
    const auto offset = static_cast<u32>(address);
    switch (space) {
      case Space::shared: return in_shared(lane, offset);
      case Space::local: {
        const u32 stack = cluster_.program.stack_bytes;
        return within(lane, "local memory", offset, stack, warp_.local.data() + std::size_t{lane} * stack);
      }
      case Space::parameter: {
        if (intent_ == Intent::write) refuse(lane, "to the kernel's parameters, which are constant");
        auto& parameters = const_cast<std::vector<std::byte>&>(cluster_.grid.parameters);
        return within(lane, "the parameters", offset, parameters.size(), parameters.data());
      }
      default:
        if (!holds(region_, address, bytes_)) find_region(lane, address);
        return reinterpret_cast<std::byte*>(address);
    }
  }

 private:
  [[noreturn]] void refuse(u32 lane, std::string_view where) const {
    throw Fault{lane, cat(intent_ == Intent::read ? "it reads " : "it writes ", bytes_,
                          bytes_ == 1 ? " byte " : " bytes ", where)};
  }
  [[noreturn]] void refuse_misaligned(u32 lane, Space space, u64 address) const {
    refuse(lane, cat("at the misaligned address ",
                     hexadecimal(window_of(space) == 0 ? address : static_cast<u32>(address))));
  }
  [[noreturn]] void refuse_bounds(u32 lane, std::string_view space, s64 offset, u64 size) const {
    refuse(lane, cat("out of bounds, at offset ", offset, " of ", space, " (", size, " bytes)"));
  }

  std::byte* within(u32 lane, std::string_view space, u32 offset, u64 size, std::byte* start) const {
    if (u64{offset} + bytes_ > size) refuse_bounds(lane, space, static_cast<s32>(offset), size);
    return start + offset;
  }

  [[nodiscard]] BARECUDA_ALWAYS_INLINE std::byte* in_shared(u32 lane, u32 address) const {
    u32 rank = warp_.block->rank;
    if (const u32 mapped = address >> shared_rank_shift; mapped != 0 && mapped <= cluster_.blocks.size()) {
      rank = mapped - 1;
      address -= mapped << shared_rank_shift;
    }
    return within(lane, "shared memory", address - first_shared_address, cluster_.shared_bytes,
                  cluster_.shared.data() + std::size_t{rank} * cluster_.shared_stride);
  }

  BARECUDA_NOINLINE void find_region(u32 lane, u64 address) {
    for (const Region& recent : cluster_.recent_regions) {
      if (holds(recent, address, bytes_)) return enter(lane, recent);
    }
    const GridState& grid = cluster_.grid;
    const Region workspace{reinterpret_cast<u64>(grid.workspace.data()), sizeof grid.workspace};
    const Region found = holds(workspace, address, bytes_) ? workspace : grid.launch.find_region(address);
    if (found.bytes == 0)
      refuse(lane, cat("out of bounds, at ", hexadecimal(address), ", where no memory is allocated"));
    if (!holds(found, address, bytes_))
      refuse_bounds(lane, "an allocation", static_cast<s64>(address - found.start), found.bytes);
    cluster_.recent_regions[cluster_.oldest_region++ % cluster_.recent_regions.size()] = found;
    enter(lane, found);
  }

  void enter(u32 lane, const Region& region) {
    if (region.read_only && intent_ == Intent::write) refuse(lane, "through a const pointer");
    region_ = region;
  }

  Warp& warp_;
  Cluster& cluster_;
  const u32 bytes_;
  const u32 alignment_;
  const Intent intent_;
  Region region_;
};

template <Space declared>
void locate_in(Warp& warp, const Address& address, Mask lanes, Locator locator, Located& located) {
  const std::byte* shared = warp.cluster->shared.data();
  Mask in_shared = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const u32 lane = first_lane(lanes);
    const u64 at = warp.wide(address.base, lane) + address.offset;
    const Space space = declared == Space::generic ? space_of(at) : declared;
    located.at[lane] = locator(lane, space, at);
    if (space != Space::shared) continue;
    in_shared |= 1U << lane;
    located.shared_offset[lane] = static_cast<u32>(located.at[lane] - shared);
  }
  located.shared = in_shared;
}

/// The usual case, in which every lane has a good address in its own block's shared memory, without branches.
bool locate_in_own_shared(Warp& warp, const Address& address, Mask lanes, u32 bytes, Located& located) {
  Cluster& cluster = *warp.cluster;
  if (bytes > cluster.shared_bytes) return false;
  const Lanes base = warp[address.base.low];
  const u32 shift = static_cast<u32>(address.offset) - first_shared_address;
  const u32 last = cluster.shared_bytes - bytes;
  const u32 start = warp.block->rank * cluster.shared_stride;
  Mask bad = 0;
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const u32 offset = base[lane] + shift;
    const u32 wrong = (offset & (bytes - 1)) | u32{offset > last};
    bad |= lane_bits[lane] & (0U - u32{wrong != 0});
    located.shared_offset[lane] = start + (wrong != 0 ? 0 : offset);
  }
  std::byte* shared = cluster.shared.data();
  for (u32 lane = 0; lane < warp_size; ++lane) located.at[lane] = shared + located.shared_offset[lane];
  located.shared = lanes;
  return (bad & lanes) == 0;
}

}  // namespace

void locate(Warp& warp, const Address& address, Mask lanes, u32 bytes, Intent intent, Located& located) {
  if (address.space == Space::shared && locate_in_own_shared(warp, address, lanes, bytes, located)) return;
  const Locator locator(warp, bytes, bytes, intent);
  switch (address.space) {
    case Space::generic: return locate_in<Space::generic>(warp, address, lanes, locator, located);
    case Space::shared: return locate_in<Space::shared>(warp, address, lanes, locator, located);
    case Space::local: return locate_in<Space::local>(warp, address, lanes, locator, located);
    case Space::parameter: return locate_in<Space::parameter>(warp, address, lanes, locator, located);
    default: return locate_in<Space::global>(warp, address, lanes, locator, located);
  }
}

std::byte* locate_one(Warp& warp, u32 lane, Space space, u64 address, u32 bytes, u32 alignment,
                      Intent intent) {
  return Locator(warp, bytes, alignment, intent)(lane, space == Space::generic ? space_of(address) : space,
                                                 address);
}

}  // namespace barecuda::sim::ptx
