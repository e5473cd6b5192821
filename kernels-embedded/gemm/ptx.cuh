// Instructions that every tier uses, with the fallbacks for GPUs that lack them.
#pragma once

#include "tiles.hpp"

#define BARECUDA_DEVICE __device__ __forceinline__

// Begins the definition of an entry. On Hopper, each declares that it may start before the last has ended.
#if __CUDA_ARCH__ >= 900
#define BARECUDA_ENTRY(name, ...)            \
  extern "C" {                               \
  __device__ char barecuda_dependent_##name; \
  }                                          \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name
#else
#define BARECUDA_ENTRY(name, ...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name
#endif

namespace barecuda::gemm {

inline constexpr int kWarpSize = 32;

BARECUDA_DEVICE uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Where a 16-byte chunk of a 128-byte row lies. The tensor cores' swizzle spreads a column over all banks.
BARECUDA_DEVICE int swizzled(int row, int chunk) {
  return row * kBlockBytes + ((chunk ^ (row & 7)) * kVectorBytes);
}

/// Nothing that an earlier kernel touches may be read or written before this. Prefetching into L2 is safe.
BARECUDA_DEVICE void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

BARECUDA_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

BARECUDA_DEVICE void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

BARECUDA_DEVICE uint32_t cycles() {
  uint32_t now;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
  return now;
}

/// A barrier for the first `threads` threads of the block.
BARECUDA_DEVICE void sync_threads(int threads) { asm volatile("bar.sync 1, %0;" ::"r"(threads) : "memory"); }

#if __CUDA_ARCH__ >= 900
/// A barrier for the cluster's live threads. It does not wait for their stores.
BARECUDA_DEVICE void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

BARECUDA_DEVICE uint32_t address_in_block(uint32_t address, int rank) {
  uint32_t mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address), "r"(rank));
  return mapped;
}
#endif

template <int kBytes>
struct BitsOf;
template <>
struct BitsOf<2> {
  using Type = std::uint16_t;
};
template <>
struct BitsOf<4> {
  using Type = uint32_t;
};
template <>
struct BitsOf<16> {
  using Type = uint4;
};
template <int kBytes>
using Bits = typename BitsOf<kBytes>::Type;

template <class T>
BARECUDA_DEVICE T load_global(const void* address) {
  __builtin_assume(__isGlobal(address));
  return *static_cast<const T*>(address);
}

template <class T>
BARECUDA_DEVICE void store_global(void* address, T value) {
  __builtin_assume(__isGlobal(address));
  *static_cast<T*>(address) = value;
}

/// One copy from global to shared memory, or of zeros. Without `cp.async` it passes through registers,
/// so callers start several before they finish any.
template <int kBytes>
class Copy {
 public:
  BARECUDA_DEVICE void start(char* to, const char* from, bool real) {
    if constexpr (!kAsync) {
      value_ = real ? load_global<Bits<kBytes>>(from) : Bits<kBytes>{};
    } else if constexpr (kBytes == kVectorBytes) {
      asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                   "l"(from), "r"(real ? 16 : 0));
    } else {
      asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;" ::"r"(shared_address(to)),
                   "l"(from), "r"(real ? 4 : 0));
    }
  }

  BARECUDA_DEVICE void finish(char* to) const {
    if constexpr (!kAsync) *reinterpret_cast<Bits<kBytes>*>(to) = value_;
  }

 private:
#if __CUDA_ARCH__ >= 800
  static constexpr bool kAsync = kBytes >= 4;
#else
  static constexpr bool kAsync = false;
#endif
  Bits<kBytes> value_;
};

BARECUDA_DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most `pending` (0 to 2) of this thread's groups of copies are in flight.
BARECUDA_DEVICE void wait_for_copies([[maybe_unused]] int pending) {
#if __CUDA_ARCH__ >= 800
  if (pending == 0) asm volatile("cp.async.wait_group 0;" ::: "memory");
  if (pending == 1) asm volatile("cp.async.wait_group 1;" ::: "memory");
  asm volatile("cp.async.wait_group 2;" ::: "memory");
#endif
}

/// The value itself, by a route that the assembler cannot repeat. It then stays in a register, and is not
/// worked out again in every round of a loop.
template <class T>
BARECUDA_DEVICE T kept(T value) {
  return __shfl_xor_sync(~0U, value, 0);
}

BARECUDA_DEVICE float4 load_shared(uint32_t address) {
  float4 v;
  asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
               : "r"(address));
  return v;
}

/// Four 8 x 16-byte matrices, in the register layout of the tensor cores.
BARECUDA_DEVICE void load_matrices(uint32_t (&to)[4], uint32_t address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(address)
               : "memory");
}

}  // namespace barecuda::gemm
