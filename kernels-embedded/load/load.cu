// Reads a stage of a checkpoint from pinned memory, and stores its segments in their tensors.
#include <barecuda/device/numbers.cuh>

#include "arguments.hpp"

namespace barecuda::load {

using namespace device;

/// Stands for the elements of a plain copy.
struct Byte {
  std::uint8_t bits;
};

/// The bits that the host's conversion gives. The hardware would replace every NaN with its own.
template <class From, class To>
BARECUDA_DEVICE uint32_t convert_exactly(uint32_t bits, bool& overflows) {
  if constexpr (std::is_same_v<From, BFloat16>) bits <<= 16;
  if constexpr (std::is_same_v<From, Half>) {
    const bool nan = (bits & 0x7fff) > 0x7c00;
    bits = nan ? (bits & 0x8000) << 16 | 0x7f800000 | bits << 13 & 0x7fffff
               : __float_as_uint(unpack_pair<Half>(bits).x);
  }
  if constexpr (std::is_same_v<To, float>) {
    return bits;
  } else {
    const float value = __uint_as_float(bits);
    if (value != value) return std::is_same_v<To, Half> ? bits >> 16 & 0x8000 | 0x7e00 : bits >> 16 | 0x40;
    const uint32_t rounded = pack_pair<To>(value, 0);
    overflows = isinf(unpack_pair<To>(rounded).x) && !isinf(value);
    return rounded;
  }
}

/// The quick way, for a whole vector with an aligned target. It stores nothing, and returns false, if an
/// element is a NaN or comes near overflowing.
template <class From, class To>
BARECUDA_DEVICE bool store_vector(char* to, uint4 vector) {
  if constexpr (std::is_same_v<From, Byte>) {
    store_global(to, vector);
  } else {
    constexpr int count = vector_bytes / sizeof(From);
    const uint32_t words[]{vector.x, vector.y, vector.z, vector.w};
    float2 pairs[count / 2];
    float magnitude = 0;
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      if constexpr (Number16<From>) {
        pairs[i] = unpack_pair<From>(words[i]);
      } else {
        pairs[i] = {__uint_as_float(words[2 * i]), __uint_as_float(words[2 * i + 1])};
      }
      magnitude += fabsf(pairs[i].x) + fabsf(pairs[i].y);
    }
    if (!(magnitude <= (std::is_same_v<To, Half> ? 65504.0F : 0x1p127F))) return false;

    if constexpr (Number16<To>) {
      const auto word = [&](int i) { return pack_pair<To>(pairs[i].x, pairs[i].y); };
      if constexpr (count == 4) store_global(to, uint2{word(0), word(1)});
      if constexpr (count == 8) store_global(to, uint4{word(0), word(1), word(2), word(3)});
    } else {
#pragma unroll
      for (int i = 0; i < count / 2; i += 2)
        store_global(to + i * sizeof(float2), float4{pairs[i].x, pairs[i].y, pairs[i + 1].x, pairs[i + 1].y});
    }
  }
  return true;
}

/// The first `bytes` of a vector, one element at a time.
template <class From, class To>
__device__ __noinline__ void store_elements(char* to, uint4 vector, uint32_t bytes, std::uint64_t position,
                                            std::uint64_t* first_overflow) {
#pragma unroll 1
  for (uint32_t offset = 0; offset < bytes; offset += sizeof(From), to += sizeof(To)) {
    const uint32_t word =
        offset < 8 ? (offset < 4 ? vector.x : vector.y) : (offset < 12 ? vector.z : vector.w);
    uint32_t bits = static_cast<Bits<sizeof(From)>>(word >> offset % 4 * 8);
    if constexpr (!std::is_same_v<From, Byte>) {
      bool overflows = false;
      bits = convert_exactly<From, To>(bits, overflows);
      if (overflows) atomicMin(reinterpret_cast<unsigned long long*>(first_overflow), position + offset);
    }
    store_global(to, static_cast<Bits<sizeof(To)>>(bits));
  }
}

template <class From, class To>
BARECUDA_DEVICE void unpack(const Segment& segment, std::uint64_t* first_overflow) {
  const uint32_t first = (blockIdx.x - segment.first_block) * block_bytes + threadIdx.x * vector_bytes;
  const uint32_t bytes = segment.bytes;
  const bool aligned = reinterpret_cast<std::uintptr_t>(segment.to) % vector_bytes == 0;
  // A load takes microseconds to cross the link, so all of them start before the first is used.
  uint4 vectors[vectors_per_thread]{};
#pragma unroll
  for (int i = 0; i < vectors_per_thread; ++i) {
    const uint32_t offset = first + i * threads * vector_bytes;
    if (offset < bytes) vectors[i] = load_global<uint4>(segment.from + offset);
  }
#pragma unroll
  for (int i = 0; i < vectors_per_thread; ++i) {
    const uint32_t offset = first + i * threads * vector_bytes;
    if (offset >= bytes) return;
    char* to = segment.to + offset / sizeof(From) * sizeof(To);
    if (aligned && bytes - offset >= vector_bytes && store_vector<From, To>(to, vectors[i])) continue;
    store_elements<From, To>(to, vectors[i], min(bytes - offset, vector_bytes), segment.position + offset,
                             first_overflow);
  }
}

/// Each type is converted to one of two others.
template <class From, class First, class Second>
BARECUDA_DEVICE void unpack_as(bool first, const Segment& segment, std::uint64_t* first_overflow) {
  first ? unpack<From, First>(segment, first_overflow) : unpack<From, Second>(segment, first_overflow);
}

extern "C" __global__ void __launch_bounds__(threads) unpack_stage(const __grid_constant__ Arguments a) {
  uint32_t index = 0;
  for (uint32_t count = a.segment_count; count > 1; count -= count / 2) {
    if (a.segments[index + count / 2].first_block <= blockIdx.x) index += count / 2;
  }
  const Segment segment = a.segments[index];
  switch (segment.from_type) {
    case Type::bytes: return unpack<Byte, Byte>(segment, nullptr);
    case Type::f32:
      return unpack_as<float, Half, BFloat16>(segment.to_type == Type::f16, segment, a.first_overflow);
    case Type::f16:
      return unpack_as<Half, float, BFloat16>(segment.to_type == Type::f32, segment, a.first_overflow);
    case Type::bf16:
      return unpack_as<BFloat16, float, Half>(segment.to_type == Type::f32, segment, a.first_overflow);
  }
}

}  // namespace barecuda::load
