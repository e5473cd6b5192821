// Programmatic dependent launch: from sm_90, a kernel may start while the one before it is finishing.
// On older tiers all of this compiles to an ordinary kernel.
#pragma once

#include <barecuda/device/warp.cuh>

#if __CUDA_ARCH__ >= 900
/// Begins the definition of an entry that may start early. After the name come its `__launch_bounds__`:
///
///     BARECUDA_DEPENDENT_ENTRY(scale, 256)(const float* x, float* y) { wait_for_earlier_kernels(); ... }
#define BARECUDA_DEPENDENT_ENTRY(name, ...)  \
  extern "C" {                               \
  __device__ char barecuda_dependent_##name; \
  }                                          \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name
#else
#define BARECUDA_DEPENDENT_ENTRY(name, ...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name
#endif

namespace barecuda::device {

/// Waits until the earlier kernels have ended. Before it, a thread may not read or write any memory that they
/// use. Every block must call it, or the next kernel's wait would not cover them.
///
/// Pass every `__restrict__` pointer to const that the kernel has. The compiler takes such memory to be
/// constant, and would load from it ahead of the wait. This hides from it where the pointers came from.
template <class... Pointers>
BARECUDA_DEVICE void wait_for_earlier_kernels([[maybe_unused]] Pointers&... pointers) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if constexpr (sizeof...(Pointers) != 0) {
    const auto hide = [](auto& pointer) { asm volatile("" : "+l"(pointer)::"memory"); };
    (hide(pointers), ...);
  }
#endif
}

/// Lets the next kernel start once every block of this one has called it, or has ended. That kernel still
/// waits for all of this one's stores.
BARECUDA_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace barecuda::device
