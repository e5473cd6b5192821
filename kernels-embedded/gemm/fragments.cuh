// One `mma.sync` step in each of the tensor-core modes.
#pragma once

#include <barecuda/device/mma.cuh>

#include "numbers.cuh"

namespace barecuda::gemm {

/// Sixteen rows of A, or sixteen columns of B, over 32 bytes of k, as `ldmatrix` leaves them.
template <Mode M>
struct Fragment {
  uint32_t bits[4];

  BARECUDA_DEVICE Fragment high() const {
    if constexpr (M != Mode::tf32) return *this;
    return {{round_to_tf32(bits[0]), round_to_tf32(bits[1]), round_to_tf32(bits[2]), round_to_tf32(bits[3])}};
  }

  BARECUDA_DEVICE Fragment low() const {
    return {
        {tf32_remainder(bits[0]), tf32_remainder(bits[1]), tf32_remainder(bits[2]), tf32_remainder(bits[3])}};
  }
};

/// Multiplies by the eight columns of `b` that start at register `at`. The compiler converts each fragment
/// once.
template <Mode M>
BARECUDA_DEVICE void accumulate(float4& sums, const Fragment<M>& a, const Fragment<M>& b, int at) {
  const auto step = [&](float4& to, const Fragment<M>& left, const Fragment<M>& right) {
    mma<Stored<scalar_of(M)>>(to, left.bits, right.bits[at], right.bits[at + 1]);
  };
  if constexpr (M == Mode::tf32x3) {
    // Tensor cores truncate each time they add, which over a long k would cost the accuracy just won.
    float4 part{};
    step(part, a.low(), b);
    step(part, a, b.low());
    step(part, a, b);
    sums = sums + part;
  } else {
    step(sums, a.high(), b.high());
  }
}

}  // namespace barecuda::gemm
