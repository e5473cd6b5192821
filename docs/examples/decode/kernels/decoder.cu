#include "entries.hpp"

static __device__ float warp_dot(const float* a, const float* b, int count) {
  float sum = 0;
  for (int i = threadIdx.x; i < count; i += 32) sum += a[i] * b[i];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  return sum;
}

__global__ void embed(float* x, const float* table, const float* positions, const int* tokens,
                      const Length* length) {
  const unsigned last = length->x - 1;
  x[threadIdx.x] = table[tokens[last] * width + threadIdx.x] + positions[last * width + threadIdx.x];
}

__global__ void project(float* out, const float* weights, const float* x, int inputs, Projection kind) {
  float value = warp_dot(weights + blockIdx.x * inputs, x, inputs);
  if (kind != Projection::residual) value *= rsqrtf(warp_dot(x, x, inputs) / inputs);
  if (kind == Projection::normed_relu) value = fmaxf(value, 0);
  if (threadIdx.x == 0) out[blockIdx.x] = kind == Projection::residual ? out[blockIdx.x] + value : value;
}

__global__ void remember(float* cache, const float* qkv, const Length* length) {
  cache[(length->x - 1) * 2 * width + threadIdx.x] = qkv[width + threadIdx.x];
}

__global__ void score(float* scores, const float* qkv, const float* cache, const Length* length) {
  barecuda::for_each_block(*length, [&](uint3 block) {
    const float value = warp_dot(qkv, cache + block.x * 2 * width, width) * rsqrtf(width);
    if (threadIdx.x == 0) scores[block.x] = value;
  });
}

__global__ void attend(float* out, const float* scores, const float* cache, const Length* length) {
  float peak = -INFINITY;
  for (unsigned t = 0; t < length->x; ++t) peak = fmaxf(peak, scores[t]);
  float total = 0;
  float sum = 0;
  for (unsigned t = 0; t < length->x; ++t) {
    const float weight = expf(scores[t] - peak);
    total += weight;
    sum += weight * cache[(2 * t + 1) * width + threadIdx.x];
  }
  out[threadIdx.x] = sum / total;
}

__global__ void choose(int* tokens, Length* length, int* running, const float* logits, int limit) {
  int best = 0;
  for (int token = 1; token < vocabulary; ++token) best = logits[token] > logits[best] ? token : best;
  const int next = length->x++;
  if (tokens[next] < 0) tokens[next] = best;
  *running = next + 1 < limit;
}
