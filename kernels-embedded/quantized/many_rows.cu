// Products of quantised weights with more rows of x than 16, on the tensor cores.
//
// The weights are the A operand, so they go from their tiles into registers and never return to shared
// memory. Each warp has two strips of its own. x is the B operand, which the CTA shares. In each step a warp
// unpacks one tile of each strip, and multiplies them by 128 columns of x.
#include "epilogue.cuh"
#include "unpack.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include <barecuda/device/tma.cuh>
#include <barecuda/device/wgmma.cuh>
#endif

namespace barecuda::frame::quantized {

inline constexpr int tile_steps = tile_columns / 16;
/// A stage of x is two panels, each with 128 bytes of every row.
inline constexpr int panel_steps = 4;
inline constexpr int panel_columns = 16 * panel_steps;
inline constexpr int panel_row_bytes = panel_columns * sizeof(Half);

using Fragments = uint32_t[warp_strips][tile_steps][4];

/// A warp's part of the product: two neighbouring strips, or in a gated layer one of each half.
template <int Rows>
class WarpWork {
 public:
  BARECUDA_DEVICE explicit WarpWork(const ManyRowsArguments& a) : a_(a) {
    const Matrix& matrix = a.product.matrix;
    const Division band = a.bands.divide(blockIdx.z);
    split_ = band.quotient;
    first_row = (band.remainder * gridDim.x + blockIdx.x) * Rows;
    first_tile = split_ * a.split_tiles;
    tiles = min(a.split_tiles, matrix.strip_tiles - first_tile);
#pragma unroll
    for (int i = 0; i < warp_strips; ++i) strips_[i] = matrix.strip(strip_index(i));
  }

  BARECUDA_DEVICE int stage_bytes() const { return warp_strips * a_.ring.slot_bytes; }

  BARECUDA_DEVICE void fetch_weights(char* stage, int step) const {
    if (step >= tiles) return;
#pragma unroll
    for (int i = 0; i < warp_strips; ++i)
      fetch_tile(stage + i * a_.ring.slot_bytes, strips_[i], first_tile + step);
  }

  BARECUDA_DEVICE void unpack_weights(Fragments& fragments, const char* stage) const {
#pragma unroll
    for (int i = 0; i < warp_strips; ++i) {
      unpack<Share::pieces>(stage + i * a_.ring.slot_bytes, strips_[i].format, [&](const auto& tile) {
#pragma unroll
        for (int step = 0; step < tile_steps; ++step) {
#pragma unroll
          for (int r = 0; r < 4; ++r)
            fragments[i][step][r] = tile.pair(r % 2, step / 2, step % 2 * 2 + r / 2);
        }
      });
    }
    __syncwarp();
  }

  /// Transposes the sums through `shared`, which the CTA must be done with, so that lanes store packets.
  BARECUDA_DEVICE void finish(const float (&sums)[warp_strips][Rows / 2], char* shared) const {
    const Product& product = a_.product;
    const Epilogue& e = product.epilogue;
    const int lane = lane_index();
    float* staged = reinterpret_cast<float*>(shared) + warp_index() * Rows * staged_row_floats;
    const int row_lanes = e.gated ? 2 : 4;
    const int round_rows = e.gated ? 16 : 8;
    const int column = (lane & (row_lanes - 1)) * Packet::count;
    const int rows = min(Rows, product.rows - first_row);
    const auto outputs_of = [&](int row) {
      const bool real = row < rows;
      return Outputs<Packet>(e, {.row = uint32_t(real ? split_ * product.rows + first_row + row : 0),
                                 .thread = uint32_t(warp_number() * row_lanes + column / Packet::count),
                                 .columns = uint32_t(real ? e.columns : 0)});
    };
    int row = lane >> (e.gated ? 1 : 2);
    Outputs<Packet> next = outputs_of(row);

#pragma unroll
    for (int half = 0; half < 2 * warp_strips; ++half) {
      const int strip_row = half % 2 * 8 + lane / 4;
      const float scale =
          scale_or_one(product.matrix.row_scale(strip_index(half / 2) * strip_rows + strip_row));
      float* to = staged + lane % 4 * 2 * staged_row_floats + half / 2 * strip_rows + strip_row;
#pragma unroll
      for (int i = 0; i < Rows / 4; ++i)
        to[(i / 2 * 8 + i % 2) * staged_row_floats] =
            scale * sums[half / 2][i / 2 * 4 + half % 2 * 2 + i % 2];
    }
    __syncwarp();

#pragma unroll 1
    for (; row < rows; row += round_rows) {
      const Outputs<Packet> outputs = next;
      next = outputs_of(row + round_rows);
      const float scale =
          product.x.scales == nullptr ? 1 : load_global<float>(product.x.scales + first_row + row);
      const auto packet = [&](int first) -> Values<Packet::count> {
        const auto* from = reinterpret_cast<const float4*>(staged + row * staged_row_floats + first);
        const float4 u = from[0], v = from[1];
        return {{scale * u.x, scale * u.y, scale * u.z, scale * u.w, scale * v.x, scale * v.y, scale * v.z,
                 scale * v.w}};
      };
      outputs.store(e, packet(column), e.gated ? packet(column + strip_rows) : Values<Packet::count>{});
    }
  }

