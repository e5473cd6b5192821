#pragma once

#include <cmath>
#include <vector>

namespace chat {

struct Config {
  int layers = 0;
  int width = 0;
  int inner_width = 0;
  int heads = 0;
  int kv_heads = 0;
  int depth = 0;  ///< Of a head.
  int vocabulary = 0;
  int context = 0;  ///< The most tokens that it was trained on.
  float epsilon = 1e-5F;
  std::vector<float> frequencies{};  ///< In radians a position, for each pair that turns.
  bool interleaved = false;          ///< Whether a pair is two neighbours.
};

/// The unscaled frequencies of `depth / 2` pairs.
inline std::vector<float> rope_frequencies(int depth, double base) {
  std::vector<float> frequencies(static_cast<std::size_t>(depth / 2));
  for (int pair = 0; float& frequency : frequencies)
    frequency = static_cast<float>(std::pow(base, -2.0 * pair++ / depth));
  return frequencies;
}

}  // namespace chat
