#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// A column is one pair. The host's strides say whether its two elements are neighbours or half a row apart.
struct RopeArguments {
  RowTiling tiling{};
  float scale = 1;
  int64_t x_partner = 0;  ///< Bytes from the first element of a pair to the second.
  int64_t out_partner = 0;
  Rows positions{};
  Rows frequencies{};
  Rows x{};
  Rows out{};
};

/// Columns that `rope_append` turns or copies, from rows of [batch, heads, tokens].
struct AppendedPart {
  RowTiling tiling{};
  uint32_t blocks = 0;
  bool turns = false;
  Divisor sequence_rows{};  ///< Heads times tokens.
  int64_t x_partner = 0;
  int64_t out_partner = 0;
  int64_t place_stride = 0;  ///< Between the tokens of a cache. It is 0 for the queries.
  int64_t places = 0;        ///< Of a cache.
  bool cached = false;
  Rows x{};
  Rows out{};  ///< For a cache, every token's row is the one at place 0.
};

/// The queries, the keys, the values, and the columns of the keys that do not turn.
inline constexpr int appended_parts = 4;

/// `blockIdx.y` chooses a part.
struct RopeAppendArguments {
  float scale = 1;
  Divisor tokens{};
  RowInteger starts{};
  Rows frequencies{};
  AppendedPart parts[appended_parts]{};  // NOLINT(modernize-avoid-c-arrays): it is read on the device
};

}  // namespace barecuda::frame
