// An entry for each group of primitives in <barecuda/device/...>.
#include <barecuda/device/activations.cuh>
#include <barecuda/device/cp_async.cuh>
#include <barecuda/device/dependent_launch.cuh>
#include <barecuda/device/divisor.hpp>
#include <barecuda/device/mma.cuh>
#include <barecuda/device/reduce.cuh>
#include <barecuda/device/vector.cuh>
#include <barecuda/indirect.hpp>

using namespace barecuda;
using namespace barecuda::device;

/// Rounds eight numbers a thread, once as a vector and once singly, and widens the two again.
template <class T>
__device__ void round_trip(const float* x, T* vectors, T* singles, float* widened) {
  const int first = 8 * threadIdx.x;
  float values[8];
  for (int i = 0; i < 8; ++i) values[i] = Vector<float>::load(x + first + i / 4 * 4)[i % 4];
  Vector<T>::pack(values).store(vectors + first);
  for (int i = 0; i < 8; ++i) store_float(singles + first + i, values[i]);
  const auto stored = Vector<T>::load(vectors + first);
  for (int i = 0; i < 8; ++i) widened[first + i] = i % 4 < 2 ? stored[i] : load_float(singles + first + i);
}

extern "C" __global__ void round_trip_f16(const float* x, Half* vectors, Half* singles, float* widened) {
  round_trip(x, vectors, singles, widened);
}

extern "C" __global__ void round_trip_bf16(const float* x, BFloat16* vectors, BFloat16* singles,
                                           float* widened) {
  round_trip(x, vectors, singles, widened);
}

extern "C" __global__ void activate(const float* in, float* out) {
  const float x = in[threadIdx.x];
  const float results[] = {relu(x),         leaky_relu(x, 0.25F), sigmoid(x),  silu(x),
                           device::tanh(x), gelu_tanh(x),         gelu_erf(x), fast_exp2(x)};
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = results[i];
}

extern "C" __global__ void reduce(const int* in, int* out) {
  __shared__ int scratch[2][32];
  const int x = in[threadIdx.x];
  const int results[] = {warp_reduce<4>(x, Sum{}),           warp_reduce(x, Min{}),
                         block_reduce(x, Sum{}, scratch[0]), block_reduce(x, Max{}, scratch[1]),
                         block_reduce(x, Min{}, scratch[0]), warp_uniform(x)};
  for (int i = 0; i < 6; ++i) out[6 * threadIdx.x + i] = results[i];
}

extern "C" __global__ void divide(const int* in, int* out, Divisor divisor) {
  const Division result = divisor.divide(in[threadIdx.x]);
  out[2 * threadIdx.x] = result.quotient;
  out[2 * threadIdx.x + 1] = result.remainder;
}

/// Each launch adds 1 to the reverse of what the one before wrote.
BARECUDA_DEPENDENT_ENTRY(follow, 32)(const int* __restrict__ in, int* __restrict__ out) {
  let_next_kernel_start();
  wait_for_earlier_kernels(in);
  out[threadIdx.x] = in[31 - threadIdx.x] + 1;
}

/// One warp takes the top left 16 x 16 of a bT, and of a b, for matrices of 64 x 64. Only the first `rows`
/// of `a` are read.
extern "C" __global__ void warp_products(const Half* a, const Half* b, int rows, float* out) {
  __shared__ __align__(128) char tiles[2][64 * 128];
  const int lane = lane_index();
  for (int i = lane; i < 2 * 64 * 8; i += warp_size) {
    const int row = i / 8 % 64;
    char* to = tiles[i / 512] + swizzled(row, i % 8);
    AsyncCopy<16> copy;
    copy.start(to, reinterpret_cast<const char*>((i < 512 ? a : b) + i % 512 * 8), i >= 512 || row < rows);
    copy.finish(to);
  }
  cp_async_commit();
  cp_async_wait<0>();
  __syncthreads();
  float4 d[4] = {};
  for (int step = 0; step < 4; ++step) {
    uint32_t left[4], by_rows[4], by_columns[4];
    ldmatrix(left, shared_address(tiles[0]) + swizzled(lane % 16, 2 * step + lane / 16));
    ldmatrix(by_rows, shared_address(tiles[1]) + swizzled(lane % 8 + lane / 16 * 8, 2 * step + lane / 8 % 2));
    ldmatrix_transposed(by_columns, shared_address(tiles[1]) + swizzled(16 * step + lane % 16, lane / 16));
    for (int j = 0; j < 2; ++j) {
      mma<Half>(d[j], left, by_rows[2 * j], by_rows[2 * j + 1]);
      mma<Half>(d[2 + j], left, by_columns[2 * j], by_columns[2 * j + 1]);
    }
  }
  for (int j = 0; j < 4; ++j) {
    float* to = out + (j / 2 * 16 + lane / 4) * 16 + j % 2 * 8 + lane % 4 * 2;
    store_global(to, float2{d[j].x, d[j].y});
    store_global(to + 8 * 16, float2{d[j].z, d[j].w});
  }
}

