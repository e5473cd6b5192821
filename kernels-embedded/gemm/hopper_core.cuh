// What a warpgroup of a Hopper kernel does with its 64 rows: the `wgmma` main loops and the fast epilogue.
#pragma once

#include <barecuda/device/mma.cuh>
#include <barecuda/device/wgmma.cuh>

#include "hopper_ring.cuh"

namespace barecuda::gemm {

/// Sum 4 j + i of a lane lies in row lane / 4 + 8 (i / 2) and column 8 j + 2 (lane % 4) + i % 2 of its warp.
template <Mode M, int Columns>
class HopperCore {
 public:
  static constexpr Scalar type = scalar_of(M);

  BARECUDA_DEVICE HopperCore(const Pipeline& pipe, const char* shared, int warp)
      : release_(pipe, shared), warp_(warp) {}

  /// Where it does no harm, the accumulators start from the bias and C, which then arrive with the first
  /// operands and cost no registers.
  BARECUDA_DEVICE void start(const Problem& p, const Pipeline& pipe, const Assignment& work) {
#pragma unroll
    for (float& sum : sums_) sum = 0;
    fetch_bias(p, work, pipe.slabs != 0 && work.slot < 0);
    if (pipe.slabs == 0 || work.slot >= 0) return;
    if (adds_early(p)) add_addends(p, work);
  }

  BARECUDA_DEVICE void multiply(Ring<M, Columns>& ring, const Problem& p, const Pipeline& pipe, int blocks) {
    if constexpr (M == Mode::tf32x3) {
      multiply_split(ring, blocks);
    } else if (takes_n_major(M, Columns) && p.b.access == Access::column_vectors) {
      multiply_slices<k_block_bytes, takes_n_major(M, Columns)>(ring, pipe, blocks);
    } else if (type == Scalar::f32 || pipe.slice_bytes == k_block_bytes) {
      multiply_slices<k_block_bytes>(ring, pipe, blocks);
    } else {
      multiply_slices<k_block_bytes / 2>(ring, pipe, blocks);
    }
  }

