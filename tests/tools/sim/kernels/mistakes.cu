// Mistakes that a GPU hides, or shows only now and then. Each runs as one block of 64 threads on 64 numbers.
#include <cuda_pipeline_primitives.h>

#include "entries.hpp"

__global__ void overrun_global(int* data, int wrong) { data[threadIdx.x + wrong] = 1; }

__global__ void overrun_shared(int* data, int wrong) {
  __shared__ int tile[64];
  tile[threadIdx.x + wrong] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void overrun_local(int* data, int wrong) {
  int own[8];
  for (int i = 0; i < 8; ++i) own[i] = data[i];
  if (own[threadIdx.x % 8 + 100 * wrong] == -1) data[0] = 0;
}

__global__ void misalign(int* data, int wrong) {
  if (threadIdx.x == 5) *reinterpret_cast<int4*>(data + wrong) = {1, 2, 3, 4};
}

__global__ void read_unwritten(int* data, int wrong) {
  __shared__ char tile[64];
  if (threadIdx.x < 64 - wrong) tile[threadIdx.x] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void read_too_soon(int* data, int wrong) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  if (wrong == 0) __syncthreads();
  if (threadIdx.x >= 32) data[threadIdx.x] = tile[threadIdx.x - 32];
}

__global__ void write_too_soon(int* data, int wrong) {
  __shared__ int tile[64];
  for (int round = 0; round < data[0] + 2; ++round) {
    tile[threadIdx.x] = round;
    __syncthreads();
    data[threadIdx.x] *= tile[63 - threadIdx.x];
    if (wrong == 0) __syncthreads();
  }
}

__global__ void trust_lockstep(int* data, int wrong) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  if (wrong == 0) __syncwarp();
  data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void read_copy_too_soon(int* data, int wrong) {
  __shared__ int tile[2][64];
  for (int stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&tile[stage][threadIdx.x], &data[threadIdx.x], sizeof(int));
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  __syncthreads();
  const int value = tile[wrong][63 - threadIdx.x];
  __pipeline_wait_prior(0);
  data[threadIdx.x] = value;
}

__global__ void skip_barrier(int* data, int wrong) {
  if (threadIdx.x < 64 - 16 * wrong) __syncthreads();
  data[threadIdx.x] = 1;
}

__global__ void wait_at_other_barrier(int* data, int wrong) {
  if (threadIdx.x < 32 * wrong) asm volatile("bar.sync 1;");
  __syncthreads();
  data[threadIdx.x] = 1;
}

__global__ void write_through_const(const int* data, int wrong) {
  if (wrong != 0) const_cast<int*>(data)[threadIdx.x] = 0;
}
