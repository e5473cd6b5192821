// What a choice means for one product: its tiles, its blocks and their shared memory.
#pragma once

#include <optional>

#include "math/builtin/product.hpp"

namespace barecuda::builtin {

struct Geometry {
  gemm::Schedule schedule{};
  gemm::Pipeline pipeline{};  ///< Of a Hopper kernel.
  int64_t blocks = 0;
  int threads = 0;
  int cluster = 1;
  int shared_bytes = 0;
  int64_t partial_bytes = 0;  ///< Workspace for the sums of a split, where there are no clusters.
};

/// Tiles of `rows` by `columns` over the whole product, walked in bands of `band` rows of tiles.
[[nodiscard]] gemm::Schedule schedule_tiles(const Product& product, int rows, int columns, int band);

/// Lays out a choice for a product that is already staged. Gives nothing if the kernel cannot run it.
[[nodiscard]] std::optional<Geometry> lay_out(const Product& product, const Choice& choice,
                                              const Target& target);

}  // namespace barecuda::builtin
