// A product whose copies would outgrow the workspace runs as several smaller ones, one after another.
#pragma once

#include <vector>

#include "math/builtin/staging.hpp"

namespace barecuda::builtin {

/// From the whole product's first elements to a piece's.
struct Offsets {
  int64_t input = 0;
  int64_t weights = 0;
  int64_t out = 0;  ///< And C.
  int64_t bias = 0;
};

struct Piece {
  Staged staged{};
  Offsets offsets{};
};

inline constexpr int64_t max_copy_bytes = int64_t{108} << 20U;

/// Halves the product until neither operand's copy is larger than `most` bytes. The first piece is the
/// largest. Gives nothing if the staging does not apply.
[[nodiscard]] std::vector<Piece> cut_into_pieces(const Product& product, Staging staging,
                                                 int64_t most = max_copy_bytes);

}  // namespace barecuda::builtin
