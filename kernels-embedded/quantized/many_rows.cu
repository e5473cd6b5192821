// Products of quantised weights with more rows of x than 16, on the tensor cores.
//
// The weights are the A operand, so they go from their tiles into registers and never return to shared
// memory. Each warp has two strips of its own. x is the B operand, which the CTA shares. In each step a warp
// unpacks one tile of each strip, and multiplies them by 128 columns of x.
#include "fetch.cuh"
#include "unpack.cuh"
#include "warp_work.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include <barecuda/device/reduce.cuh>
#include <barecuda/device/tma.cuh>
#include <barecuda/device/wgmma.cuh>
#endif

namespace barecuda::frame::quantized {

inline constexpr int tile_steps = tile_columns / 16;
/// A stage of x is two panels, each with 128 bytes of every row.
inline constexpr int panel_steps = 4;
inline constexpr int panel_columns = 16 * panel_steps;
inline constexpr int panel_row_bytes = panel_columns * sizeof(Half);

using Fragments = uint32_t[tile_steps][4];

BARECUDA_DEVICE void unpack_tile(Fragments& fragments, const char* slot, Format format) {
  unpack<Share::pieces>(slot, format, [&](const auto& tile) {
#pragma unroll
    for (int step = 0; step < tile_steps; ++step) {
#pragma unroll
      for (int r = 0; r < 4; ++r) fragments[step][r] = tile.pair(r % 2, step / 2, step % 2 * 2 + r / 2);
    }
  });
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// Each stage has both panels of x, and then a tile of every strip.
template <int TileRows>
class Pipeline {
 public:
  static constexpr int panel_bytes = TileRows * panel_row_bytes;

  BARECUDA_DEVICE Pipeline(const Ring& ring, char* shared) : ring_(ring), shared_(shared) {
    __shared__ uint64_t barriers[2 * hopper_most_stages];
    barriers_ = shared_address(barriers);
    if (threadIdx.x < 2 * ring.stages) {
      Mbarrier{barriers_ + 8 * threadIdx.x}.init(threadIdx.x % 2 == 0 ? 1 : hopper_warps);
      fence_mbarrier_init();
    }
  }

  BARECUDA_DEVICE Mbarrier full() const { return {barriers_ + 16 * stage_}; }
  BARECUDA_DEVICE Mbarrier empty() const { return {barriers_ + 16 * stage_ + 8}; }
  BARECUDA_DEVICE int parity() const { return parity_; }
  BARECUDA_DEVICE char* x() const {
    return shared_ + stage_ * hopper_stage_bytes(TileRows, ring_.slot_bytes);
  }
  BARECUDA_DEVICE char* slot(int strip) const { return x() + 2 * panel_bytes + strip * ring_.slot_bytes; }
  BARECUDA_DEVICE void advance() {
    if (++stage_ == ring_.stages) stage_ = 0, parity_ ^= 1;
  }

 private:
  const Ring& ring_;
  char* shared_;
  uint32_t barriers_;
  int stage_ = 0, parity_ = 0;
};

/// One warp, in which a lane looks after each strip. The first weights start ahead of the wait.
template <int TileRows>
BARECUDA_DEVICE void produce(const ManyRowsArguments& a, Pipeline<TileRows> pipeline) {
  constexpr int strips = hopper_warps * warp_strips;
  const int lane = lane_index();
  const WarpWork<TileRows, hopper_warps> work(a, lane % strips / warp_strips);
  const Strip strip = work.strip(lane % warp_strips);
  const int bytes = 2 * pipeline.panel_bytes + warp_reduce<strips>(strip.tile_bytes, Sum{});
  const auto& map = reinterpret_cast<const TmaDescriptor&>(a.x_map);
  if (lane == 0) prefetch_descriptor(map);
#pragma unroll 1
  for (int step = 0; step < work.tiles; ++step, pipeline.advance()) {
    const int tile = work.first_tile + step;
    pipeline.empty().wait(pipeline.parity() ^ 1);
    if (lane == 0) pipeline.full().arrive_expecting(bytes);
    __syncwarp();
    if (lane < strips) fetch_tile_in_bulk(shared_address(pipeline.slot(lane)), pipeline.full(), strip, tile);
    if (step == 0) wait_for_earlier_kernels();
    if (lane < 2) {
      tma_load({shared_address(pipeline.x()) + lane * pipeline.panel_bytes, pipeline.full()}, map,
               {tile * tile_columns + lane * panel_columns, work.first_row, 0, 0});
    }
  }
}

/// A warp unpacks each strip's tile while the products of the other strip run.
template <int TileRows>
BARECUDA_DEVICE void consume(const ManyRowsArguments& a, Pipeline<TileRows> pipeline, char* shared,
                             int warp) {
  const WarpWork<TileRows, hopper_warps> work(a, warp);
  const Format formats[] = {uniform_format(work.strip(0)), uniform_format(work.strip(1))};
  float sums[warp_strips][TileRows / 2]{};
  Fragments fragments[warp_strips];
  Mbarrier previous{};
  follow_earlier_kernels();
#pragma unroll 1
  for (int step = 0; step < work.tiles; ++step, pipeline.advance()) {
    pipeline.full().wait(pipeline.parity());
    const uint64_t x = wgmma_descriptor(shared_address(pipeline.x()), panel_row_bytes);
#pragma unroll
    for (int i = 0; i < warp_strips; ++i) {
      unpack_tile(fragments[i], pipeline.slot(warp_strips * warp + i), formats[i]);
#pragma unroll
      for (auto& fragment : fragments[i]) fence_registers(fragment);
      wgmma_fence();
#pragma unroll
      for (int k = 0; k < tile_steps; ++k) {
        const int chunks = k / panel_steps * (pipeline.panel_bytes / 16) + k % panel_steps * 2;
        wgmma<Half>(sums[i], fragments[i][k], advance_descriptor(x, chunks));
      }
      wgmma_commit();
      wgmma_wait<1>();
      if (i == 0 && step > 0 && elect_one_lane()) previous.arrive();
    }
    previous = pipeline.empty();
  }
  wgmma_wait<0>();
#pragma unroll
  for (auto& strip_sums : sums) fence_registers(strip_sums);
  named_barrier_sync<1>(hopper_warps * warp_size);
  work.finish(sums, shared);
}

template <int TileRows>
BARECUDA_DEVICE void multiply_on_hopper(const ManyRowsArguments& a) {
  extern __shared__ __align__(1024) char shared[];
  if (WarpWork<TileRows, hopper_warps>(a, 0).first_row >= a.product.rows) return wait_for_earlier_kernels();
  const Pipeline<TileRows> pipeline(a.ring, shared);
  const int warp = warp_uniform(warp_index());
  __syncthreads();
  if (warp >= hopper_warps) {
    shrink_registers<40>();
    if (warp == hopper_warps) produce(a, pipeline);
  } else {
    grow_registers<232>();
    consume(a, pipeline, shared, warp);
  }
}

BARECUDA_DEPENDENT_ENTRY(quantized_linear_wgmma_64, hopper_threads, 1)
(const __grid_constant__ ManyRowsArguments a) { multiply_on_hopper<64>(a); }
BARECUDA_DEPENDENT_ENTRY(quantized_linear_wgmma_128, hopper_threads, 1)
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
                                    const Fragments (&fragments)[warp_strips], const char* x) {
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
  const WarpWork<portable_rows, portable_warps> work(a, warp_index());
  if (work.first_row >= a.product.rows) return wait_for_earlier_kernels();
  char* tiles = shared + x_stages * x_stage_bytes + warp_index() * warp_strips * a.ring.slot_bytes;
  const Strip strips[] = {work.strip(0), work.strip(1)};
  const Format formats[] = {uniform_format(strips[0]), uniform_format(strips[1])};
  const auto x_stage = [&](int step) { return shared + step % x_stages * x_stage_bytes; };
  const auto fetch_weights = [&](int step) {
#pragma unroll
    for (int i = 0; i < warp_strips; ++i)
      fetch_tile(tiles + i * a.ring.slot_bytes, strips[i], work.first_tile + step);
  };
  fetch_weights(0);
  follow_earlier_kernels();
  fetch_x(a.product, x_stage(0), work.first_row, work.first_tile);

  float4 sums[warp_strips][portable_rows / 8]{};
#pragma unroll 1
  for (int step = 0; step < work.tiles; ++step) {
    cp_async_commit();
    cp_async_wait<0>();
    __syncthreads();
    Fragments fragments[warp_strips];
#pragma unroll
    for (int i = 0; i < warp_strips; ++i)
      unpack_tile(fragments[i], tiles + i * a.ring.slot_bytes, formats[i]);
    __syncwarp();
    if constexpr (x_stages == 1) {
      multiply_tiles(sums, fragments, x_stage(step));
      __syncthreads();
    }
    if (step + 1 < work.tiles) {
      fetch_weights(step + 1);
      fetch_x(a.product, x_stage(step + 1), work.first_row, work.first_tile + step + 1);
    }
    if constexpr (x_stages == 2) multiply_tiles(sums, fragments, x_stage(step));
  }
  __syncthreads();
  work.finish(reinterpret_cast<float(&)[warp_strips][portable_rows / 2]>(sums), shared);
}

BARECUDA_DEPENDENT_ENTRY(quantized_linear_mma, portable_threads, 2)
(const __grid_constant__ ManyRowsArguments a) { multiply_portably(a); }

#endif

}  // namespace barecuda::frame::quantized
