// The pipelined kernel: the tensor-core product of the portable tiers, for operands that vectors can read.
// From `sm80` on, each step's fragments load while the step before it multiplies, across the barrier between
// two blocks too.
#pragma once

#include "pipelined_core.cuh"

namespace barecuda::gemm {

/// A wait takes only a constant. So with fewer stages than the most, empty groups follow each block's copies,
/// until that one constant is right.
BARECUDA_DEVICE void pad_groups(int stages) {
  static_assert(max_pipelined_stages == 4);
  if (stages == 4) return;
  cp_async_commit();
  if (stages == 2) cp_async_commit();
}

template <Mode M, int Rows, int Columns, Weights W>
BARECUDA_DEVICE void pipelined_segment(const Problem& p, const Assignment& work) {
  constexpr Scalar type = scalar_of(M);
  constexpr int threads = PipelinedTile{Rows, Columns}.threads();
  constexpr int stage_bytes = PipelinedTile{Rows, Columns}.stage_bytes();
  constexpr int a_bytes = Rows * k_block_bytes;
  constexpr int block_depth = k_block_bytes / bytes_of(type);
  using Core = PipelinedCore<M, Rows, Columns, W>;
  using WeightsLoader = std::conditional_t<W == Weights::n_major, NMajorLoader<type, Columns, threads>,
                                           KMajorLoader<type, Columns, threads, W == Weights::gated>>;
  extern __shared__ __align__(1024) char shared[];

  const int stages = has_async_copies ? p.schedule.stages : 1;
  const uint32_t first_stage = shared_address(shared);
  int k = work.first_block * block_depth;
  const int k_end = min(p.k, k + work.blocks * block_depth);
  WeightsLoader b(p, work);
  const auto start_weights = [&] {
    b.seek(k, k_end);
    b.start(first_stage + a_bytes);
  };
#if __CUDA_ARCH__ >= 900
  // The weights seldom come from the kernel before, so their first block can travel while it finishes.
  if (work.row == 0) prefetch_weights<type, Columns, threads, W>(p, work, k);
  InputLoader<type, Rows, threads> a(p, work, shared + stages * stage_bytes);
  wait_for_earlier_kernels();
  let_next_kernel_start();
  start_weights();
#else
  start_weights();
  InputLoader<type, Rows, threads> a(p, work, shared + stages * stage_bytes);
#endif
  __syncthreads();

  const auto seek_next_block = [&] {
    a.seek(k, k_end);
    b.seek(k, k_end);
    k += block_depth;
  };
  Core core;
  if constexpr (has_async_copies) {
    typename Core::Fragments even;
    typename Core::Fragments odd{};  // The first step multiplies these zeros, which spares it a branch.
    uint32_t refilled = first_stage;
    seek_next_block();
#pragma unroll 1
    for (int stage = 1; stage < stages; ++stage, refilled += stage_bytes) {
      if (stage > 1) b.start(refilled + a_bytes);
      a.start(refilled);
      cp_async_commit();
      pad_groups(stages);
      seek_next_block();
    }
    prefetch_addends<type, Columns>(p, work, Rows, threads);
    const uint32_t last_stage = refilled;
#pragma unroll 1
    for (int block = work.blocks; block > 0; --block) {
      const uint32_t stage = refilled == last_stage ? first_stage : refilled + stage_bytes;
      cp_async_wait<max_pipelined_stages - 2>();
      __syncthreads();
      Core::load(even, stage, 0);
      b.start(refilled + a_bytes);
      core.multiply(odd);
      Core::load(odd, stage, 1);
      a.start(refilled);
      cp_async_commit();
      core.multiply(even);
      Core::load(even, stage, 2);
      seek_next_block();
      core.multiply(odd);
      Core::load(odd, stage, 3);
      core.multiply(even);
      refilled = stage;
      pad_groups(stages);
    }
    cp_async_wait<0>();
    core.multiply(odd);
  } else {
    // Turing has one stage. The next block waits in registers while this one multiplies, which leaves none
    // for a second set of fragments.
    seek_next_block();
    a.start(first_stage);
    prefetch_addends<type, Columns>(p, work, Rows, threads);
#pragma unroll 1
    for (int block = work.blocks; block > 0; --block) {
      b.finish(first_stage + a_bytes);
      a.finish(first_stage);
      seek_next_block();
      __syncthreads();
      b.start(first_stage + a_bytes);
      a.start(first_stage);
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        typename Core::Fragments fragments;
        Core::load(fragments, first_stage, step);
        core.multiply(fragments);
      }
      __syncthreads();
    }
  }
  core.store(p, work);
}

template <Mode M, int Rows, int Columns, Weights W>
BARECUDA_DEVICE void pipelined_product(const Problem& p) {
  for_each_segment(p.schedule, Rows, W == Weights::gated ? Columns / 2 : Columns,
                   [&](const Assignment& work) { pipelined_segment<M, Rows, Columns, W>(p, work); });
}

}  // namespace barecuda::gemm

// clang-format off
#define BARECUDA_PIPELINED_KERNEL(mode, rows, columns, weights)                       \
  BARECUDA_DEPENDENT_ENTRY(mode##_pipelined_##rows##x##columns##_##weights,           \
                           (PipelinedTile{rows, columns}.threads()),                  \
                           (PipelinedTile{rows, columns}.ctas_per_sm(Mode::mode)))(   \
      const __grid_constant__ Problem p) {                                            \
    pipelined_product<Mode::mode, rows, columns, Weights::weights>(p);                \
  }
// clang-format on
