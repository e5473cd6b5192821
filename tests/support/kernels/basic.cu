#include "entries.hpp"

static __device__ std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void axpy(float* y, const float* x, float a, std::size_t n) {
  if (thread_index() < n) y[thread_index()] += a * x[thread_index()];
}

__global__ void which_tier(int* out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__;
#endif
}

__global__ void mix(unsigned* out, const unsigned* a, const unsigned* b, unsigned salt, int n, int delay) {
  for (const long long start = clock64(); clock64() - start < delay;) __threadfence();
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = a[i] * 2654435761U + (b[i] ^ salt);
}

__global__ void count_shared(int* out, int words) {
  extern __shared__ int dynamic[];
  __shared__ int total;
  if (threadIdx.x == 0) total = 1;
  for (int i = threadIdx.x; i < words; i += blockDim.x) dynamic[i] = 1;
  __syncthreads();
  for (int i = threadIdx.x; i < words; i += blockDim.x) atomicAdd(&total, dynamic[words - 1 - i]);
  __syncthreads();
  if (threadIdx.x == 0) *out = total;
}

__global__ void poke(int* target) { *target = 1; }

__global__ void rendezvous(int* arrived, int* seen) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < gridDim.x) continue;
  seen[blockIdx.x] = atomicAdd(arrived, 0);
}

__global__ void count_down(int* counter, int* passes) {
  --*counter;
  ++*passes;
}

__global__ void sum_slice(float* out, const float* data, std::uint64_t size) {
  float sum = 0;
#pragma unroll 1
  for (std::uint64_t i = 0; i < size; ++i) sum += data[i];
  *out = sum;
}

__global__ void add_rows(float* out, RowPair rows, int n) {
  if (threadIdx.x < n) out[threadIdx.x] = rows.first[threadIdx.x] + rows.second[threadIdx.x];
}

extern "C" {
__device__ int tally;
__constant__ int step;
}

__global__ void bump(int* out) { *out = tally += step; }

__global__ void count_unequal(unsigned* out, const std::uint8_t* data, std::uint64_t size, unsigned value) {
  for (std::uint64_t i = thread_index(); i < size; i += std::uint64_t{gridDim.x} * blockDim.x) {
    if (data[i] != value) atomicAdd(out, 1);
  }
}

__global__ void increment(int* value) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  ++*value;
}

#if __CUDA_ARCH__ >= 900
extern "C" {
__device__ char barecuda_dependent_increment;
}

__global__ void cluster_rank(int* out) {
  int rank = 0;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  out[blockIdx.x] = rank;
}
#endif
