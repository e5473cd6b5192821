#include "base/sha256.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace barecuda::detail {
namespace {

using HashState = std::array<std::uint32_t, 8>;

// FIPS 180-4: the fractional parts of the square and cube roots of the first primes.
constexpr HashState initial_hash{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
constexpr std::array<std::uint32_t, 64> round_constants{
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

void compress(HashState& hash, std::string_view block) noexcept {
  using std::rotr;
  std::array<std::uint32_t, 64> w{};
  for (std::size_t i = 0; i < 64; ++i) w[i / 4] = (w[i / 4] << 8U) | static_cast<unsigned char>(block[i]);
  for (std::size_t i = 16; i < 64; ++i) {
    const std::uint32_t far = w[i - 15];
    const std::uint32_t near = w[i - 2];
    w[i] = w[i - 16] + w[i - 7] + (rotr(far, 7) ^ rotr(far, 18) ^ (far >> 3U)) +
           (rotr(near, 17) ^ rotr(near, 19) ^ (near >> 10U));
  }
  HashState v = hash;
  for (std::size_t i = 0; i < 64; ++i) {
    const auto [a, b, c, d, e, f, g, h] = v;
    const std::uint32_t first =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + (g ^ (e & (f ^ g))) + round_constants[i] + w[i];
    const std::uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) | (c & (a | b)));
    v = {first + second, a, b, c, d + first, e, f, g};
  }
  for (std::size_t i = 0; i < hash.size(); ++i) hash[i] += v[i];
}

}  // namespace

std::string sha256(std::string_view bytes) {
  const std::uint64_t bits = std::uint64_t{bytes.size()} * 8;
  HashState hash = initial_hash;
  for (; bytes.size() >= 64; bytes.remove_prefix(64)) compress(hash, bytes);

  std::array<char, 128> tail{};
  *std::ranges::copy(bytes, tail.begin()).out = '\x80';
  const std::size_t length = bytes.size() < 56 ? 64 : 128;
  for (std::size_t i = 0; i < 8; ++i) tail[length - 1 - i] = static_cast<char>(bits >> (8 * i));
  for (std::size_t at = 0; at < length; at += 64) compress(hash, {&tail[at], 64});

  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex(64, '0');
  for (std::size_t i = 0; i < hex.size(); ++i) hex[i] = digits[(hash[i / 8] >> (28 - 4 * (i % 8))) & 15U];
  return hex;
}

}  // namespace barecuda::detail
