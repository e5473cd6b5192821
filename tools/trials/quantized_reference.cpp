#include "trials/quantized_reference.hpp"

#include <barecuda/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <random>

namespace barecuda::trials {
namespace {

using Block = std::span<const std::uint8_t>;

float half_at(Block block, std::size_t at) {
  return static_cast<float>(Half::from_bits(static_cast<std::uint16_t>(block[at] | block[at + 1] << 8U)));
}

float bits_at(Block block, std::size_t at, std::size_t shift, unsigned count) {
  return static_cast<float>(static_cast<unsigned>(block[at]) >> shift & ((1U << count) - 1));
}

float signed_at(Block block, std::size_t at) { return static_cast<std::int8_t>(block[at]); }

float k_weight(Block block, std::size_t i, bool has_fifth_bits) {
  const std::size_t group = i / 32;
  float scale = bits_at(block, 4 + group % 4, 0, 6), minimum = bits_at(block, 8 + group % 4, 0, 6);
  if (group >= 4) {
    scale = bits_at(block, 8 + group, 0, 4) + 16 * bits_at(block, group, 6, 2);
    minimum = bits_at(block, 8 + group, 4, 4) + 16 * bits_at(block, 4 + group, 6, 2);
  }
  const float low = bits_at(block, block.size() - 128 + i / 64 * 32 + i % 32, group % 2 * 4, 4);
  const float code = low + (has_fifth_bits ? 16 * bits_at(block, 16 + i % 32, group, 1) : 0);
  return half_at(block, 0) * scale * code - half_at(block, 2) * minimum;
}

float weight_in(BlockFormat format, Block block, std::size_t i) {
  const auto low = [&] { return bits_at(block, block.size() - 16 + i % 16, i / 16 * 4, 4); };
  const auto five = [&] { return low() + 16 * bits_at(block, block.size() - 20 + i / 8, i % 8, 1); };
  switch (format) {
    case BlockFormat::q8_0: return half_at(block, 0) * signed_at(block, 2 + i);
    case BlockFormat::q4_0: return half_at(block, 0) * (low() - 8);
    case BlockFormat::q4_1: return half_at(block, 0) * low() + half_at(block, 2);
    case BlockFormat::q5_0: return half_at(block, 0) * (five() - 16);
    case BlockFormat::q5_1: return half_at(block, 0) * five() + half_at(block, 2);
    case BlockFormat::q4_k: return k_weight(block, i, false);
    case BlockFormat::q5_k: return k_weight(block, i, true);
    case BlockFormat::q6_k: break;
  }
  const float code = bits_at(block, i / 128 * 64 + i % 64, i % 128 / 64 * 4, 4) +
                     16 * bits_at(block, 128 + i / 128 * 32 + i % 32, i % 128 / 32 * 2, 2);
  return half_at(block, 208) * signed_at(block, 192 + i / 16) * (code - 32);
}

KnownWeights weights_of_blocks(Trial& t, BlockFormat format, const Shape& shape, float size) {
  const auto blocks =
      random_blocks(format, shape.size(), static_cast<std::uint32_t>(t.between(1, 9999)), size);
  const Tensor& bytes = t.tensor(DType::u8, {blocks.size()}, {blocks.begin(), blocks.end()});
  return {QuantizedWeights::from_blocks(t.gpu(), bytes, format, shape), decoded(format, blocks)};
}

KnownWeights weights_of_codes(Trial& t, std::int64_t n, std::int64_t k, float size) {
  const bool integers = t.one_in(2);
  const auto block = t.among<Shape>({{n + 1, k + 32}, {1, k + 32}, {t.between(1, 20), 32 * t.between(1, 4)}});
  const bool blocked = block[1] <= k || (block[0] != 1 && block[0] <= n);
  const Shape grid{(n + block[0] - 1) / block[0], (k + block[1] - 1) / block[1]};
  const double bound = size / (integers ? 128.0 : 448.0);
  const Tensor& scales = t.uniform(t.among({DType::f32, DType::bf16}), grid, -bound, bound);

  std::vector<std::uint8_t> codes(static_cast<std::size_t>(n * k));
  Numbers values;
  values.reserve(codes.size());
  for (std::int64_t i = 0; std::uint8_t& code : codes) {
    code = static_cast<std::uint8_t>(t.between(0, 126) + 128 * t.between(0, 1));
    const float number = integers ? static_cast<float>(static_cast<std::int8_t>(code))
                                  : static_cast<float>(Float8E4M3::from_bits(code));
    values.push_back(number * static_cast<float>(scales[i / k / block[0] * grid[1] + i % k / block[1]]));
    ++i;
  }
  const AnyView stored = DeviceTensor<std::uint8_t>::upload(t.gpu(), codes)
                             .any()
                             .reinterpret(integers ? DType::i8 : DType::f8_e4m3);
  return {QuantizedWeights::from_codes(t.gpu(), stored.reshape({n, k}), scales,
                                       {blocked || k == 0 || n == 0 ? block : Shape{}}),
          values};
}

}  // namespace

std::vector<std::uint8_t> random_blocks(BlockFormat format, std::size_t weights, std::uint32_t seed,
                                        float size) {
  const BlockSize block = block_size(format);
  std::minstd_rand random(seed);
  std::vector<std::uint8_t> bytes(weights / block.weights * block.bytes);
  std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(random() >> 8U); });
  const auto put = [&](std::size_t at, float largest_factor) {
    const float fraction = static_cast<float>(random() % 2001) / 1000 - 1;
    const std::uint16_t bits = Half(size * fraction / largest_factor).bits();
    bytes[at] = static_cast<std::uint8_t>(bits);
    bytes[at + 1] = static_cast<std::uint8_t>(bits >> 8U);
  };
  // For each format, the most that multiplies its scale, and its offset if it has one.
  constexpr std::array<std::array<float, 2>, 8> factors{
      {{128, 0}, {8, 0}, {16, 2}, {16, 0}, {32, 2}, {1024, 128}, {2048, 128}, {4096, 0}}};
  const auto [of_scale, of_offset] = factors.at(static_cast<std::size_t>(format));
  for (std::size_t first = 0; first < bytes.size(); first += block.bytes) {
    put(first + (format == BlockFormat::q6_k ? 208 : 0), of_scale);
    if (of_offset != 0) put(first + 2, of_offset);
  }
  return bytes;
}

