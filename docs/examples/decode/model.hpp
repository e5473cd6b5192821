#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

inline constexpr int width = 64;
inline constexpr int hidden = 128;
inline constexpr int vocabulary = 96;
inline constexpr int longest = 128;

/// A two-layer decoder with seeded random weights, and what it generates when run on the CPU in FP64.
struct Model {
  using Matrix = std::vector<float>;
  struct Layer {
    Matrix qkv, mix, up, down;
  };

  explicit Model(unsigned seed) {
    std::mt19937 random(seed);
    const auto draw = [&](std::size_t rows, std::size_t columns) {
      Matrix matrix(rows * columns);
      std::ranges::generate(matrix,
                            [&] { return std::uniform_real_distribution<float>(-0.25F, 0.25F)(random); });
      return matrix;
    };
    table = draw(vocabulary, width);
    positions = draw(longest, width);
    head = draw(vocabulary, width);
    for (Layer& layer : layers)
      layer = {draw(std::size_t{3} * width, width), draw(width, width), draw(hidden, width),
               draw(width, hidden)};
  }

  [[nodiscard]] std::vector<int> generate_on_cpu(std::vector<int> tokens, std::size_t limit) const {
    std::array<std::vector<Vector>, 2> seen;  // Each layer's packed query, key and value at each position.
    for (std::size_t at = 0; tokens.size() < limit; ++at) {
      Vector x(width);
      for (std::size_t i = 0; i < width; ++i)
        x[i] = table[static_cast<std::size_t>(tokens[at]) * width + i] + positions[at * width + i];
      for (std::size_t i = 0; i < layers.size(); ++i) {
        seen[i].push_back(times(layers[i].qkv, normed(x)));
        x = times(layers[i].mix, attention(seen[i]), x);
        Vector inner = times(layers[i].up, normed(x));
        for (double& value : inner) value = std::max(value, 0.0);
        x = times(layers[i].down, inner, x);
      }
      const Vector logits = times(head, normed(x));
      if (at + 1 == tokens.size())
        tokens.push_back(static_cast<int>(std::ranges::max_element(logits) - logits.begin()));
    }
    return tokens;
  }

  Matrix table, positions, head;
  std::array<Layer, 2> layers;

 private:
  using Vector = std::vector<double>;

  static Vector times(const Matrix& matrix, const Vector& x, Vector sum = {}) {
    sum.resize(matrix.size() / x.size());
    for (std::size_t i = 0; i < matrix.size(); ++i) sum[i / x.size()] += matrix[i] * x[i % x.size()];
    return sum;
  }
  static Vector normed(Vector x) {
    const double rms = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / width);
    for (double& value : x) value /= rms;
    return x;
  }
  static Vector attention(const std::vector<Vector>& seen) {
    Vector out(width);
    double total = 0;
    for (const Vector& earlier : seen) {
      const auto key = earlier.begin() + width;
      const double weight =
          std::exp(std::inner_product(key, key + width, seen.back().begin(), 0.0) / std::sqrt(width));
      for (std::size_t i = 0; i < width; ++i) out[i] += weight * earlier[earlier.size() - width + i];
      total += weight;
    }
    for (double& value : out) value /= total;
    return out;
  }
};
