#include "digest.hpp"

extern "C" __global__ void digest(unsigned* out, const unsigned* in, unsigned count, int rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = digest_pair(in[i], in[count + i], rounds);
}