/// Each block of an indirect grid adds its number, plus 1, to its own element.
extern "C" __global__ void number_blocks(int* out, const barecuda::GridSize* grid) {
  barecuda::for_each_block(*grid, [&](uint3 block) {
    const unsigned index = (block.z * grid->y + block.y) * grid->x + block.x;
    if (threadIdx.x == 0) out[index] += index + 1;
  });
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include <barecuda/device/cluster.cuh>
#include <barecuda/device/tma.cuh>
#include <barecuda/device/wgmma.cuh>

/// One warpgroup takes a bT + a b for matrices of 64 x 64, which come and go through TMA.
extern "C" __global__ void warpgroup_products(const __grid_constant__ TmaDescriptor a,
                                              const __grid_constant__ TmaDescriptor b,
                                              const __grid_constant__ TmaDescriptor out) {
  __shared__ __align__(1024) char tiles[3][64 * 128];
  __shared__ uint64_t barrier;
  const Mbarrier loaded{shared_address(&barrier)};
  if (threadIdx.x == 0) {
    loaded.init(1);
    fence_mbarrier_init();
  }
  __syncthreads();
  if (warp_index() == 0 && elect_one_lane()) {
    loaded.arrive_expecting(2 * sizeof(tiles[0]));
    tma_load({shared_address(tiles[0]), loaded}, a, {});
    tma_load({shared_address(tiles[1]), loaded}, b, {});
  }
  loaded.wait(0);

  const auto fragment = [&](int tile, int step) {
    return shared_address(tiles[tile]) +
           swizzled(16 * warp_index() + lane_index() % 16, 2 * step + lane_index() / 16);
  };
  const uint64_t left = wgmma_descriptor(shared_address(tiles[0]), 128);
  const uint64_t right = wgmma_descriptor(shared_address(tiles[1]), 128);
  uint32_t fragments[4][4];
  for (int step = 0; step < 4; ++step) ldmatrix(fragments[step], fragment(0, step));
  float d[32];
  wgmma_fence();
  wgmma<Half, false>(d, left, right);
  for (int step = 1; step < 4; ++step)
    wgmma<Half>(d, advance_descriptor(left, 2 * step), advance_descriptor(right, 2 * step));
  for (int step = 0; step < 4; ++step)
    wgmma<Half, true, true>(d, fragments[step], advance_descriptor(right, 128 * step));
  wgmma_commit();
  wgmma_wait<0>();
  fence_registers(d);

  for (int step = 0; step < 4; ++step) {
    const auto pair = [&](int i) { return pack_pair<Half>(d[8 * step + 2 * i], d[8 * step + 2 * i + 1]); };
    stmatrix(fragment(2, step), pair(0), pair(1), pair(2), pair(3));
  }
  fence_async_proxy();
  named_barrier_sync<1>(warpgroup_size);
  if (threadIdx.x == 0) {
    tma_store(out, {}, shared_address(tiles[2]));
    tma_store_wait<0>();
  }
}

/// The two blocks of a cluster swap 32 values.
extern "C" __global__ void swap_blocks(int* values) {
  __shared__ __align__(16) int boxes[2][32];
  __shared__ uint64_t barrier;
  const Mbarrier arrived{shared_address(&barrier)};
  boxes[0][threadIdx.x] = values[32 * blockIdx.x + threadIdx.x];
  fence_async_proxy();
  if (threadIdx.x == 0) {
    arrived.init(1);
    arrived.arrive_expecting(sizeof(boxes[1]));
    fence_mbarrier_init();
  }
  cluster_sync();
  if (threadIdx.x == 0)
    send_to_block(1 - blockIdx.x, shared_address(boxes[1]), arrived, shared_address(boxes[0]),
                  sizeof(boxes[0]));
  arrived.wait(0);
  values[32 * blockIdx.x + threadIdx.x] = boxes[1][threadIdx.x];
  cluster_sync_relaxed();
}
#endif
