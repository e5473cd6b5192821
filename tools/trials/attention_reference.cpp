#include "trials/attention_reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace barecuda::trials {
namespace {

using Place = std::array<std::int64_t, 4>;  // Batch, head, query and key.

double bias_at(const Tensor& bias, const Place& place) {
  const Shape& shape = bias.view().shape();
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis)
    index = index * shape[axis] + place.at(place.size() - shape.rank() + axis) % shape[axis];
  return bias[index];
}

}  // namespace

Numbers attention_reference(const AttentionCase& c, const Numbers& q, const Numbers& k, const Numbers& v,
                            const Tensor* bias) {
  Numbers out(q.size());
  for (std::int64_t row = 0; row < c.batch * c.heads * c.queries; ++row) {
    const std::int64_t token = row % c.queries;
    const std::int64_t head = row / c.queries % c.heads;
    const std::int64_t batch = row / c.queries / c.heads;
    const std::int64_t length = c.lengths.at(static_cast<std::size_t>(batch));
    const std::int64_t position = length - c.queries + token;
    const std::int64_t first_key = (batch * c.kv_heads + head / (c.heads / c.kv_heads)) * c.keys;
    const double* query = q.data() + row * c.depth;

    std::vector<std::pair<double, std::int64_t>> seen;
    for (std::int64_t key = 0; key < length; ++key) {
      if ((c.causal && key > position) || (c.window != 0 && std::abs(key - position) >= c.window)) continue;
      double score = c.scale * std::transform_reduce(query, query + c.depth,
                                                     k.data() + (first_key + key) * c.depth, 0.0);
      if (c.softcap != 0) score = c.softcap * std::tanh(score / c.softcap);
      if (bias != nullptr) score += bias_at(*bias, {batch, head, token, key});
      if (!std::isinf(score)) seen.emplace_back(score, key);
    }
    if (seen.empty()) continue;
    const double peak = std::ranges::max(seen).first;
    double total = 0;
    for (const auto& [score, key] : seen) total += std::exp(score - peak);
    double* result = out.data() + row * c.depth;
    for (const auto& [score, key] : seen) {
      const double weight = std::exp(score - peak) / total;
      const double* value = v.data() + (first_key + key) * c.depth;
      for (std::int64_t i = 0; i < c.depth; ++i) result[i] += weight * value[i];
    }
  }
  return out;
}

}  // namespace barecuda::trials
