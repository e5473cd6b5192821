// Where a tile and a slot lie in the tensors.
#pragma once

#include <barecuda/device/numbers.cuh>

#include "arguments.hpp"

namespace barecuda::conv {

using namespace device;

template <class T>
inline constexpr int chunk_elements = chunk_bytes / sizeof(T);

BARECUDA_DEVICE bool is_below(int index, int extent) {
  return static_cast<uint32_t>(index) < static_cast<uint32_t>(extent);
}

struct Pixel {
  int image;
  int y;
  int x;
};

/// A tile's first output.
BARECUDA_DEVICE Pixel origin_of(const Arguments& a, int tile) {
  const Division line = a.horizontal.tiles.divide(tile);
  const Division image = a.vertical.tiles.divide(line.quotient);
  return {image.quotient, a.vertical.first_output(image.remainder),
          a.horizontal.first_output(line.remainder)};
}

/// Slot `index` of all the blocks' slots, which have `width` filters each.
struct Slot {
  BARECUDA_DEVICE Slot(const Arguments& a, int index, int width) {
    const Division place = a.filters.bundle_slots.divide(index);
    const int bundle_first = place.quotient * a.filters.bundle_filters;
    channel = place.quotient * a.filters.bundle_channels;
    filter = bundle_first + place.remainder * width;
    end = min(bundle_first + a.filters.bundle_filters, a.output.channels);
  }

  int channel;  ///< The bundle's first.
  int filter;   ///< The slot's first.
  int end;      ///< Of the bundle's filters.
};

/// A thread's accumulators.
struct Share {
  int slot;    ///< Within the block.
  int filter;  ///< The first, within the slot.
  int pixel;   ///< The first.
  int pixel_step;
};

/// Fills the tables of a tile's pixels, which spare every tile the divisions. `place_of` gives a pixel's line
/// and column. One that lies outside the tile reads the first window, and is never stored.
template <class PlaceOf>
BARECUDA_DEVICE void list_pixels(const Arguments& a, char* shared, PlaceOf place_of) {
#pragma unroll 1
  for (int pixel = threadIdx.x; pixel < a.pixels; pixel += blockDim.x) {
    const auto [line, column] = place_of(pixel);
    const bool real = line < a.vertical.tile.value && column < a.horizontal.tile.value;
    const uint32_t y = line;
    const uint32_t x = column;
    reinterpret_cast<TileOutput*>(shared + a.shared.outputs)[pixel] = {
        y * a.vertical.dilation.value * a.vertical.output_pitch +
            x * a.horizontal.dilation.value * a.horizontal.output_pitch,
        real ? y << 16 | x : 0x7fff0000};
    reinterpret_cast<int*>(shared + a.shared.windows)[pixel] =
        real ? line * a.vertical.stride.value * a.patch.line_bytes + column * a.patch.pixel_bytes : 0;
  }
}

BARECUDA_DEVICE int window_offset(const Arguments& a, const char* shared, int pixel) {
  return reinterpret_cast<const int*>(shared + a.shared.windows)[pixel];
}

/// The offset in a pixel of the patch at which a slot's channels start.
template <class T>
BARECUDA_DEVICE int channel_offset(const Arguments& a, int slot) {
  return a.filters.bundle_slots.divide(slot).quotient * a.filters.bundle_channels * sizeof(T);
}

}  // namespace barecuda::conv
