// `tex`, on texture objects of one to three axes.
#include <cmath>
#include <cstring>

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"
#include "sim/ptx/instructions/families.hpp"
#include "sim/ptx/instructions/numbers.hpp"

namespace barecuda::sim::ptx {
namespace {

/// Four channels, as the bits of floats or of integers.
using Texel = std::array<u32, 4>;
using TexelIndex = std::array<s64, 3>;

u32 channel_value(const Texture& texture, u32 stored) {
  using raw::ArrayFormat;
  if (texture.format == ArrayFormat::f16) return std::bit_cast<u32>(decode_float<f16_format>(stored));
  const u32 unused_bits = 32 - 8 * channel_bytes(texture.format);
  const bool is_signed = texture.format == ArrayFormat::i8 || texture.format == ArrayFormat::i16;
  const s32 value =
      is_signed ? static_cast<s32>(stored << unused_bits) >> unused_bits : static_cast<s32>(stored);
  if (unused_bits == 0 || texture.gives_integers()) return static_cast<u32>(value);
  const u32 largest = ~0U >> (unused_bits + (is_signed ? 1 : 0));
  return std::bit_cast<u32>(std::max(static_cast<float>(value) / static_cast<float>(largest), -1.0F));
}

/// Where an index leads under an address mode; -1 for the border.
s64 addressed(s64 index, s64 extent, raw::AddressMode mode) noexcept {
  const auto modulo = [index](s64 period) { return (index % period + period) % period; };
  switch (mode) {
    case raw::AddressMode::wrap: return modulo(extent);
    case raw::AddressMode::mirror: return std::min(modulo(2 * extent), 2 * extent - 1 - modulo(2 * extent));
    case raw::AddressMode::border: return index >= 0 && index < extent ? index : -1;
    default: return std::clamp<s64>(index, 0, extent - 1);
  }
}

/// One thread's fetch.
struct Sampler {
  Warp& warp;
  u32 lane;
  const Texture& texture;

  /// An array of one axis is sampled as one row, at y = 0.
  [[nodiscard]] u32 axes() const noexcept {
    return texture.type == raw::ResourceType::linear ? 1 : std::max(texture.rank, 2U);
  }
  [[nodiscard]] bool normalised() const noexcept {
    return (texture.sampling.flags & raw::texture_normalized_coordinates) != 0;
  }

  [[nodiscard]] raw::AddressMode mode(u32 axis) const noexcept {
    if (texture.type == raw::ResourceType::linear) return raw::AddressMode::border;
    const raw::AddressMode asked = texture.sampling.address_modes[axis];
    return normalised() || asked == raw::AddressMode::border ? asked : raw::AddressMode::clamp;
  }

  [[nodiscard]] Texel at(TexelIndex index) const {
    for (u32 axis = 0; axis < axes(); ++axis) {
      index[axis] = addressed(index[axis], static_cast<s64>(texture.extents[axis]), mode(axis));
      if (index[axis] < 0) return std::bit_cast<Texel>(texture.sampling.border);
    }
    const u64 row = static_cast<u64>(index[2]) * texture.extents[1] + static_cast<u64>(index[1]);
    const u64 address =
        texture.start + row * texture.row_bytes + static_cast<u64>(index[0]) * texture.texel_bytes();
    const std::byte* bytes =
        locate_one(warp, lane, Space::global, address, texture.texel_bytes(), 1, Intent::read);
    Texel texel{};
    const std::size_t width = channel_bytes(texture.format);
    for (u32 channel = 0; channel < texture.channels; ++channel) {
      u32 stored = 0;
      std::memcpy(&stored, bytes + channel * width, width);
      texel[channel] = channel_value(texture, stored);
    }
    return texel;
  }

