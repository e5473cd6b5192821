// What a warpgroup of a Hopper kernel does with its 64 rows: the `wgmma` main loops and the fast epilogue.
#pragma once

#include <barecuda/device/mma.cuh>
#include <barecuda/device/wgmma.cuh>

#include "hopper_ring.cuh"

namespace barecuda::gemm {

/// Sum 4 j + i of a lane lies in row lane / 4 + 8 (i / 2) and column 8 j + 2 (lane % 4) + i % 2 of its warp.
template <Mode kMode, int kColumns>
class HopperCore {
 public:
  static constexpr Scalar kType = scalar_of(kMode);

  BARECUDA_DEVICE HopperCore(const Pipeline& pipe, const char* shared, int warp)
      : release_(pipe, shared), warp_(warp) {}

  BARECUDA_DEVICE void clear() {
#pragma unroll
    for (float& sum : sums_) sum = 0;
  }

  /// Starts the sums from the bias and C. They arrive with the first operands, and cost no registers.
  BARECUDA_DEVICE void start_from_addends(const Problem& p, const Assignment& work) {
    const Epilogue& e = p.epilogue;
    const int column = work.column + lane() % 4 * 2;
    const int columns = p.n - column;
    if (e.c != nullptr) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int row = work.row + kSlabRows * warp_ + lane() / 4 + 8 * half;
        const char* c =
            element_at<kType>(e.c, e.at.batch.offset(work.batch) + row * e.at.row_stride + column);
#pragma unroll
        for (int j = 0; j < kColumns / 8; ++j) {
          const float2 pair = load_pair(c, 8 * j, row < p.m ? columns : 0);
          sums_[4 * j + 2 * half] = e.beta * pair.x;
          sums_[4 * j + 2 * half + 1] = e.beta * pair.y;
        }
      }
    } else {
      clear();
    }
    if (e.bias != nullptr) {
      const char* bias = element_at<kType>(e.bias, work.batch.inner * e.bias_group_stride + column);
#pragma unroll
      for (int j = 0; j < kColumns / 8; ++j) {
        if (kType == Scalar::f32 && j % 8 == 0) __syncwarp();  // All the loads at once would spill.
        const float2 pair = load_pair(bias, 8 * j, columns);
#pragma unroll
        for (int i = 0; i < 4; ++i) sums_[4 * j + i] += i % 2 == 0 ? pair.x : pair.y;
      }
    }
  }

  BARECUDA_DEVICE void multiply(Ring<kMode, kColumns>& ring, const Pipeline& pipe, int blocks) {
    if constexpr (kMode == Mode::tf32x3) {
      multiply_split(ring, blocks);
    } else {
      multiply_whole(ring, pipe, blocks);
    }
  }

  BARECUDA_DEVICE void store(const SumTile<kColumns>& tile) const {
#pragma unroll
    for (int i = 0; i < kColumns / 2; i += 2) {
      tile.put(kSlabRows * warp_ + lane() / 4 + i % 4 * 4, i / 4 * 8 + lane() % 4 * 2,
               float2{sums_[i], sums_[i + 1]});
    }
  }

  /// Each warp passes its rows to TMA through slabs of its own, and moves on at once.
  BARECUDA_DEVICE void store(const Problem& p, const Pipeline& pipe, const TmaDescriptor& d_map,
                             const Assignment& work, char* shared) {
    const int row = work.row + kSlabRows * warp_;
    if (row >= p.m) return;
    // The other activations have a copy of the stores after them. Were they in front of the only copy, a
    // short product would jump over them, and wait for the instructions beyond.
    if (__builtin_expect(kType != Scalar::f32 && p.epilogue.activation > Function::relu, 0)) {
      activate_in_turns(p.epilogue);
      return store_slabs(pipe, d_map, work, row, shared);
    }
    if (p.epilogue.activation == Function::relu) {
#pragma unroll
      for (float& sum : sums_) sum = at_least(sum, 0);
    }
    store_slabs(pipe, d_map, work, row, shared);
  }

 private:
  static constexpr int kSlabRowBytes = slab_row_bytes(kMode, kColumns);
  static constexpr int kSlabColumns = kSlabRowBytes / bytes_of(kType);

  BARECUDA_DEVICE static int lane() { return threadIdx.x % warp_size; }

  BARECUDA_DEVICE static float2 load_pair(const char* row, int column, int columns) {
    if constexpr (kType == Scalar::f32) {
      return column < columns ? load_global<float2>(element_at<kType>(row, column)) : float2{};
    } else {
      return unpack_pair<Stored<kType>>(
          column < columns ? load_global<uint32_t>(element_at<kType>(row, column)) : 0);
    }
  }

  /// Written out for every accumulator, the activations would be most of the kernel. So a loop activates the
  /// first few and rotates the rest forward, until all are back in their places.
  BARECUDA_DEVICE void activate_in_turns(const Epilogue& e) {
    constexpr int kSums = kColumns / 2;
    constexpr int kTurn = kSums == 128 ? 32 : kSums == 96 ? 16 : 8;  // More would take more registers.
#pragma unroll 1
    for (int done = 0; done < kSums; done += kTurn) {
      float turn[kTurn];
#pragma unroll
      for (int i = 0; i < kTurn; ++i) turn[i] = sums_[i];
      activate<kType, kTurn>(e, turn);
#pragma unroll
      for (int i = 0; i < kSums; ++i)
        sums_[i] = i < kSums - kTurn ? sums_[i + kTurn] : turn[i - (kSums - kTurn)];
    }
  }

  BARECUDA_DEVICE void store_slabs(const Pipeline& pipe, const TmaDescriptor& d_map, const Assignment& work,
                                   int row, char* shared) {
#pragma unroll
    for (int column = 0; column < kColumns; column += kSlabColumns) {
      char* slab = shared + pipe.slab_offset + (warp_ * pipe.slabs + slab_) * (kSlabRows * kSlabRowBytes);
      slab_ = (slab_ + 1) & (pipe.slabs - 1);
      if (pipe.slabs == 1) tma_store_wait<0>();
      if (pipe.slabs == 2) tma_store_wait<1>();
      tma_store_wait<3>();
      __syncwarp();
      fill_slab(slab, column);
      fence_async_proxy();
      __syncwarp();
      if (lane() == 0) {
        tma_store(d_map, {work.column + column, row, work.batch.inner, work.batch.outer},
                  shared_address(slab));
      }
    }
  }

  BARECUDA_DEVICE void fill_slab(char* slab, int first_column) const {
    const float* sums = sums_ + first_column / 2;
    if constexpr (kType == Scalar::f32) {
#pragma unroll
      for (int i = 0; i < kSlabColumns / 2; i += 2) {
        char* to = slab + swizzled(lane() / 4, i / 4 * 2 + lane() % 4 / 2) + i % 4 * 4 * kSlabRowBytes;
        reinterpret_cast<float2*>(to)[lane() % 2] = {sums[i], sums[i + 1]};
      }
    } else {
      const int row = lane() % 16;
      const int swizzle = kSlabRowBytes == 128 ? row % 8 : row % 8 / 2;
#pragma unroll
      for (int i = 0; i < kSlabColumns / 2; i += 8) {
        const int chunk = (i / 4 + lane() / 16) ^ swizzle;
        const auto pair = [&](int at) { return pack_pair<Stored<kType>>(sums[i + at], sums[i + at + 1]); };
        stmatrix(shared_address(slab) + row * kSlabRowBytes + chunk * kVectorBytes, pair(0), pair(2), pair(4),
                 pair(6));
      }
    }
  }

  /// A block's products run on while the next block's are issued, so each stage is released one late.
  BARECUDA_DEVICE void multiply_whole(Ring<kMode, kColumns>& ring, const Pipeline& pipe, int blocks) {
    if (kType == Scalar::f32 || pipe.slice_bytes == kBlockBytes) {
      multiply_slices<kBlockBytes>(ring, pipe, blocks);
    } else {
      multiply_slices<kBlockBytes / 2>(ring, pipe, blocks);
    }
  }

  template <int kSliceBytes>
  BARECUDA_DEVICE void multiply_slices(Ring<kMode, kColumns>& ring, const Pipeline& pipe, int blocks) {
    constexpr bool kHalves = kSliceBytes != kBlockBytes;
    const int a_half = (kHalves ? pipe.tile_rows : 1) * (kBlockBytes / 2 / kVectorBytes);
    const int b_half = (kHalves ? kColumns : 1) * (kBlockBytes / 2 / kVectorBytes);
    const int a_rows = warp_ / 4 * kWarpgroupRows * kSliceBytes;
    const std::uint64_t first_a =
        wgmma_descriptor(shared_address(ring.a() - ring.offset()) + a_rows, kSliceBytes);
    const std::uint64_t first_b = wgmma_descriptor(shared_address(ring.b() - ring.offset()), kSliceBytes);
    Mbarrier previous{};
    __builtin_assume(blocks > 0);
    fence_registers(sums_);
#pragma unroll 1
    for (; blocks > 0; --blocks, ring.advance()) {
      const int stage = static_cast<uint32_t>(ring.offset()) / kVectorBytes;
      ring.loaded().wait(ring.parity());
      wgmma_fence();
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        wgmma<Stored<kType>>(sums_, advance_descriptor(first_a, stage + step / 2 * a_half + step % 2 * 2),
                             advance_descriptor(first_b, stage + step / 2 * b_half + step % 2 * 2));
      }
      wgmma_commit();
      wgmma_wait<1>();
      release_(previous, previous.address != 0);
      previous = ring.freed();
    }
    wgmma_wait<0>();
    fence_registers(sums_);
    release_(previous);
  }

  /// Tensor cores truncate each time they add. So each block is summed by itself, small products first, and
  /// joins the total by an ordinary rounded addition, while another warpgroup has the tensor cores.
  BARECUDA_DEVICE void multiply_split(Ring<kMode, kColumns>& ring, int blocks) {
    float block_sums[kColumns / 2];
#pragma unroll 1
    for (int block = 0; block < blocks; ++block, ring.advance()) {
      uint32_t high[4][4];
      uint32_t low[4][4];
      ring.loaded().wait(ring.parity());
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        ldmatrix(high[step], shared_address(ring.a()) +
                                 swizzled(kSlabRows * warp_ + lane() % 16, 2 * step + lane() / 16));
      }
#pragma unroll
      for (int i = 0; i < 16; ++i) low[i / 4][i % 4] = tf32_remainder(high[i / 4][i % 4]);
      const std::uint64_t b_high = wgmma_descriptor(shared_address(ring.b()), kBlockBytes);
      const std::uint64_t b_low = wgmma_descriptor(shared_address(ring.b_remainders()), kBlockBytes);
      ring.split().wait(ring.parity());
#pragma unroll
      for (int i = 0; i < 16; ++i) asm volatile("" : "+r"(low[i / 4][i % 4])::"memory");
      wgmma_fence();
      wgmma<float, false>(block_sums, low[0], b_high);
#pragma unroll
      for (int step = 1; step < 4; ++step)
        wgmma<float, true>(block_sums, low[step], advance_descriptor(b_high, 2 * step));
#pragma unroll
      for (int step = 0; step < 4; ++step)
        wgmma<float, true>(block_sums, high[step], advance_descriptor(b_low, 2 * step));
#pragma unroll
      for (int step = 0; step < 4; ++step)
        wgmma<float, true>(block_sums, high[step], advance_descriptor(b_high, 2 * step));
      wgmma_commit();
      wgmma_wait<0>();
      fence_registers(block_sums);
      release_(ring.freed());
#pragma unroll
      for (int i = 0; i < kColumns / 2; ++i) sums_[i] += block_sums[i];
    }
  }

  Releaser release_;
  int warp_;
  int slab_ = 0;
  float sums_[kColumns / 2];
};

}  // namespace barecuda::gemm
