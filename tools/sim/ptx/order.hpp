#pragma once

#include "sim/ptx/program.hpp"

namespace barecuda::sim::ptx {

/// For each warp of a cluster, a time: that warp's accesses before it are known to have happened.
using Clock = std::vector<u32>;

/// Which accesses happen before which, as vector clocks. Time advances at every synchronisation.
class Order {
 public:
  void reset(u32 warps);

  [[nodiscard]] u32 now() const noexcept { return now_; }

  /// Whether what `earlier` did at `time` happens before what `thread` does now. Threads are numbered within
  /// the cluster.
  [[nodiscard]] bool precedes(u32 earlier, u32 time, u32 thread) const noexcept {
    const u32 warp = thread / warp_size;
    if (time < known_[warp * warps_ + earlier / warp_size]) return true;
    if (earlier == thread) return time <= now_;
    return earlier / warp_size == warp && !met_.empty() &&
           time < met_[thread * warp_size + earlier % warp_size];
  }

  /// The warp's own clock, which settles most questions without `precedes`.
  [[nodiscard]] const u32* clock_of(u32 warp) const noexcept { return &known_[std::size_t{warp} * warps_]; }

  /// Adds all that the warp has done or knows of to `clock`.
  void release(u32 warp, Clock& clock);
  /// Orders all that `clock` holds before what the warp does next.
  void acquire(u32 warp, const Clock& clock) noexcept;
  /// Orders the earlier accesses of these lanes before their later ones.
  void synchronise_lanes(u32 warp, Mask lanes);

 private:
  u32 warps_ = 0;
  u32 now_ = 1;
  std::vector<u32> known_;  ///< One clock for each warp.
  std::vector<u32> met_;    ///< When each pair of lanes last met without the rest of their warp, if any did.
};

}  // namespace barecuda::sim::ptx
