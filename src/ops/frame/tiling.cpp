#include "ops/frame/tiling.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace barecuda::frame {
namespace {

/// The threads of a row are a power of two within a warp, or else a whole CTA.
Tiled reduction_tiling(Size size, std::int64_t per_thread, std::int64_t max_threads,
                       std::string_view variant) {
  constexpr std::int64_t least_threads = 128;
  constexpr std::int64_t wanted_chunks =
      64;  // They spread a lone row over the SMs, and are quick to combine.
  const std::int64_t shares = ceil_div(size.columns, per_thread);
  Tiled tiled;
  if (shares <= warp_threads) {
    const std::int64_t threads = power_of_two_above(shares);
    tiled = tiled_as(size, shares, threads, least_threads / threads);
  } else {
    const std::int64_t threads =
        shares <= max_threads ? shares : std::clamp(shares / wanted_chunks, least_threads, max_threads);
    tiled = tiled_as(size, shares, round_up(threads, warp_threads), 1);
  }
  tiled.variant = variant;
  return tiled;
}

}  // namespace

std::int64_t power_of_two_above(std::int64_t value) noexcept {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

Size Size::of(const Call& call, const Axes& axes) {
  const Size size{axes.count(0, axes.rank() - 1), axes[axes.rank() - 1].extent};
  call.require_at_most(size.rows, "rows");
  call.require_at_most(size.columns, "elements in a row");
  return size;
}

bool takes_packets(std::int64_t columns, RowOperands operands) {
  return columns % packet_elements == 0 && std::ranges::all_of(operands, [](const Rows* rows) {
           return rows->step == 0 ||
                  (rows->step == bytes_of(rows->type) && row_alignment(*rows) == vector_bytes);
         });
}

Tiled tiled_as(Size size, std::int64_t shares, std::int64_t threads, std::int64_t rows_per_block) {
  const std::int64_t chunks = ceil_div(shares, threads);
  return {
      .tiling = {static_cast<std::uint32_t>(size.rows), static_cast<std::uint32_t>(size.columns),
                 static_cast<std::uint32_t>(rows_per_block), divisor_of(threads), divisor_of(chunks)},
      .launch = {.grid = ceil_div(size.rows, rows_per_block) * chunks, .block = threads * rows_per_block}};
}

Tiled tile_rows(Size size, int per_thread) {
  const std::int64_t shares = ceil_div(size.columns, per_thread);
  if (shares <= map_threads) return tiled_as(size, shares, shares, std::min(map_threads / shares, size.rows));
  // Equal chunks of whole warps, so that the last is not nearly empty.
  return tiled_as(size, shares, round_up(ceil_div(shares, ceil_div(shares, map_threads)), warp_threads), 1);
}

Tiled tile_map(Size size, RowOperands operands) {
  const bool packets = takes_packets(size.columns, operands);
  Tiled tiled = tile_rows(size, packets ? packet_elements : singles_in_map);
  tiled.variant = packets ? "_packets" : "_singles";
  return tiled;
}

Tiled tile_reduction(Size size, RowOperands operands, int max_threads, int sm_count) {
  if (!takes_packets(size.columns, operands))
    return reduction_tiling(size, singles_in_reduction, max_threads, "_singles");

  // A packet a thread has the least latency, so it is best while all the threads fit on the GPU at once and
  // one launch will do. Otherwise what counts is the bytes that each thread keeps in flight.
  constexpr std::int64_t resident_threads = 1024;
  const Type type = (*operands.begin())->type;
  const bool uniform = std::ranges::all_of(operands, [&](const Rows* rows) {
    return rows->data == nullptr || (rows->type == type && rows->step != 0);
  });
  const std::int64_t per_thread = std::int64_t{vectors_per_thread} * vector_bytes / bytes_of(type);
  const std::int64_t packets = size.columns / packet_elements;
  const bool fills_gpu = size.rows * packets > resident_threads * sm_count;
  const bool saves_launch = packets > max_threads && size.columns <= per_thread * max_threads;
  if (!uniform || !(fills_gpu || saves_launch))
    return reduction_tiling(size, packet_elements, max_threads, "_packets");
  constexpr std::array<std::string_view, 3> variants{"_f32", "_f16", "_bf16"};
  return reduction_tiling(size, per_thread, max_threads, variants.at(static_cast<std::size_t>(type)));
}

}  // namespace barecuda::frame