  /// The hardware takes coordinates as fixed-point numbers with eight bits of fraction.
  [[nodiscard]] Texel sample(const std::array<float, 3>& coordinates) const {
    const bool linear = texture.sampling.filter == raw::FilterMode::linear;
    TexelIndex first{};
    std::array<double, 3> fractions{};
    for (u32 axis = 0; axis < axes(); ++axis) {
      double place = std::isnan(coordinates[axis]) ? 0 : std::clamp<double>(coordinates[axis], -1e9, 1e9);
      if (normalised()) place *= static_cast<double>(texture.extents[axis]);
      if (linear) place = std::floor((place - 0.5) * 256 + 0.5) / 256;
      first[axis] = static_cast<s64>(std::floor(place));
      fractions[axis] = place - std::floor(place);
    }
    if (!linear) return at(first);

    std::array<double, 4> sums{};
    for (u32 corner = 0; corner < 1U << axes(); ++corner) {
      TexelIndex index = first;
      double weight = 1;
      for (u32 axis = 0; axis < axes(); ++axis) {
        const bool upper = (corner >> axis & 1U) != 0;
        index[axis] += upper ? 1 : 0;
        weight *= upper ? fractions[axis] : 1 - fractions[axis];
      }
      if (weight == 0) continue;
      const Texel texel = at(index);
      for (u32 channel = 0; channel < 4; ++channel)
        sums[channel] += weight * std::bit_cast<float>(texel[channel]);
    }
    Texel blend{};
    std::ranges::transform(sums, blend.begin(),
                           [](double sum) { return std::bit_cast<u32>(static_cast<float>(sum)); });
    return blend;
  }
};

/// Its values are four results, the object, and `count` coordinates, which are floats if `flags` is set.
void fetch_texels(Warp& warp, const Operation& operation, Mask active) {
  std::array<Lanes, 4> results{};
  for_each_lane(active, [&](u32 lane) {
    const Texture* texture = warp.cluster->grid.launch.find_texture(warp.wide(operation.values[4], lane));
    if (texture == nullptr) throw Fault{lane, "it fetches from something that is not a live texture object"};
    const bool by_index = operation.flags == 0;
    if (texture->rank != operation.count || by_index != (texture->type == raw::ResourceType::linear)) {
      throw Fault{lane,
                  texture->type == raw::ResourceType::linear
                      ? "it samples a texture that only tex1Dfetch can read"
                      : detail::cat("it fetches from a texture that only tex", texture->rank, "D can read")};
    }
    std::array<u32, 3> bits{};
    for (u32 axis = 0; axis < operation.count; ++axis)
      bits[axis] = warp[operation.values[5 + axis].low][lane];
    const Sampler sampler{warp, lane, *texture};
    const Texel texel = by_index ? sampler.at({static_cast<s32>(bits[0])})
                                 : sampler.sample(std::bit_cast<std::array<float, 3>>(bits));
    for (u32 channel = 0; channel < 4; ++channel) results[channel][lane] = texel[channel];
  });
  for (u32 channel = 0; channel < 4; ++channel)
    warp.write(operation.values[channel].low, results[channel], active);
}

void decode_texture_fetch(Decoder& d) {
  const bool has_level = d.take("level");  // With no mipmaps, every level is the base.
  d.take("base");
  const u32 rank = 1 + d.choose({"1d", "2d", "3d"});
  d.choose({"v4"});
  const Type result = d.take_type();
  const Type coordinate = d.take_type();
  const Operand& place = d.operand(1);
  if (result.bits != 32 || coordinate.bits != 32 || d.items(0).size() != 4 || place.items.size() < rank ||
      d.operand_count() != (has_level ? 3U : 2U))
    d.unsupported();

  std::array<Value, 8> values{};
  values[4] = d.address(1, Space::generic).base;
  for (u32 axis = 0; axis < rank; ++axis) values[5 + axis] = d.source(place.items[axis], coordinate);
  for (u32 channel = 0; channel < 4; ++channel) values[channel] = d.destination(d.items(0)[channel], result);
  Operation& operation = d.emit(fetch_texels);
  std::ranges::copy(values, operation.values.begin());
  operation.count = static_cast<u8>(rank);
  operation.flags = coordinate.is_floating() ? 1 : 0;
}

}  // namespace

std::span<const Opcode> texture_opcodes() {
  static constexpr std::array<Opcode, 1> opcodes{{{"tex", decode_texture_fetch}}};
  return opcodes;
}

}  // namespace barecuda::sim::ptx
