#pragma once

#ifdef __CUDACC__
#define BOTH_SIDES __host__ __device__
#else
#define BOTH_SIDES
#endif

/// Stands for a model: two words in, one out, and as much arithmetic as `rounds` asks for.
BOTH_SIDES inline unsigned digest_pair(unsigned a, unsigned b, int rounds) {
  for (int round = 0; round < rounds; ++round) a = (a ^ (a >> 15U)) * 2246822519U + b;
  return a;
}

using Digest = void(unsigned* out, const unsigned* in, unsigned count, int rounds);
