// What a Hopper block does while the kernel before it finishes: it brings its operands from memory to L2.
#pragma once

#include "hopper_ring.cuh"

namespace barecuda::gemm {

/// Neighbouring lanes fetch this many blocks of one row, which memory serves from one page.
inline constexpr int prefetch_run = 4;

BARECUDA_DEVICE uint32_t cycles() {
  uint32_t now;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
  return now;
}

/// The rows of an operand that one lane fetches.
template <Scalar Type>
class RowShare {
 public:
  /// The tile reads rows `begin` to `end`, and is at `place` among the `sharers` that do.
  BARECUDA_DEVICE RowShare(const Operand& operand, Batch batch, int begin, int end, int place,
                           Divisor sharers)
      : step_(warp_size / prefetch_run * sharers.value), pitch_(step_ * operand.row_stride * bytes_of(Type)) {
    const int row =
        begin + sharers.divide(place).remainder + threadIdx.x % warp_size / prefetch_run * sharers.value;
    first_ = element_at<Type>(operand.data, operand.batch.offset(batch) + row * operand.row_stride);
    rows_ = end - row;
  }

  BARECUDA_DEVICE void prefetch(int64_t byte) const {
    const char* line = first_ + byte;
#pragma unroll 1
    for (int row = 0; row < rows_; row += step_, line += pitch_) prefetch_to_l2(line);
  }

 private:
  int step_;
  int64_t pitch_;
  const char* first_;
  int rows_;
};

/// One warp's work until `started` passes. It keeps to the pace of memory, since a burst of misses would hold
/// up the running kernel's loads for as long as the burst takes. An image is left alone: that kernel wrote
/// it.
template <Scalar Type, int Columns>
BARECUDA_DEVICE void prefetch_operands(const Problem& p, const Pipeline& pipe, const Assignment& work,
                                       Mbarrier started) {
  const Prefetch& plan = pipe.prefetch;
  const int a_end = p.window.enabled ? 0 : min(p.m, work.row + pipe.tile_rows);
  const int b_end = p.b.access == Access::vectors ? min(p.n, work.column + pipe.tile_columns) : 0;
  const int tile_column = (work.column << int{p.epilogue.gated}) / Columns;
  const RowShare<Type> a(p.a, work.batch, work.row, a_end, tile_column, plan.a_sharers);
  const RowShare<Type> b(p.b, work.batch, work.column, b_end, work.row / pipe.tile_rows, plan.b_sharers);
  const int64_t begin = int64_t{work.first_block} * k_block_bytes;
  const int64_t end = min(begin + plan.bytes, int64_t{p.k} * bytes_of(Type));
  uint32_t due = cycles();
#pragma unroll 1
  for (int64_t run = begin; run < end; run += prefetch_run * k_block_bytes) {
    const int64_t byte = run + threadIdx.x % prefetch_run * k_block_bytes;
    if (byte < end) {
      b.prefetch(byte);
      if (p.epilogue.gated) b.prefetch(byte + p.n * p.b.row_stride * bytes_of(Type));
      a.prefetch(byte);
    }
    __syncwarp();
    due += prefetch_run * plan.pace;
    do {
      if (__any_sync(~0U, started.has_passed(0))) return;
    } while (__all_sync(~0U, static_cast<int>(due - cycles()) > 0));
  }
}

/// Called by the warps that multiply, before they touch anything that an earlier kernel does.
template <Mode M, int Columns>
BARECUDA_DEVICE void start_block(const Problem& p, const Pipeline& pipe, const Assignment& work,
                                 const Ring<M, Columns>& ring, int warp) {
  if (warp == 1) prefetch_operands<scalar_of(M), Columns>(p, pipe, work, ring.started());
  wait_for_earlier_kernels();
  if (threadIdx.x == 0) ring.started().arrive();
  let_next_kernel_start();
}

}  // namespace barecuda::gemm
