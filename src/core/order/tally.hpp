#pragma once

#include <array>

#include "core/order/work.hpp"

namespace barecuda::detail {

/// Counts work by its kind.
class Tally {
 public:
  void add(const Work& work) noexcept { add(work, 1); }
  /// The counts are unsigned, so adding -1 times wraps them back.
  void remove(const Work& work) noexcept { add(work, ~std::uint64_t{0}); }
  [[nodiscard]] const Traffic& operator[](Work::Kind kind) const noexcept {
    return totals_[static_cast<std::size_t>(kind)];
  }
  /// All but the live and peak bytes, the waits and the JIT compiles, which are not about submissions.
  [[nodiscard]] Counters counters() const noexcept;

 private:
  void add(const Work& work, std::uint64_t times) noexcept {
    Traffic& total = totals_[static_cast<std::size_t>(work.kind)];
    total.count += work.continuation ? 0 : times;
    total.bytes += times * work.bytes;
    if (work.recorded != nullptr) add_recorded(*work.recorded, times);
  }
  void add_recorded(const Tally& recorded, std::uint64_t times) noexcept;

  std::array<Traffic, static_cast<std::size_t>(Work::Kind::ordering) + 1> totals_{};
};

}  // namespace barecuda::detail
