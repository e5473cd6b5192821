// The formats as their sources define them, with no knowledge of the layout on the device.
#pragma once

#include <barecuda/ops/quantized.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "trials/trial.hpp"

namespace barecuda::trials {

inline constexpr std::array block_formats{BlockFormat::q8_0, BlockFormat::q4_0, BlockFormat::q4_1,
                                          BlockFormat::q5_0, BlockFormat::q5_1, BlockFormat::q4_k,
                                          BlockFormat::q5_k, BlockFormat::q6_k};

/// Seeded blocks with any codes and group scales. Their weights are at most about `size`.
std::vector<std::uint8_t> random_blocks(BlockFormat format, std::size_t weights, std::uint32_t seed,
                                        float size);

/// The FP32 values of blocks.
Numbers decoded(BlockFormat format, std::span<const std::uint8_t> blocks);

/// Weights on the device, with the values that they must hold.
struct KnownWeights {
  QuantizedWeights device;
  Numbers values;
};

/// Of any format that suits k, or joined from several.
KnownWeights any_weights(Trial& t, std::int64_t n, std::int64_t k);

/// `x weights^T`, and for each of its elements the root of the sum of its terms' squares.
struct Products {
  Numbers sums, spreads;
};
Products products_of(const Numbers& x, const Numbers& weights, std::int64_t m, std::int64_t n);

}  // namespace barecuda::trials
