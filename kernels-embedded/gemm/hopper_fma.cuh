// Plain FP32 on Hopper. TMA does the loading, so the warps do little but fused multiply-adds.
#pragma once

#include <barecuda/device/mma.cuh>

#include "hopper_start.cuh"

namespace barecuda::gemm {

inline constexpr int fma_threads = fma_warps * warp_size;

/// A thread sums 8 x 8 elements, four k at a time, from the swizzled rows of both operands.
///
/// Vector loads put the two factors of a product in the same register bank, which alternates with k. The sum
/// must lie in the other bank, so even and odd k each have their own.
template <int Columns>
class HopperFmaCore {
 public:
  BARECUDA_DEVICE HopperFmaCore(const Pipeline& pipe, const char* shared, int warp) : release_(pipe, shared) {
    // Shared memory serves a 16-byte load in half the time when lanes 1 or 2 apart read the same address.
    const int lane = threadIdx.x % warp_size;
    const int of_four = lane % 2 + lane / 16 * 2;
    const int of_eight = lane / 2 % 8;
    const int layered_row = warp / (Columns / warp_columns) * warp_rows;
    layer_ = layered_row >> (__ffs(pipe.tile_rows) - 1);
    layers_ = fma_warps * fma_warp_sums / Columns >> (__ffs(pipe.tile_rows) - 1);
    row_ = (layered_row & (pipe.tile_rows - 1)) + (is_tall ? of_eight : 2 * of_four);
    column_ = warp % (Columns / warp_columns) * warp_columns + (is_tall ? 2 * of_four : of_eight);
  }

  /// A chunk's first operands are loaded as the chunk before it ends, and the waits hide behind those loads.
  BARECUDA_DEVICE void multiply(Ring<Mode::fp32, Columns>& ring, int blocks) {
#pragma unroll
    for (int i = 0; i < 64; ++i) even_[i / 8][i % 8] = odd_[i / 8][i % 8] = 0;
    const int chunks = block_chunks / layers_;
    const uint32_t first_a =
        keep_in_register(shared_address(ring.a() - ring.offset()) + swizzled(row_, layer_ * chunks));
    const uint32_t first_b =
        keep_in_register(shared_address(ring.b() - ring.offset()) + swizzled(column_, layer_ * chunks));
    const int last = keep_in_register((chunks - 1) * vector_bytes);
    const uint32_t zero = last % vector_bytes;
    float4 a[8];
    float4 b[8];
    const auto load_early = [&](uint32_t a_at, uint32_t b_at) {
#pragma unroll
      for (int i = 0; i < 8; ++i) a[i] = load<is_tall>(a_at, i);
#pragma unroll
      for (int j = 0; j < early_columns; ++j) b[j] = load<!is_tall>(b_at, j);
    };
    const auto finish_chunk = [&](uint32_t b_at) {
#pragma unroll
      for (int j = early_columns; j < 8; ++j) b[j] = load<!is_tall>(b_at, j);
      accumulate(a, b);
    };
    ring.loaded().wait(ring.parity());
    __builtin_assume(blocks > 0 && last > 0);
#pragma unroll 1
    while (blocks > 0) {
      const uint32_t stage_a = first_a + ring.offset();
      const uint32_t stage_b = first_b + ring.offset();
      const Mbarrier emptied = ring.freed();
      load_early(stage_a, stage_b);
      ring.advance();
#pragma unroll 1
      for (int byte = 0; byte != last;) {
        finish_chunk(stage_b ^ byte);
        byte += vector_bytes;
        load_early(stage_a ^ byte, stage_b ^ byte);
      }
      if (--blocks > 0) ring.loaded().wait(ring.parity());
      finish_chunk(stage_b ^ last);
      // Loads that queue behind another block's stores can be overtaken by the release, and even by the copy
      // that refills the stage. Making the release depend on their values holds it back at next to no cost.
      uint32_t arrived = 0;
#pragma unroll
      for (int j = early_columns; j < 8; ++j) arrived |= __float_as_uint(b[j].x);
      release_(Mbarrier{emptied.address + (arrived & zero)});
    }
  }

  BARECUDA_DEVICE void store(const SumTile<Columns, 4>& tile, int rows) const {
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      tile.put(layer_ * rows + row_ + step<is_tall>(i / 8), column_ + step<!is_tall>(i % 8),
               even_[i / 8][i % 8] + odd_[i / 8][i % 8]);
    }
    constexpr int all_rows = fma_warps * fma_warp_sums / Columns;
    if (layers_ == 2) tile.template fold<all_rows / 2, 2, fma_threads>();
    if (layers_ == 4) tile.template fold<all_rows / 4, 4, fma_threads>();
  }

 private:
  static constexpr int block_chunks = k_block_bytes / vector_bytes;
  static constexpr int early_columns = 2;
  static constexpr bool is_tall = Columns == 32;
  static constexpr int warp_columns = is_tall ? 32 : 64;
  static constexpr int warp_rows = fma_warp_sums / warp_columns;

  /// Eight lanes take a row each; four lanes take two. Either way they cover one period of the swizzle.
  template <bool EightLanes>
  BARECUDA_DEVICE static constexpr int step(int i) {
    return EightLanes ? 8 * i : i / 2 * 8 + i % 2;
  }

  template <bool EightLanes>
  BARECUDA_DEVICE static float4 load(uint32_t first, int i) {
    const int row = step<EightLanes>(i);
    return load_shared((first ^ row % 2 * (k_block_bytes + vector_bytes)) + row / 8 * 8 * k_block_bytes);
  }

  BARECUDA_DEVICE void accumulate(const float4 (&a)[8], const float4 (&b)[8]) {
#pragma unroll
    for (int j = 0; j < 8; ++j) {
#pragma unroll
      for (int i = 0; i < 8; ++i) even_[i][j] = fmaf(a[i].x, b[j].x, even_[i][j]);
#pragma unroll
      for (int i = 0; i < 8; ++i) odd_[i][j] = fmaf(a[i].y, b[j].y, odd_[i][j]);
#pragma unroll
      for (int i = 0; i < 8; ++i) even_[i][j] = fmaf(a[i].z, b[j].z, even_[i][j]);
#pragma unroll
      for (int i = 0; i < 8; ++i) odd_[i][j] = fmaf(a[i].w, b[j].w, odd_[i][j]);
    }
  }

  Releaser release_;
  int layer_;  ///< Warps that share elements each take a part of every block of k.
  int layers_;
  int row_;
  int column_;
  float even_[8][8];
  float odd_[8][8];
};

template <int Columns>
BARECUDA_DEVICE void multiply_fma_tiles(const Problem& p, const Pipeline& pipe,
                                        Ring<Mode::fp32, Columns> ring, int warp, char* shared) {
  HopperFmaCore<Columns> core(pipe, shared, warp);
  const SumTile<Columns, 4> sums(shared + pipe.slab_offset);
  TileWalk tiles(p, pipe);
#pragma unroll 1
  for (bool first = true; tiles.more(); tiles.advance(), first = false) {
    const Assignment work = tiles.work();
    prefetch_addends<Scalar::f32, Columns>(p, work, pipe.tile_rows, fma_threads);
    if (first) start_block(p, pipe, work, ring, warp);
    sums.template fill_and_finish<Scalar::f32>(p, work, pipe.tile_rows, fma_threads, [&] {
      core.multiply(ring, work.blocks);
      named_barrier_sync<1>(fma_threads);
      core.store(sums, pipe.tile_rows);
    });
  }
}

}  // namespace barecuda::gemm
