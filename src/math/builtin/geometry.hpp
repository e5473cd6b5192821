// What a configuration means for one product: its tiles, its CTAs and their shared memory.
#pragma once

#include <optional>

#include "math/builtin/product.hpp"

namespace barecuda::builtin {

struct Geometry {
  gemm::Schedule schedule{};
  gemm::Pipeline pipeline{};  ///< Of a Hopper kernel.
  int64_t ctas = 0;
  int threads = 0;
  int cluster = 1;
  int shared_bytes = 0;
  int residents = 1;          ///< The CTAs that an SM holds, which may be more than were asked for.
  int64_t partial_bytes = 0;  ///< Workspace for the slots of the shared tiles.
};

/// Tiles of `rows` by `columns` over the whole product, walked in bands of `band` rows of tiles. None is
/// shared.
[[nodiscard]] gemm::Schedule schedule_tiles(const Product& product, int rows, int columns, int band);

/// A cluster's tiles count as one.
[[nodiscard]] int64_t count_tiles(const Product& product, const Config& config);
[[nodiscard]] int64_t k_blocks_of(const Product& product, Family family);

/// Lays out a configuration for a product that is already staged. Gives nothing if the kernel cannot run it.
[[nodiscard]] std::optional<Geometry> lay_out(const Product& product, const Config& config,
                                              const Hardware& hardware);

}  // namespace barecuda::builtin
