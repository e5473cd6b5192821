// Runs of stored numbers that one instruction loads or stores.
#pragma once

#include <barecuda/device/numbers.cuh>

namespace barecuda::device {

/// `Count` neighbouring numbers, still in their stored form, so that a thread can have many loads in flight
/// before it converts any. They fill 4, 8 or 16 bytes, and their address is a multiple of that size.
template <Number T, int Count = 16 / sizeof(T)>
struct alignas(Count * sizeof(T)) Vector {
  static constexpr int count = Count;              ///< The number of elements.
  static constexpr int bytes = Count * sizeof(T);  ///< The size, which is also the alignment.
  static_assert(bytes == 4 || bytes == 8 || bytes == 16);

  uint32_t words[bytes / 4];  ///< The elements' bits, in memory order.

  /// Loads from an address in global memory that is a multiple of `bytes`.
  BARECUDA_DEVICE static Vector load(const T* from) {
    const auto bits = load_global<Bits<bytes>>(from);
    return reinterpret_cast<const Vector&>(bits);
  }

  /// Stores to an address in global memory that is a multiple of `bytes`.
  BARECUDA_DEVICE void store(T* to) const { store_global(to, reinterpret_cast<const Bits<bytes>&>(*this)); }

  /// Rounds the first `Count` of `values`.
  BARECUDA_DEVICE static Vector pack(const float* values) {
    Vector vector;
#pragma unroll
    for (int i = 0; i < bytes / 4; ++i) {
      if constexpr (Number16<T>) {
        vector.words[i] = pack_pair<T>(values[2 * i], values[2 * i + 1]);
      } else {
        vector.words[i] = __float_as_uint(values[i]);
      }
    }
    return vector;
  }

  /// Widens one element. The index must be known at compile time, as in an unrolled loop, or the vector
  /// spills from registers to local memory.
  BARECUDA_DEVICE float operator[](int index) const {
    if constexpr (Number16<T>) {
      const float2 pair = unpack_pair<T>(words[index / 2]);
      return index % 2 == 0 ? pair.x : pair.y;
    } else {
      return __uint_as_float(words[index]);
    }
  }
};

}  // namespace barecuda::device
