// Copies from global to shared memory that bypass the registers (`cp.async`), on the tiers that have them.
#pragma once

#include <barecuda/device/memory.cuh>

namespace barecuda::device {

/// One aligned copy of 2, 4 or 16 bytes. Below sm_80, and for 2 bytes, it passes through registers, so start
/// several before finishing any. The bytes have arrived after `finish`, `cp_async_commit` and
/// `cp_async_wait`; other threads see them after a barrier.
template <int Bytes>
class AsyncCopy {
 public:
  /// Starts a copy from global to shared memory. If `real` is false, it writes zeros and does not read
  /// `from`.
  BARECUDA_DEVICE void start(char* to, const char* from, bool real) {
    if constexpr (!is_async) {
      value_ = real ? load_global<Bits<Bytes>>(from) : Bits<Bytes>{};
    } else if constexpr (Bytes == 16) {
      asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                   "l"(from), "r"(real ? 16 : 0));
    } else {
      asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;" ::"r"(shared_address(to)),
                   "l"(from), "r"(real ? 4 : 0));
    }
  }

  /// Stores a copy that went through registers, and otherwise does nothing. Pass the `to` that `start` got.
  BARECUDA_DEVICE void finish(char* to) const {
    if constexpr (!is_async) *reinterpret_cast<Bits<Bytes>*>(to) = value_;
  }

 private:
  static_assert(Bytes == 2 || Bytes == 4 || Bytes == 16);
#if __CUDA_ARCH__ >= 800
  static constexpr bool is_async = Bytes >= 4;
#else
  static constexpr bool is_async = false;
#endif
  Bits<Bytes> value_;
};

/// Closes a group of the copies that this thread has started.
BARECUDA_DEVICE void cp_async_commit() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most the last `Pending` of this thread's groups are in flight.
template <int Pending>
BARECUDA_DEVICE void cp_async_wait() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace barecuda::device
