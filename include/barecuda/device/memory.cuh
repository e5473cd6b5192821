// Loads and stores that name their address space.
#pragma once

#include <barecuda/device/warp.cuh>

namespace barecuda::device {

namespace detail {
template <int Bytes>
struct BitsOf;
// clang-format off
template <> struct BitsOf<1> { using Type = std::uint8_t; };
template <> struct BitsOf<2> { using Type = uint16_t; };
template <> struct BitsOf<4> { using Type = uint32_t; };
template <> struct BitsOf<8> { using Type = uint2; };
template <> struct BitsOf<16> { using Type = uint4; };
// clang-format on
}  // namespace detail

/// A type with a size and alignment of `Bytes` (1, 2, 4, 8 or 16), which one instruction moves.
template <int Bytes>
using Bits = typename detail::BitsOf<Bytes>::Type;

/// Converts a pointer into shared memory to the 32-bit address that PTX instructions take.
BARECUDA_DEVICE uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Loads from an address that is in global memory and aligned for `T`. This avoids the generic access that
/// the compiler would use for a pointer that came in a struct.
template <class T>
BARECUDA_DEVICE T load_global(const void* address) {
  __builtin_assume(__isGlobal(address));
  return *static_cast<const T*>(address);
}

/// Stores to an address that is in global memory and aligned for `T`.
template <class T>
BARECUDA_DEVICE void store_global(void* address, T value) {
  __builtin_assume(__isGlobal(address));
  *static_cast<T*>(address) = value;
}

/// Loads 16 aligned bytes, in program order with the other instructions of these headers.
BARECUDA_DEVICE float4 load_shared(uint32_t address) {
  float4 v;
  asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
               : "r"(address));
  return v;
}

/// Starts loading a cache line into L2. It never yields stale data, so it may precede
/// `wait_for_earlier_kernels`.
BARECUDA_DEVICE void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace barecuda::device
