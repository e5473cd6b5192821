// Uniform and normal numbers. An element depends on the seed, the offset and its own index, and nothing else.
#include "../frame/philox.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// From 0 up to 1, in steps of 2^-24.
BARECUDA_DEVICE float uniform(uint32_t bits) { return (bits >> 8) * 0x1p-24F; }

/// The Box-Muller transform.
BARECUDA_DEVICE float2 normal_pair(uint32_t first, uint32_t second) {
  const float radius = sqrtf(-2 * logf(positive_uniform(first)));
  float sine, cosine;
  sincospif(2 * uniform(second), &sine, &cosine);
  return {radius * cosine, radius * sine};
}

BARECUDA_DEVICE void fill_randomly(const RandomArguments& a) {
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  follow_earlier_kernels();

  const uint4 bits = philox(load_integer(a.seed, 0), load_integer(a.offset, 0), thread, 0);
  Values<randoms_per_thread> variates{{uniform(bits.x), uniform(bits.y), uniform(bits.z), uniform(bits.w)}};
  if (a.normal) {
    const float2 low = normal_pair(bits.x, bits.y), high = normal_pair(bits.z, bits.w);
    variates = {{low.x, low.y, high.x, high.y}};
  }
#pragma unroll
  for (int i = 0; i < randoms_per_thread; ++i) {
    const uint32_t index = thread * randoms_per_thread + i;
    const float value = fminf(fmaxf(fmaf(a.scale, variates[i], a.shift), a.least), a.most);
    if (index < a.count) store_as(a.out.type, a.out.row(index), value);
  }
}

BARECUDA_OPERATION_ENTRY(random_fill, map_threads, RandomArguments, fill_randomly)

}  // namespace barecuda::frame
