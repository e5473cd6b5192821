#include "core/order/tally.hpp"

namespace barecuda::detail {

void Tally::add_recorded(const Tally& recorded, std::uint64_t times) noexcept {
  for (std::size_t kind = 0; kind < totals_.size(); ++kind) {
    totals_[kind].count += times * recorded.totals_[kind].count;
    totals_[kind].bytes += times * recorded.totals_[kind].bytes;
  }
}

Counters Tally::counters() const noexcept {
  using enum Work::Kind;
  const Tally& self = *this;
  return {.launches = self[launch].count,
          .library_calls = self[library_call].count,
          .replays = self[replay].count,
          .uploads = self[upload],
          .downloads = self[download],
          .device_copies = self[device_copy],
          .fills = self[fill],
          .allocations = self[allocation]};
}

}  // namespace barecuda::detail
