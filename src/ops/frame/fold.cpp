#include "ops/frame/fold.hpp"

#include <algorithm>
#include <bit>

namespace barecuda::frame {

Fold plan_fold(Size size, const Rows& x, int sm_count) {
  constexpr std::int64_t blocks_per_sm = 4;
  constexpr std::int64_t cheap_batches = 4;  // A thread reads this many sooner than a second launch starts.
  constexpr std::int64_t coalesced_rows = 64;

  const bool across = size.rows > 1 && x.stride < x.step;
  const std::int64_t most_lanes =
      across ? fold_threads / std::min(power_of_two_above(size.rows), coalesced_rows) : fold_threads;
  const std::int64_t lanes = std::min(power_of_two_above(ceil_div(size.columns, singles_in_map)), most_lanes);
  const std::int64_t slots = fold_threads / lanes;

  const std::int64_t batch = lanes * singles_in_map;
  const std::int64_t batches = std::max<std::int64_t>(ceil_div(size.columns, batch), 1);
  const std::int64_t room = blocks_per_sm * sm_count / ceil_div(size.rows, slots);
  const std::int64_t chunk_batches =
      batches <= cheap_batches || room <= 1 ? batches : ceil_div(batches, room);

  const auto narrow = [](std::int64_t count) { return static_cast<std::uint32_t>(count); };
  return {.x = x,
          .rows = narrow(size.rows),
          .columns = narrow(size.columns),
          .chunk_columns = narrow(chunk_batches * batch),
          .chunks = divisor_of(ceil_div(batches, chunk_batches)),
          .lanes = narrow(lanes),
          .slots = narrow(slots),
          .lane_shift = across ? std::countr_zero(narrow(slots)) : 0,
          .slot_shift = across ? 0 : std::countr_zero(narrow(lanes))};
}

Launch launch_of(const Fold& fold) {
  return {.grid = ceil_div(fold.rows, fold.slots) * fold.chunks.value, .block = fold_threads};
}

}  // namespace barecuda::frame