Numbers decoded(BlockFormat format, std::span<const std::uint8_t> blocks) {
  const BlockSize block = block_size(format);
  Numbers values;
  for (std::size_t first = 0; first < blocks.size(); first += block.bytes) {
    for (std::size_t i = 0; i < block.weights; ++i)
      values.push_back(weight_in(format, blocks.subspan(first, block.bytes), i));
  }
  return values;
}

KnownWeights any_weights(Trial& t, std::int64_t n, std::int64_t k) {
  if (n > 16 && t.one_in(3)) {
    const std::int64_t upper = 16 * t.between(1, std::min<std::int64_t>((n - 1) / 16, 2));
    KnownWeights first = any_weights(t, upper, k);
    const KnownWeights second = any_weights(t, n - upper, k);
    first.values.insert(first.values.end(), second.values.begin(), second.values.end());
    return {QuantizedWeights::join({first.device, second.device}), std::move(first.values)};
  }
  const float size = 4 / std::sqrt(static_cast<float>(k) + 32);
  if (t.one_in(4)) return weights_of_codes(t, n, k, size);
  const std::int64_t choice = k % 256 == 0 && !t.one_in(4) ? t.between(5, 7) : t.between(0, 4);
  return weights_of_blocks(t, static_cast<BlockFormat>(choice), {n, k}, size);
}

Products products_of(const Numbers& x, const Numbers& weights, std::int64_t m, std::int64_t n) {
  const std::int64_t k = std::ssize(weights) / n;
  Products products;
  for (std::int64_t i = 0; i < m * n; ++i) {
    double sum = 0, squares = 0;
    for (auto a = x.begin() + i / n * k, b = weights.begin() + i % n * k, end = a + k; a != end; ++a, ++b) {
      sum += *a * *b;
      squares += *a * *b * *a * *b;
    }
    products.sums.push_back(sum);
    products.spreads.push_back(std::sqrt(squares));
  }
  return products;
}

}  // namespace barecuda::trials
