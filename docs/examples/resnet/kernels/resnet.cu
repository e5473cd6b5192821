#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "signatures.hpp"

namespace resnet {

template <class T, int Lanes>
struct alignas(sizeof(T) * Lanes) Packet {
  T lane[Lanes];
};

/// No input is below zero, and such floats have the order of their bits as signed integers, which `T` is.
template <class T, int Lanes>
__device__ void max_pool(const Packet<T, Lanes>* in, Packet<T, Lanes>* out, Planes p) {
  const unsigned depth = p.depth / Lanes, width = (p.width + 1) / 2, height = (p.height + 1) / 2;
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned pixel = i / depth, line = pixel / width, plane = line / height;
  if (plane >= p.count) return;
  const int x = 2 * (pixel - line * width), y = 2 * (line - plane * height);

  // Clamping repeats a pixel of the window, which cannot change its maximum, so all nine loads go out at
  // once.
  Packet<T, Lanes> window[9];
#pragma unroll
  for (int tap = 0; tap < 9; ++tap) {
    const int row = min(max(y + tap / 3 - 1, 0), p.height - 1),
              column = min(max(x + tap % 3 - 1, 0), p.width - 1);
    window[tap] = in[((plane * p.height + row) * p.width + column) * depth + (i - pixel * depth)];
  }
#pragma unroll
  for (int tap = 1; tap < 9; ++tap) {
#pragma unroll
    for (int j = 0; j < Lanes; ++j) {
      window[0].lane[j] = max(window[0].lane[j], window[tap].lane[j]);
    }
  }
  out[i] = window[0];
}

template <class T>
__device__ void max_pool(const void* in, void* out, Planes p, int lanes) {
  using Wide = Packet<T, 16 / sizeof(T)>;
  if (lanes > 1) return max_pool(static_cast<const Wide*>(in), static_cast<Wide*>(out), p);
  max_pool(static_cast<const Packet<T, 1>*>(in), static_cast<Packet<T, 1>*>(out), p);
}

template <class T>
__device__ void mean_pool(const void* in, void* out, Planes p) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, pixels = p.height * p.width;
  if (i >= p.count * p.depth) return;
  const T* first = static_cast<const T*>(in) + i / p.depth * pixels * p.depth + i % p.depth;
  float sum = 0;
#pragma unroll 7
  for (int pixel = 0; pixel < pixels; ++pixel) sum += static_cast<float>(first[pixel * p.depth]);
  static_cast<T*>(out)[i] = static_cast<T>(sum / pixels);
}

/// Gives every thread the same result, combined in a fixed order.
template <class Combine>
__device__ float across_block(float value, Combine combine) {
  __shared__ float warps[softmax_threads / 32];
  for (int offset = 16; offset > 0; offset /= 2) value = combine(value, __shfl_xor_sync(~0U, value, offset));
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  value = warps[0];
  for (int warp = 1; warp < softmax_threads / 32; ++warp) value = combine(value, warps[warp]);
  return value;
}

}  // namespace resnet

using resnet::Planes;

extern "C" __global__ void max_pool_16(const void* in, void* out, Planes planes, int lanes) {
  resnet::max_pool<short>(in, out, planes, lanes);
}
extern "C" __global__ void max_pool_32(const void* in, void* out, Planes planes, int lanes) {
  resnet::max_pool<int>(in, out, planes, lanes);
}
extern "C" __global__ void mean_pool_f32(const void* in, void* out, Planes planes) {
  resnet::mean_pool<float>(in, out, planes);
}
extern "C" __global__ void mean_pool_f16(const void* in, void* out, Planes planes) {
  resnet::mean_pool<__half>(in, out, planes);
}
extern "C" __global__ void mean_pool_bf16(const void* in, void* out, Planes planes) {
  resnet::mean_pool<__nv_bfloat16>(in, out, planes);
}

extern "C" __global__ void softmax(const float* logits, float* probabilities, int columns) {
  logits += static_cast<size_t>(blockIdx.x) * columns;
  probabilities += static_cast<size_t>(blockIdx.x) * columns;
  float largest = -INFINITY;
  for (int i = threadIdx.x; i < columns; i += resnet::softmax_threads) largest = fmaxf(largest, logits[i]);
  largest = resnet::across_block(largest, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += resnet::softmax_threads) sum += expf(logits[i] - largest);
  sum = resnet::across_block(sum, [](float a, float b) { return a + b; });
  for (int i = threadIdx.x; i < columns; i += resnet::softmax_threads)
    probabilities[i] = expf(logits[i] - largest) / sum;
}
