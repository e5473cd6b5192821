// What the `sm90a` tier's model of a kernel misses, such as how tiles fall on groups of SMs and meet in the
// L2. Small decision trees learn it from the model's errors. They only compare and add, so plans are the same
// on every host, and a product unlike any that was timed gets a bounded correction.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "math/builtin/geometry.hpp"
#include "math/builtin/staging.hpp"

namespace barecuda::builtin {

/// What the trees may ask about a launch. They refer to a feature by its index, so a change needs a refit.
using Features = std::array<float, 41>;

[[nodiscard]] Features features_of(const Staged& staged, const Config& config, const Geometry& geometry,
                                   const Hardware& hardware);

/// It asks all of its questions, and the answers are the bits of a leaf's index.
struct Tree {
  static constexpr std::size_t depth = 4;
  static constexpr double leaf_unit = 1.0 / 2048;

  struct Question {
    std::uint8_t feature;
    float threshold;
  };

  std::array<Question, depth> questions;
  std::array<std::int16_t, 1U << depth> leaves;  ///< Each adds to the logarithm of the time.

  [[nodiscard]] std::size_t leaf_of(const Features& features) const {
    std::size_t leaf = 0;
    for (const auto& [feature, threshold] : questions)
      leaf = 2 * leaf + (features[feature] > threshold ? 1 : 0);
    return leaf;
  }
};

/// Fitted to an H100 by tools/dev/rule.
[[nodiscard]] std::span<const Tree> fitted_trees();

/// What to multiply the model's estimate by. It lies between 0.6 and 1.7.
[[nodiscard]] double correction(const Features& features, std::span<const Tree> trees = fitted_trees());

}  // namespace barecuda::builtin
