#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

inline constexpr int top_k_threads = 1024;
inline constexpr int top_k_per_thread = 8;
inline constexpr int top_k_limit = 1024;

/// One round of a tournament, in which each chunk of a row sends on its best `k`.
struct TopKArguments {
  RowTiling tiling{};
  uint32_t k = 0;
  const uint64_t* entrants = nullptr;  ///< The ranks that the round before left. The first reads `x`.
  uint64_t* winners = nullptr;         ///< Null in the last round, which writes the outputs.
  Rows x{};
  Rows values{};
  Rows indices{};
};

}  // namespace barecuda::frame
