#pragma once

// One declaration of each entry serves the .cu file, the host's lookup and the simulator's stand-in.

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define ENTRY extern "C" __global__
#else
#define ENTRY
#endif

struct RowPair {
  const float* first;
  const float* second;
};

ENTRY void axpy(float* y, const float* x, float a, std::size_t n);
/// Stores the architecture of the tier's PTX, such as 750.
ENTRY void which_tier(int* out);
/// Idles for `delay` cycles first, which gives missing ordering time to show.
ENTRY void mix(unsigned* out, const unsigned* a, const unsigned* b, unsigned salt, int n, int delay);
/// Adds up `words` of dynamic shared memory and one static word, each set to 1.
ENTRY void count_shared(int* out, int words);
ENTRY void poke(int* target);
/// Each block adds 1 to `arrived`, waits for all the others, and stores what it then sees.
ENTRY void rendezvous(int* arrived, int* seen);
/// Takes 1 from `counter`, adds 1 to `passes`.
ENTRY void count_down(int* counter, int* passes);
ENTRY void sum_slice(float* out, const float* data, std::uint64_t size);
ENTRY void add_rows(float* out, RowPair rows, int n);
/// Adds the global `step` to the global `tally`, and stores the result.
ENTRY void bump(int* out);
ENTRY void count_unequal(unsigned* out, const std::uint8_t* data, std::uint64_t size, unsigned value);
/// On sm90 it declares dependent launch.
ENTRY void increment(int* value);
/// Only on sm90: each block stores its rank in its cluster.
ENTRY void cluster_rank(int* out);

#undef ENTRY
