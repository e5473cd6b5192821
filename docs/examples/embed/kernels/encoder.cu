#include <cuda_fp16.h>

#include <type_traits>

#include "encoder.hpp"

namespace embed::kernels {

constexpr unsigned whole_warp = 0xffffffffU;
constexpr int per_thread = max_width / row_threads;

/// Where the GPU can, a kernel starts while the one before it drains. No memory may be touched before this.
__device__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;\n\tgriddepcontrol.wait;" ::: "memory");
#endif
}

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(whole_warp, value, step);
  return value;
}

__device__ float warp_max(float value) {
  for (int step = 16; step > 0; step /= 2) value = fmaxf(value, __shfl_xor_sync(whole_warp, value, step));
  return value;
}

template <int Warps>
__device__ float block_sum(float value, float (&partial)[Warps]) {
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  float total = 0;
  for (const float part : partial) total += part;
  return total;
}

/// The row stays in registers, so the variance costs no second read and can be taken about the mean.
template <class T, class Load>
__device__ void normalise_row(T* out, const T* gamma, const T* beta, int width, float epsilon, Load load) {
  __shared__ float sums[row_threads / 32], squares[row_threads / 32];
  float values[per_thread], scales[per_thread], shifts[per_thread];
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    // Clamping rather than branching puts all of a thread's loads in flight at once.
    const int column = min(static_cast<int>(threadIdx.x) + i * row_threads, width - 1);
    values[i] = load(column);
    scales[i] = gamma[column];
    shifts[i] = beta[column];
  }
  const auto inside = [&](int i) { return threadIdx.x + i * row_threads < width; };
  float sum = 0, square = 0;
#pragma unroll
  for (int i = 0; i < per_thread; ++i) sum += inside(i) ? values[i] : 0;
  const float mean = block_sum(sum, sums) / width;
#pragma unroll
  for (int i = 0; i < per_thread; ++i) square += inside(i) ? (values[i] - mean) * (values[i] - mean) : 0;
  const float inverse = rsqrtf(block_sum(square, squares) / width + epsilon);
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    if (inside(i)) out[threadIdx.x + i * row_threads] = (values[i] - mean) * inverse * scales[i] + shifts[i];
  }
}

template <class T>
__device__ void embed_tokens(T* out, const int* requests, int pitch, const T* words, const T* positions,
                             const T* segments, const T* gamma, const T* beta, int width, float epsilon) {
  await_previous_kernel();
  const int* request = requests + size_t{blockIdx.y} * pitch;
  const size_t token = blockIdx.x < request[0] ? request[1 + blockIdx.x] : 0;
  out += (size_t{blockIdx.y} * gridDim.x + blockIdx.x) * width;
  normalise_row(out, gamma, beta, width, epsilon, [&](int column) {
    return float(words[token * width + column]) + float(segments[column]) +
           float(positions[blockIdx.x * width + column]);
  });
}

template <class T>
__device__ void add_norm(T* x, const T* update, const T* gamma, const T* beta, int width, float epsilon) {
  await_previous_kernel();
  const size_t row = size_t{blockIdx.x} * width;
  normalise_row(x + row, gamma, beta, width, epsilon,
                [&](int column) { return float(x[row + column]) + float(update[row + column]); });
}

/// A warp a row, which it holds in registers.
template <class T>
__device__ void softmax(T* weights, const float* scores, const int* requests, int pitch, int rows,
                        int length) {
  await_previous_kernel();
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  const size_t start = (size_t{blockIdx.y} * rows + row) * length;
  const int count = requests[size_t{blockIdx.y} * pitch];
  float values[max_length / 32];
  float top = -INFINITY, sum = 0;
#pragma unroll
  for (int i = 0; i < max_length / 32; ++i) {
    const int column = threadIdx.x + 32 * i;
    const float score = scores[start + min(column, length - 1)];
    values[i] = column < count ? score : -INFINITY;
    top = fmaxf(top, values[i]);
  }
  top = warp_max(top);
  for (float& value : values) sum += value = __expf(value - top);
  const float inverse = 1 / warp_sum(sum);
#pragma unroll
  for (int i = 0; i < max_length / 32; ++i) {
    if (const int column = threadIdx.x + 32 * i; column < length)
      weights[start + column] = values[i] * inverse;
  }
}

/// Scaling to unit length cancels the division by the token count.
template <class T>
__device__ void pool(float* vectors, const T* x, const int* requests, int pitch, int length, int width) {
  __shared__ float squares[max_width / 32];
  await_previous_kernel();
  const int count = threadIdx.x < width ? requests[size_t{blockIdx.x} * pitch] : 0;
  x += size_t{blockIdx.x} * length * width + threadIdx.x;
  float sum = 0;
#pragma unroll 16
  for (int token = 0; token < count; ++token) sum += float(x[token * width]);
  const float norm = sqrtf(block_sum(sum * sum, squares));
  if (threadIdx.x < width) vectors[size_t{blockIdx.x} * width + threadIdx.x] = sum / fmaxf(norm, 1e-12F);
}

}  // namespace embed::kernels

using namespace embed::kernels;

#define ENTRIES(T, SUFFIX)                                                                                 \
  extern "C" __global__ void embed_tokens_##SUFFIX(T* out, const int* requests, int pitch, const T* words, \
                                                   const T* positions, const T* segments, const T* gamma,  \
                                                   const T* beta, int width, float epsilon) {              \
    embed_tokens(out, requests, pitch, words, positions, segments, gamma, beta, width, epsilon);           \
  }                                                                                                        \
  extern "C" __global__ void add_norm_##SUFFIX(T* x, const T* update, const T* gamma, const T* beta,       \
                                               int width, float epsilon) {                                 \
    add_norm(x, update, gamma, beta, width, epsilon);                                                      \
  }                                                                                                        \
  extern "C" __global__ void masked_softmax_##SUFFIX(T* weights, const float* scores, const int* requests, \
                                                     int pitch, int rows, int length) {                    \
    softmax(weights, scores, requests, pitch, rows, length);                                               \
  }                                                                                                        \
  extern "C" __global__ void __launch_bounds__(max_width) mean_pool_##SUFFIX(                              \
      float* vectors, const T* x, const int* requests, int pitch, int length, int width) {                 \
    pool(vectors, x, requests, pitch, length, width);                                                      \
  }                                                                                                        \
  static_assert(std::is_same_v<decltype(embed_tokens_##SUFFIX), Embed<T>> &&                               \
                std::is_same_v<decltype(add_norm_##SUFFIX), AddNorm<T>> &&                                 \
                std::is_same_v<decltype(masked_softmax_##SUFFIX), Softmax<T>> &&                           \
                std::is_same_v<decltype(mean_pool_##SUFFIX), Pool<T>>)

ENTRIES(float, f32);
ENTRIES(__half, f16);

// Tells barecuda that these entries wait for the previous kernel themselves.
#if __CUDA_ARCH__ >= 900
extern "C" {
__device__ char barecuda_dependent_embed_tokens_f32, barecuda_dependent_embed_tokens_f16;
__device__ char barecuda_dependent_add_norm_f32, barecuda_dependent_add_norm_f16;
__device__ char barecuda_dependent_masked_softmax_f32, barecuda_dependent_masked_softmax_f16;
__device__ char barecuda_dependent_mean_pool_f32, barecuda_dependent_mean_pool_f16;
}
#endif
