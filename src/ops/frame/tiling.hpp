// The rules that deal rows out to threads, and choose among the kinds of access in access.cuh.
#pragma once

#include <barecuda/launch.hpp>

#include <initializer_list>
#include <string_view>

#include "ops/frame/axes.hpp"

namespace barecuda::frame {

inline constexpr std::int64_t warp_threads = 32;

struct Size {
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  /// The size of `axes.rows()`. It refuses more rows or columns than a kernel counts.
  static Size of(const Call& call, const Axes& axes);
};

/// A kernel's variant and geometry, with the argument that tells each thread its place.
struct Tiled {
  RowTiling tiling{};
  Launch launch{};
  std::string_view variant{};
};

using RowOperands = std::initializer_list<const Rows*>;

/// Whether every operand can be accessed as aligned packets.
bool takes_packets(std::int64_t columns, RowOperands operands);

/// Each row is `shares` threads' worth of work, and is cut into chunks of `threads`.
Tiled tiled_as(Size size, std::int64_t shares, std::int64_t threads, std::int64_t rows_per_block);

/// For a kernel that reduces nothing, and whose threads take `per_thread` columns each.
Tiled tile_rows(Size size, int per_thread);

/// For the entries of `BARECUDA_MAP_ENTRIES`.
Tiled tile_map(Size size, RowOperands operands);

/// For the entries of `BARECUDA_REDUCTION_ENTRIES`. A row that `max_threads` cannot hold is cut into chunks.
Tiled tile_reduction(Size size, RowOperands operands, int max_threads, int sm_count);

/// Launches such an entry once, or twice for rows of several chunks. A chunk's partial result is
/// `partial_floats` long.
template <class Arguments>
void launch_reduction(Call& call, const detail::EmbeddedArea& area, std::string_view name, const Tiled& tiled,
                      int partial_floats, Arguments& arguments) {
  const Entry entry{area, name, tiled.variant};
  arguments.tiling = tiled.tiling;
  if (tiled.tiling.chunks.value > 1) {
    arguments.partials = call.scratch(DType::f32, {tiled.launch.grid.x, partial_floats}).data();
    arguments.pass = Pass::partial;
    call.launch(entry, tiled.launch, arguments);
    arguments.pass = Pass::finish;
  }
  call.launch(entry, tiled.launch, arguments);
}

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t step) { return (value + step - 1) / step; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) {
  return ceil_div(value, step) * step;
}
/// The least power of two that is at least `value`.
std::int64_t power_of_two_above(std::int64_t value) noexcept;

}  // namespace barecuda::frame
