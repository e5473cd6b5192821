#include "sim/ptx/order.hpp"

#include <algorithm>

namespace barecuda::sim::ptx {

void Order::reset(u32 warps) {
  warps_ = warps;
  now_ = 1;
  known_.assign(std::size_t{warps} * warps, 1);  // Time 0 means "never", which precedes everything.
  met_.clear();
}

void Order::release(u32 warp, Clock& clock) {
  clock.resize(warps_);
  for (u32 other = 0; other < warps_; ++other)
    clock[other] = std::max(clock[other], known_[warp * warps_ + other]);
  clock[warp] = ++now_;
}

void Order::acquire(u32 warp, const Clock& clock) noexcept {
  for (u32 other = 0; other < clock.size(); ++other)
    known_[warp * warps_ + other] = std::max(known_[warp * warps_ + other], clock[other]);
}

void Order::synchronise_lanes(u32 warp, Mask lanes) {
  ++now_;
  if (lanes == all_lanes) {
    known_[warp * warps_ + warp] = now_;
    return;
  }
  met_.resize(std::size_t{warps_} * warp_size * warp_size);
  const auto row_of = [&](u32 lane) { return &met_[std::size_t{warp * warp_size + lane} * warp_size]; };
  Lanes together{};
  for_each_lane(lanes, [&](u32 lane) {
    for (u32 other = 0; other < warp_size; ++other)
      together[other] = has_lane(lanes, other) ? now_ : std::max(together[other], row_of(lane)[other]);
  });
  for_each_lane(lanes, [&](u32 lane) { std::ranges::copy(together, row_of(lane)); });
}

}  // namespace barecuda::sim::ptx