  BARECUDA_DEVICE void store_partial_sums(const Problem& p, const Assignment& work) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = slab_rows * warp_ + lane() / 4 + 8 * half;
      if (work.row + row >= p.m) continue;
      float* to = partial_row<Columns>(p, work, row) + lane() % 4 * 2;
#pragma unroll
      for (int j = 0; j < Columns / 8; ++j)
        store_global(to + 8 * j, float2{sums_[4 * j + 2 * half], sums_[4 * j + 2 * half + 1]});
    }
  }

  BARECUDA_DEVICE void store(const SumTile<Columns>& tile) const {
#pragma unroll
    for (int i = 0; i < Columns / 2; i += 2) {
      tile.put(slab_rows * warp_ + lane() / 4 + i % 4 * 4, i / 4 * 8 + lane() % 4 * 2,
               float2{sums_[i], sums_[i + 1]});
    }
  }

  /// Each warp passes its rows to TMA through slabs of its own, and moves on at once.
  BARECUDA_DEVICE void store(const Problem& p, const Pipeline& pipe, const TmaDescriptor& d_map,
                             const Assignment& work, char* shared) {
    const int row = work.row + slab_rows * warp_;
    if (row >= p.m) return;
    const Epilogue& e = p.epilogue;
    const bool is_elaborate = type != Scalar::f32 && (e.activation > Function::relu || e.gated);
    if (type != Scalar::f32 && __builtin_expect(!adds_early(p) || is_elaborate, 0)) {
      // This has a copy of the stores after it. Were it in front of the only copy, a short product would jump
      // over it, and wait for the instructions beyond.
      if (!adds_early(p)) add_late(p, work);
      is_elaborate ? activate_and_gate(e) : rectify(e);
      return store_slabs(pipe, d_map, work, row, shared, has_gate(M, Columns) && e.gated);
    }
    if constexpr (type == Scalar::f32) add_late(p, work);
    rectify(e);
    store_slabs(pipe, d_map, work, row, shared, false);
  }

 private:
  static constexpr int half_sums = Columns / 4;
  static constexpr int bias_columns = 2 * warp_size;
  static constexpr int row_bytes = slab_row_bytes(M, Columns);
  static constexpr int slab_columns = row_bytes / bytes_of(type);

  BARECUDA_DEVICE static int lane() { return threadIdx.x % warp_size; }

  /// Two neighbouring elements, as they are stored.
  using Pair = std::conditional_t<type == Scalar::f32, float2, uint32_t>;

  BARECUDA_DEVICE static Pair load_pair(const char* row, int column, int columns) {
    return column < columns ? load_global<Pair>(element_at<type>(row, column)) : Pair{};
  }

  BARECUDA_DEVICE static Pair shuffle(Pair pair, int from) {
    if constexpr (type == Scalar::f32) {
      return {__shfl_sync(all_lanes, pair.x, from), __shfl_sync(all_lanes, pair.y, from)};
    } else {
      return __shfl_sync(all_lanes, pair, from);
    }
  }

  BARECUDA_DEVICE static float2 widen(Pair pair) {
    if constexpr (type == Scalar::f32) {
      return pair;
    } else {
      return unpack_pair<Stored<type>>(pair);
    }
  }

  /// The tile's bias is spread over the lanes, so that it can wait out the main loop in a few registers.
  BARECUDA_DEVICE void fetch_bias(const Problem& p, const Assignment& work, bool needed) {
    const Epilogue& e = p.epilogue;
    const int column = work.column + 2 * lane();
    const char* bias = element_at<type>(e.bias, work.batch.inner * e.bias_group_stride + column);
    const int columns = needed && e.bias != nullptr ? p.n - column : 0;
#pragma unroll
    for (int first = 0; first < Columns; first += bias_columns) {
      const bool second_half = has_gate(M, Columns) && e.gated && first >= Columns / 2;
      bias_[first / bias_columns] = second_half
                                        ? load_pair(element_at<type>(bias, p.n), first - Columns / 2, columns)
                                        : load_pair(bias, first, columns);
    }
  }

  /// Tensor cores truncate what they add to an accumulator's last place, so a large C would swallow small
  /// products. Over a short k the loss is under an eighth of a 16-bit result's own rounding.
  BARECUDA_DEVICE static bool adds_early(const Problem& p) {
    const Epilogue& e = p.epilogue;
    return type != Scalar::f32 && e.alpha == 1 && (p.k <= 2048 || (e.c == nullptr && e.bias == nullptr));
  }

  BARECUDA_DEVICE void add_late(const Problem& p, const Assignment& work) {
    if (p.epilogue.alpha != 1) {
#pragma unroll
      for (float& sum : sums_) sum *= p.epilogue.alpha;
    }
    add_addends(p, work, true);
  }

  /// Once the accumulators are `full`, only some of the loads at a time have registers to land in.
  BARECUDA_DEVICE void add_addends(const Problem& p, const Assignment& work, bool full = false) {
    constexpr int batch = (Columns == 128 || Columns == 192 ? 16 : 32) / bytes_of(type);
    const Epilogue& e = p.epilogue;
    const int column = work.column + lane() % 4 * 2;
    const int columns = p.n - column;
    if (e.c != nullptr) {
      const int top = work.row + slab_rows * warp_;
      const char* c = element_at<type>(
          e.c, e.at.batch.offset(work.batch) + (top + lane() / 4) * e.at.row_stride + column);
#pragma unroll
      for (int half = 0; half < 2; ++half, c = element_at<type>(c, 8 * e.at.row_stride)) {
        const int inside = lane() / 4 < p.m - top - 8 * half ? columns : 0;
#pragma unroll
        for (int j = 0; j < Columns / 8; ++j) {
          if (full && j % batch == 0) __syncwarp();
          const float2 pair = widen(load_pair(c, 8 * j, inside));
          float* sums = sums_ + 4 * j + 2 * half;
          sums[0] = fmaf(e.beta, pair.x, sums[0]);
          sums[1] = fmaf(e.beta, pair.y, sums[1]);
        }
      }
    }
    if (e.bias == nullptr) return;
#pragma unroll
    for (int j = 0; j < Columns / 8; ++j) {
      const float2 pair = widen(shuffle(bias_[8 * j / bias_columns], 4 * j % warp_size + lane() % 4));
#pragma unroll
      for (int i = 0; i < 4; ++i) sums_[4 * j + i] += i % 2 == 0 ? pair.x : pair.y;
    }
  }

  BARECUDA_DEVICE void rectify(const Epilogue& e) {
    if (e.activation != Function::relu) return;
#pragma unroll
    for (float& sum : sums_) sum = at_least(sum, 0);
  }

  BARECUDA_DEVICE void activate_and_gate(const Epilogue& e) {
    activate_to_round<half_sums>(e, sums_);
    if (has_gate(M, Columns) && e.gated) {
#pragma unroll
      for (int i = 0; i < half_sums; ++i) sums_[i] *= sums_[half_sums + i];
    } else {
      activate_to_round<half_sums>(e, sums_ + half_sums);
    }
  }

  BARECUDA_DEVICE void store_slabs(const Pipeline& pipe, const TmaDescriptor& d_map, const Assignment& work,
                                   int row, char* shared, bool gated) {
#pragma unroll
    for (int column = 0; column < Columns; column += slab_columns) {
      if (gated && column == Columns / 2) break;
      char* slab = shared + pipe.slab_offset + (warp_ * pipe.slabs + slab_) * (slab_rows * row_bytes);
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
    if (pipe.is_persistent()) return;
    // A CTA with one tile ends here, since each jump to the kernel's end would wait for its instructions.
    tma_store_wait<0>();
    asm volatile("exit;");
  }

  BARECUDA_DEVICE void fill_slab(char* slab, int first_column) const {
    const float* sums = sums_ + first_column / 2;
    if constexpr (type == Scalar::f32) {
#pragma unroll
      for (int i = 0; i < slab_columns / 2; i += 2) {
        char* to = slab + swizzled(lane() / 4, i / 4 * 2 + lane() % 4 / 2) + i % 4 * 4 * row_bytes;
        reinterpret_cast<float2*>(to)[lane() % 2] = {sums[i], sums[i + 1]};
      }
    } else {
      const int row = lane() % 16;
      const int swizzle = row_bytes == 128 ? row % 8 : row % 8 / 2;
#pragma unroll
      for (int i = 0; i < slab_columns / 2; i += 8) {
        const int chunk = (i / 4 + lane() / 16) ^ swizzle;
        const auto pair = [&](int at) { return pack_pair<Stored<type>>(sums[i + at], sums[i + at + 1]); };
        stmatrix(shared_address(slab) + row * row_bytes + chunk * vector_bytes, pair(0), pair(2), pair(4),
                 pair(6));
      }
    }
  }

  /// A block's products run on while the next block's are issued, so each stage is released one late.
  template <int SliceBytes, bool NMajor = false>
  BARECUDA_DEVICE void multiply_slices(Ring<M, Columns>& ring, const Pipeline& pipe, int blocks) {
    constexpr bool has_halves = SliceBytes != k_block_bytes;
    const int a_half = (has_halves ? pipe.tile_rows : 1) * (k_block_bytes / 2 / vector_bytes);
    const int b_half = (has_halves ? Columns : 1) * (k_block_bytes / 2 / vector_bytes);
    const int a_rows = warp_ / 4 * warpgroup_rows * SliceBytes;
    const std::uint64_t first_a =
        wgmma_descriptor(shared_address(ring.a() - ring.offset()) + a_rows, SliceBytes);
    const std::uint64_t first_b = wgmma_descriptor(shared_address(ring.b() - ring.offset()), SliceBytes,
                                                   NMajor ? panel_columns * k_block_bytes : vector_bytes);
    Mbarrier previous{};
    __builtin_assume(blocks > 0);
    fence_registers(sums_);
#pragma unroll 1
    for (; blocks > 0; --blocks, ring.advance()) {
      const int stage = static_cast<uint32_t>(ring.offset()) / vector_bytes;
      ring.loaded().wait(ring.parity());
      wgmma_fence();
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        const int b_step =
            NMajor ? step * 16 * k_block_bytes / vector_bytes : step / 2 * b_half + step % 2 * 2;
        wgmma<Stored<type>, true, NMajor>(
            sums_, advance_descriptor(first_a, stage + step / 2 * a_half + step % 2 * 2),
            advance_descriptor(first_b, stage + b_step));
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
  BARECUDA_DEVICE void multiply_split(Ring<M, Columns>& ring, int blocks) {
    float block_sums[Columns / 2];
#pragma unroll 1
    for (int block = 0; block < blocks; ++block, ring.advance()) {
      uint32_t high[4][4];
      uint32_t low[4][4];
      ring.loaded().wait(ring.parity());
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        ldmatrix(high[step], shared_address(ring.a()) +
                                 swizzled(slab_rows * warp_ + lane() % 16, 2 * step + lane() / 16));
      }
#pragma unroll
      for (int i = 0; i < 16; ++i) low[i / 4][i % 4] = tf32_remainder(high[i / 4][i % 4]);
      const std::uint64_t b_high = wgmma_descriptor(shared_address(ring.b()), k_block_bytes);
      const std::uint64_t b_low = wgmma_descriptor(shared_address(ring.b_remainders()), k_block_bytes);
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
      for (int i = 0; i < Columns / 2; ++i) sums_[i] += block_sums[i];
    }
  }

  Releaser release_;
  int warp_;
  int slab_ = 0;
  Pair bias_[(Columns + bias_columns - 1) / bias_columns];
  float sums_[Columns / 2];
};

}  // namespace barecuda::gemm
