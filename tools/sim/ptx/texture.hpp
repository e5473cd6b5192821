#pragma once

#include <barecuda/raw/driver_types.hpp>

#include "sim/ptx/types.hpp"

namespace barecuda::sim::ptx {

/// Bytes in one channel of a texel; 0 for a format that the simulator lacks.
constexpr u32 channel_bytes(raw::ArrayFormat format) noexcept {
  using Format = raw::ArrayFormat;
  if (format == Format::u8 || format == Format::i8) return 1;
  if (format == Format::u16 || format == Format::i16 || format == Format::f16) return 2;
  return format == Format::u32 || format == Format::i32 || format == Format::f32 ? 4 : 0;
}

/// A texture object: where its texels are, and how they are sampled.
struct Texture {
  raw::ResourceType type{};
  u64 start = 0;
  raw::ArrayFormat format{};
  u32 channels = 1;
  u32 rank = 1;
  std::array<u64, 3> extents{1, 1, 1};  ///< In texels, from x.
  u64 row_bytes = 0;
  raw::TextureDescriptor sampling{};

  [[nodiscard]] u32 texel_bytes() const noexcept { return channels * channel_bytes(format); }
  /// Whether a fetch gives the stored integers, and not floats.
  [[nodiscard]] bool gives_integers() const noexcept {
    if (format == raw::ArrayFormat::f16 || format == raw::ArrayFormat::f32) return false;
    return channel_bytes(format) == 4 || (sampling.flags & raw::texture_read_as_integer) != 0;
  }
};

}  // namespace barecuda::sim::ptx
