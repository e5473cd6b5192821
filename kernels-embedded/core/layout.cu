#include "layout.hpp"

using namespace barecuda::layout;
using std::uint32_t;
using std::uint64_t;

#define LAYOUT_INLINE static __device__ __forceinline__

struct Offsets {
  uint64_t to;
  uint64_t from;
};

// Takes the next digit off a mixed-radix index. 64-bit division is several times dearer, and rarely needed.
LAYOUT_INLINE uint64_t take_digit(uint64_t& index, uint64_t radix) {
  const uint64_t rest = (index | radix) >> 32 == 0 ? uint32_t(index) / uint32_t(radix) : index / radix;
  const uint64_t digit = index - rest * radix;
  index = rest;
  return digit;
}

LAYOUT_INLINE Offsets locate(const Walk& walk, uint32_t first_axis, uint64_t index) {
  Offsets at{0, 0};
#pragma unroll 1
  for (uint32_t axis = first_axis; axis < walk.rank; ++axis) {
    const uint64_t digit = axis + 1 == walk.rank ? index : take_digit(index, walk.axes[axis].extent);
    at.to += digit * walk.axes[axis].to_stride;
    at.from += digit * walk.axes[axis].from_stride;
  }
  return at;
}

LAYOUT_INLINE Word load(const void* base, uint64_t offset, uint32_t bytes) {
  const void* at = static_cast<const char*>(base) + offset;
  if (bytes == 4) return {*static_cast<const uint32_t*>(at), 0};
  if (bytes == 2) return {*static_cast<const std::uint16_t*>(at), 0};
  if (bytes == 8) return {*static_cast<const uint64_t*>(at), 0};
  if (bytes == 1) return {*static_cast<const std::uint8_t*>(at), 0};
  const ulonglong2 both = *static_cast<const ulonglong2*>(at);
  return {both.x, both.y};
}

LAYOUT_INLINE void store(void* base, uint64_t offset, uint32_t bytes, Word word) {
  void* at = static_cast<char*>(base) + offset;
  if (bytes == 4) *static_cast<uint32_t*>(at) = uint32_t(word.low);
  if (bytes == 2) *static_cast<std::uint16_t*>(at) = std::uint16_t(word.low);
  if (bytes == 8) *static_cast<uint64_t*>(at) = word.low;
  if (bytes == 1) *static_cast<std::uint8_t*>(at) = std::uint8_t(word.low);
  if (bytes == 16) *static_cast<ulonglong2*>(at) = make_ulonglong2(word.low, word.high);
}

LAYOUT_INLINE uint64_t first_word() { return uint64_t(blockIdx.x) * blockDim.x + threadIdx.x; }
LAYOUT_INLINE uint64_t word_step() { return uint64_t(gridDim.x) * blockDim.x; }

extern "C" __global__ void barecuda_copy(void* to, const void* from, const __grid_constant__ Walk walk,
                                         uint64_t words) {
  for (uint64_t index = first_word(); index < words; index += word_step()) {
    const Offsets at = locate(walk, 0, index);
    store(to, at.to, walk.word_bytes, load(from, at.from, walk.word_bytes));
  }
}

extern "C" __global__ void barecuda_fill(void* to, Word value, const __grid_constant__ Walk walk,
                                         uint64_t words) {
  for (uint64_t index = first_word(); index < words; index += word_step()) {
    store(to, locate(walk, 0, index).to, walk.word_bytes, value);
  }
}

extern "C" __global__ void __launch_bounds__(tile* tile_rows)
    barecuda_transpose(void* to, const void* from, const __grid_constant__ Walk walk, uint64_t tiles) {
  __shared__ uint64_t staged[tile][tile + 1];
  const Axis x = walk.axes[0];
  const Axis y = walk.axes[1];
  for (uint64_t next = blockIdx.x; next < tiles; next += gridDim.x) {
    uint64_t index = next;
    const uint64_t x0 = take_digit(index, (x.extent + tile - 1) / tile) * tile;
    const uint64_t y0 = take_digit(index, (y.extent + tile - 1) / tile) * tile;
    const Offsets at = locate(walk, 2, index);
#pragma unroll
    for (int pass = 0; pass < tile / tile_rows; ++pass) {
      const uint32_t row = pass * tile_rows + threadIdx.y;
      if (x0 + row >= x.extent || y0 + threadIdx.x >= y.extent) continue;
      const uint64_t offset = at.from + (x0 + row) * x.from_stride + (y0 + threadIdx.x) * y.from_stride;
      staged[row][threadIdx.x] = load(from, offset, walk.word_bytes).low;
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < tile / tile_rows; ++pass) {
      const uint32_t row = pass * tile_rows + threadIdx.y;
      if (y0 + row >= y.extent || x0 + threadIdx.x >= x.extent) continue;
      const uint64_t offset = at.to + (x0 + threadIdx.x) * x.to_stride + (y0 + row) * y.to_stride;
      store(to, offset, walk.word_bytes, {staged[threadIdx.x][row], 0});
    }
    __syncthreads();
  }
}