  int first_row, first_tile, tiles;

 private:
  BARECUDA_DEVICE static int warp_number() { return blockIdx.y * (blockDim.x / warp_size) + warp_index(); }

  /// A warp past the edge repeats the last strip.
  BARECUDA_DEVICE int strip_index(int i) const {
    const int strips = a_.product.matrix.strips;
    return min(a_.product.epilogue.gated ? warp_number() + i * (strips / 2) : warp_strips * warp_number() + i,
               strips - 1);
  }

  const ManyRowsArguments& a_;
  int split_;
  Strip strips_[warp_strips];
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// Two warpgroups take turns: while one's `wgmma` instructions run, the other unpacks. The barrier that
/// passes the turn also shows that a stage of x is free, so there is no producer warp.
template <int Rows>
BARECUDA_DEVICE void multiply_on_hopper(const ManyRowsArguments& a) {
  constexpr int threads = hopper_warps * warp_size;
  constexpr int panel_bytes = Rows * panel_row_bytes;
  constexpr int x_stage_bytes = 2 * panel_bytes;
  extern __shared__ __align__(1024) char shared[];
  __shared__ uint64_t arrivals[hopper_x_stages];
  const WarpWork<Rows> work(a);
  if (work.first_row >= a.product.rows) return wait_for_earlier_kernels();

  const auto& map = reinterpret_cast<const TmaDescriptor&>(a.x_map);
  const auto arrival = [&](int step) { return Mbarrier{shared_address(arrivals + step % hopper_x_stages)}; };
  const auto x_stage = [&](int step) {
    return shared_address(shared) + step % hopper_x_stages * x_stage_bytes;
  };
  const auto fetch_x = [&](int step) {
    if (step >= work.tiles) return;
    arrival(step).arrive_expecting(x_stage_bytes);
#pragma unroll
    for (int panel = 0; panel < 2; ++panel) {
      tma_load({x_stage(step) + panel * panel_bytes, arrival(step)}, map,
               {(work.first_tile + step) * tile_columns + panel * panel_columns, work.first_row, 0, 0});
    }
  };
  const int warpgroup = warp_uniform(threadIdx.x / warpgroup_size);
  const bool fetches_x = threadIdx.x == warpgroup_size;
  if (fetches_x) {
    prefetch_descriptor(map);
    for (int step = 0; step < hopper_x_stages; ++step) arrival(step).init(1);
    fence_mbarrier_init();
  }
  char* ring = shared + hopper_x_stages * x_stage_bytes + warp_index() * a.ring.stages * work.stage_bytes();
#pragma unroll 1
  for (int step = 0; step < a.ring.stages; ++step) {
    work.fetch_weights(ring + step * work.stage_bytes(), step);
    cp_async_commit();
  }
  __syncthreads();
  follow_earlier_kernels();
#pragma unroll 1
  for (int step = 0; step < hopper_x_stages && fetches_x; ++step) fetch_x(step);

  float sums[warp_strips][Rows / 2]{};
  if (warpgroup == 1) named_barrier_arrive(1, threads);
#pragma unroll 1
  for (int step = 0, stage = 0; step < work.tiles; ++step) {
    char* tiles = ring + stage * work.stage_bytes();
    if (++stage == a.ring.stages) stage = 0;
    Fragments fragments;
    wait_for_oldest(a.ring.stages);
    work.unpack_weights(fragments, tiles);
    arrival(step).wait(step / hopper_x_stages % 2);
    const uint64_t x = wgmma_descriptor(x_stage(step), panel_row_bytes);
#pragma unroll
    for (int i = 0; i < warp_strips; ++i) {
      fence_registers(sums[i]);
#pragma unroll
      for (auto& fragment : fragments[i]) fence_registers(fragment);
    }
    named_barrier_sync(1 + warpgroup, threads);
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < tile_steps; ++k) {
      const int chunks = k / panel_steps * (panel_bytes / 16) + k % panel_steps * 2;
#pragma unroll
      for (int i = 0; i < warp_strips; ++i)
        wgmma<Half>(sums[i], fragments[i][k], advance_descriptor(x, chunks));
    }
    wgmma_commit();
    if (warpgroup == 0 || step + 1 < work.tiles) named_barrier_arrive(2 - warpgroup, threads);
    work.fetch_weights(tiles, step + a.ring.stages);
    cp_async_commit();
    if (fetches_x && step > 0) fetch_x(step - 1 + hopper_x_stages);
    wgmma_wait<0>();
#pragma unroll
    for (int i = 0; i < warp_strips; ++i) fence_registers(sums[i]);
  }
  __syncthreads();
  work.finish(sums, shared);
}

BARECUDA_DEPENDENT_ENTRY(quantized_linear_wgmma_64, hopper_warps* warp_size, 1)
(const __grid_constant__ ManyRowsArguments a) { multiply_on_hopper<64>(a); }
BARECUDA_DEPENDENT_ENTRY(quantized_linear_wgmma_128, hopper_warps* warp_size, 1)
(const __grid_constant__ ManyRowsArguments a) { multiply_on_hopper<128>(a); }

#else

inline constexpr int portable_threads = portable_warps * warp_size;
inline constexpr int portable_panel_bytes = portable_rows * panel_row_bytes;

BARECUDA_DEVICE void fetch_x(const Product& product, char* stage, int first_row, int tile) {
  constexpr int row_chunks = tile_columns * sizeof(Half) / vector_bytes;
  constexpr int round_rows = portable_threads / row_chunks;
  const int chunk = threadIdx.x % row_chunks, row = threadIdx.x / row_chunks;
  const int column = tile * tile_columns + chunk * 8;
  const char* from = product.x.data + (first_row + row) * product.x.stride + column * sizeof(Half);
  char* to = stage + chunk / 8 * portable_panel_bytes + swizzled(row, chunk % 8);
  const int rows = column < product.matrix.columns ? product.rows - first_row - row : 0;
  AsyncCopy<vector_bytes> copies[portable_rows / round_rows];
#pragma unroll
  for (int i = 0; i < portable_rows; i += round_rows)
    copies[i / round_rows].start(to + i * panel_row_bytes, from + i * product.x.stride, i < rows);
#pragma unroll
  for (int i = 0; i < portable_rows; i += round_rows) copies[i / round_rows].finish(to + i * panel_row_bytes);
}

BARECUDA_DEVICE void multiply_tiles(float4 (&sums)[warp_strips][portable_rows / 8],
                                    const Fragments& fragments, const char* x) {
  const int lane = lane_index();
#pragma unroll
  for (int k = 0; k < tile_steps; ++k) {
    const uint32_t first = shared_address(x) + k / panel_steps * portable_panel_bytes +
                           swizzled(lane / 16 * 8 + lane % 8, k % panel_steps * 2 + lane / 8 % 2);
#pragma unroll
    for (int run = 0; run < portable_rows / 8; run += 2) {
      uint32_t b[4];
      ldmatrix(b, first + 8 * run * panel_row_bytes);
#pragma unroll
      for (int i = 0; i < warp_strips; ++i) {
        mma<Half>(sums[i][run], fragments[i][k], b[0], b[1]);
        mma<Half>(sums[i][run + 1], fragments[i][k], b[2], b[3]);
      }
    }
  }
}

/// The registers are the weights' second pipeline stage, and x has two in shared memory. Without `cp.async`
/// it has one, which leaves room for a second CTA to run meanwhile.
BARECUDA_DEVICE void multiply_portably(const ManyRowsArguments& a) {
  constexpr int x_stages = __CUDA_ARCH__ >= 800 ? 2 : 1;
  constexpr int x_stage_bytes = 2 * portable_panel_bytes;
  extern __shared__ __align__(16) char shared[];
  const WarpWork<portable_rows> work(a);
  if (work.first_row >= a.product.rows) return wait_for_earlier_kernels();
  char* tiles = shared + x_stages * x_stage_bytes + warp_index() * work.stage_bytes();
  const auto x_stage = [&](int step) { return shared + step % x_stages * x_stage_bytes; };
  work.fetch_weights(tiles, 0);
  follow_earlier_kernels();
  fetch_x(a.product, x_stage(0), work.first_row, work.first_tile);

  float4 sums[warp_strips][portable_rows / 8]{};
#pragma unroll 1
  for (int step = 0; step < work.tiles; ++step) {
    cp_async_commit();
    cp_async_wait<0>();
    __syncthreads();
    Fragments fragments;
    work.unpack_weights(fragments, tiles);
    if constexpr (x_stages == 1) {
      multiply_tiles(sums, fragments, x_stage(step));
      __syncthreads();
    }
    work.fetch_weights(tiles, step + 1);
    if (step + 1 < work.tiles)
      fetch_x(a.product, x_stage(step + 1), work.first_row, work.first_tile + step + 1);
    if constexpr (x_stages == 2) multiply_tiles(sums, fragments, x_stage(step));
  }
  __syncthreads();
  work.finish(reinterpret_cast<const float(&)[warp_strips][portable_rows / 2]>(sums), shared);
}

BARECUDA_DEPENDENT_ENTRY(quantized_linear_mma, portable_threads, 2)
(const __grid_constant__ ManyRowsArguments a) { multiply_portably(a); }

#endif

}  // namespace barecuda::frame::quantized
