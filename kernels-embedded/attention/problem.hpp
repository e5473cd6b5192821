// The argument of the attention kernels, and how it divides the work. The host and the simulator share it.
//
// A tile's rows are queries. Several heads that read the same keys may be packed into the rows, head by head
// within each token, so that one pass over the keys serves them all. Such heads are a group.
#pragma once

#include <barecuda/device/divisor.hpp>

#include <cstdint>

namespace barecuda::attention {

using device::Division;
using device::Divisor;
using std::int64_t;

/// Counts of rows and keys stay below this, so that a position plus or minus it fits an int.
inline constexpr int unlimited = 1 << 30;

BARECUDA_HOST_DEVICE constexpr int lesser(int a, int b) { return a < b ? a : b; }
BARECUDA_HOST_DEVICE constexpr int greater(int a, int b) { return a < b ? b : a; }

/// Strides count elements.
struct Strides {
  int64_t batch = 0;
  int64_t head = 0;
  int64_t token = 0;

  [[nodiscard]] BARECUDA_HOST_DEVICE int64_t offset(int at_batch, int at_head, int at_token) const {
    return at_batch * batch + at_head * head + at_token * token;
  }
};

/// Its rows are contiguous, and start on multiples of 16 bytes. Tokens lie less than 2 GiB apart.
struct Operand {
  void* data = nullptr;
  Strides strides{};
};

/// It is contiguous along the keys.
struct Bias {
  const void* data = nullptr;
  Strides strides{};
  bool is_f32 = false;  ///< Else it has the operands' type.
};

/// An integer on the device for each index of the batch.
struct Lengths {
  const void* data = nullptr;
  int64_t stride = 0;
  bool wide = false;  ///< 64 bits, and not 32.
  bool is_signed = true;
};

/// The state of one row's softmax: each weight is 2^(score - shift), and `sum` is their sum.
struct alignas(8) Normalizer {
  float shift;
  float sum;
};

/// Where the splits of the keys leave their results, for `combine`.
struct Partials {
  float* outputs = nullptr;           ///< [batch, heads, queries, splits, depth], not yet divided by the sum.
  Normalizer* normalizers = nullptr;  ///< [batch, heads, queries, splits].
};

/// One tile of rows, against one split of their keys.
struct Work {
  int batch = 0;
  int first_head = 0;
  int kv_head = 0;
  int first_row = 0;
  int split = 0;
};

struct Query {
  int head = 0;
  int token = 0;
};

/// The tiles of keys that a `Work` reads. They are walked downwards, and the first ends at the length or
/// before it. So no key past the length is ever loaded, and only the last tile can stick out, below key 0.
struct KeyWalk {
  int tiles = 0;
  int first_key = 0;       ///< Of the first tile.
  int first_position = 0;  ///< Of query 0 among the keys.
  int open_begin = 0;      ///< Every row sees these keys, so tiles within them need no mask.
  int open_end = 0;
};

/// The order of the work. A section is as many groups as L2 holds the keys of. Within one, the later rows
/// come first, as a causal mask gives them the most to do; every other section runs backwards, so that
/// neighbours always cost about the same.
struct Schedule {
  int items = 0;
  int tile_rows = 0;
  int row_tiles = 0;
  int sections = 0;
  Divisor splits{};
  Divisor section_tiles{};
  Divisor section_groups{};
  Divisor batch_groups{};
  Divisor kv_head_groups{};
};

struct Problem {
  Operand q{};
  Operand k{};
  Operand v{};
  Operand out{};
  Bias bias{};
  Partials partials{};
  Lengths lengths{};
  int heads = 0;
  int queries = 0;
  int keys = 0;
  int depth = 0;
  int rows = 0;  ///< Of a group.
  Divisor group_heads{};
  int behind = unlimited;  ///< A query sees this many keys before its position,
  int ahead = unlimited;   ///< and this many after it.
  float scale = 1;
  float softcap = 0;
  bool plain =
      true;  ///< There is no bias and no cap, and the scale is positive: it can wait for the exponential.
  int early_keys = 0;  ///< A block with few rows may prefetch this many while the kernel before it finishes.
  Schedule schedule{};

  [[nodiscard]] BARECUDA_HOST_DEVICE Work work(int index) const {
    const Schedule& s = schedule;
    const Division tile = s.splits.divide(index);
    const Division section = s.section_tiles.divide(tile.quotient);
    const Division rank = s.section_groups.divide(section.remainder);
    const Division group = s.batch_groups.divide(section.quotient * s.section_groups.value + rank.remainder);
    const bool later_first = ((s.sections - section.quotient) & 1) != 0;
    return {.batch = group.quotient,
            .first_head = group.remainder * group_heads.value,
            .kv_head = s.kv_head_groups.divide(group.remainder).quotient,
            .first_row = (later_first ? s.row_tiles - 1 - rank.quotient : rank.quotient) * s.tile_rows,
            .split = tile.remainder};
  }

  /// Rows past the last repeat it.
  [[nodiscard]] BARECUDA_HOST_DEVICE Query query(const Work& work, int row) const {
    const Division place = group_heads.divide(lesser(row, rows - 1));
    return {work.first_head + place.remainder, place.quotient};
  }

  /// It reads device memory.
  [[nodiscard]] BARECUDA_HOST_DEVICE int length(const Work& work) const {
    if (lengths.data == nullptr) return keys;
    const int64_t at = work.batch * lengths.stride;
    const int64_t value = lengths.wide ? static_cast<const int64_t*>(lengths.data)[at]
                                       : static_cast<const int*>(lengths.data)[at];
    if (value < 0) return lengths.is_signed ? 0 : keys;
    return value < keys ? static_cast<int>(value) : keys;
  }

  [[nodiscard]] BARECUDA_HOST_DEVICE KeyWalk walk(const Work& work, int length, int tile_keys) const {
    const int origin = length - queries;
    const int first = origin + query(work, work.first_row).token;
    const int last = origin + query(work, work.first_row + schedule.tile_rows - 1).token;
    const int begin = greater(0, first - behind);
    const int end = greater(begin, lesser(length, last + ahead + 1));
    const int tiles = (end - begin + tile_keys - 1) / tile_keys;
    const int share = schedule.splits.divide(tiles + schedule.splits.value - 1).quotient;
    const int skipped = lesser(tiles, work.split * share);
    return {.tiles = lesser(share, tiles - skipped),
            .first_key = lesser(length, begin + tiles * tile_keys) - (skipped + 1) * tile_keys,
            .first_position = origin,
            .open_begin = greater(0, last - behind),
            .open_end = first + ahead + 1};
  }

  /// The index of a query's result among the `partials`.
  [[nodiscard]] BARECUDA_HOST_DEVICE int64_t partial(const Work& work, Query at) const {
    return ((int64_t{work.batch} * heads + at.head) * queries + at.token) * schedule.splits.value +
           work.split;
  }
};

/// The argument of `combine`. A run of 2^`lane_bits` lanes shares the splits of four columns of one row.
struct Combination {
  Operand out{};
  Partials partials{};
  int quads = 0;
  int splits = 0;
  int lane_bits = 0;
  Divisor row_quads{};
  Divisor queries{};
  Divisor heads{};
};

inline constexpr int combine_threads = 128;
inline constexpr int combine_lane_splits = 4;  ///< The most splits that one lane takes.
inline constexpr int max_splits = 32 * combine_lane_splits;

}  // namespace barecuda::attention
