// Ordinary CUDA C++, for what nvcc makes of it.
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>

#include "entries.hpp"

namespace cg = cooperative_groups;

struct Span {
  int first;
  short step;
  char count;
};

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int square(int n) { return n * n; }
__device__ __noinline__ Span reversed(Span span) {
  return {span.first + span.step * (span.count - 1), static_cast<short>(-span.step), span.count};
}
__device__ __noinline__ void expand(int* to, Span span) {
  for (int i = 0; i < span.count; ++i) to[i] = span.first + i * span.step;
}
__device__ int (*functions[2])(int) = {fibonacci, square};

__global__ void call_functions(int* out) {
  const int lane = threadIdx.x;
  int values[8];
  expand(values, reversed({lane, 3, 8}));
  out[2 * lane] = functions[lane % 2](lane % 12);
  out[2 * lane + 1] = values[lane % 8];
}

extern "C" {
__constant__ short grid_of_shorts[2][3] = {{1, -2}, {4, 5, 6}};
__device__ float halves[4] = {0.5F, 1.5F};
__device__ float* second_half = &halves[1];
}

__global__ void read_tables(int* out) {
  const int i = threadIdx.x;
  out[i] = grid_of_shorts[i / 3][i % 3] * 100 + static_cast<int>(2 * second_half[i % 3]) + "abcdef"[i] - 'a';
}

__global__ void library_math(double* out, const float* x) {
  const float a = x[threadIdx.x];
  out += 8 * threadIdx.x;
  out[0] = sinf(a * 40000);
  out[1] = powf(a, 1.7F);
  out[2] = erff(a);
  out[3] = logf(a) + expf(a) + tanhf(a);
  out[4] = exp(double{a}) + log(double{a});
  out[5] = cos(1e6 * a);
  out[6] = fmod(1e9 * a, 7.0) + rsqrt(double{a});
  out[7] = static_cast<double>(static_cast<long long>(1e15 * a) / (threadIdx.x + 3));
}

__global__ void diverge(int* out, int live_threads) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  if (threadIdx.x >= live_threads) return;
  int steps = 0;
  for (unsigned n = threadIdx.x + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
  int most = steps;
  for (int distance = 4; distance > 0; distance /= 2) most = max(most, tile.shfl_xor(most, distance));
  out[2 * threadIdx.x] = most;
  out[2 * threadIdx.x + 1] = __syncthreads_count(steps % 2);
}

__global__ void take_lock(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *total = __ldcg(total) + static_cast<int>(threadIdx.x);
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void rotate_across_grid(int* values, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int taken = values[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = taken;
    grid.sync();
  }
}

/// The first sum is the last block's, and the second is made by atomics.
__global__ void __launch_bounds__(64)
    last_block_sums(float* sums, float* partial, unsigned* arrived, const float* x) {
  __shared__ float values[64];
  __shared__ bool last;
  values[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
  atomicAdd(&sums[1], values[threadIdx.x]);
  for (unsigned half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) values[threadIdx.x] += values[threadIdx.x + half];
  }
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = values[0];
    __threadfence();
    last = atomicInc(arrived, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!last || threadIdx.x != 0) return;
  sums[0] = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) sums[0] += __ldcg(&partial[block]);
}

__global__ void __maxnreg__(96) keep_many_values(float* data) {
  float values[128];
#pragma unroll
  for (int i = 0; i < 128; ++i) values[i] = __ldcg(&data[i]);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 128; ++i) __stcg(&data[127 - i], values[i]);
}

__global__ void greet(int limit) {
  printf("<%u %s %5.2f %lld %c %#x%%>", blockIdx.x, "text", 1.5F * blockIdx.x, -(1LL << 40), 'z', 255);
  assert(blockIdx.x < limit);
}
