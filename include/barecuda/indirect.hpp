#pragma once

// Indirect dispatch: a grid whose size lives on the device, so that no readback has to learn it.
// Launch a one-dimensional grid of `kernel.resident_blocks(block)` and pass a tensor that holds a `GridSize`;
// the kernel walks that grid with `for_each_block`. This header needs no other, and compiles under nvcc.

namespace barecuda {

/// The blocks of a grid along `x`, `y` and `z`. An earlier kernel usually writes it.
struct GridSize {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

#ifdef __CUDACC__
/// Calls `body(uint3 block)` once for each block of `grid`, with all the threads of a resident block.
/// A barrier follows each call, so `body` may reuse shared memory. An empty grid does nothing.
template <class Body>
__device__ __forceinline__ void for_each_block(GridSize grid, Body body) {
  const unsigned long long plane = static_cast<unsigned long long>(grid.x) * grid.y;
  for (unsigned long long next = blockIdx.x; next < plane * grid.z; next += gridDim.x) {
    const unsigned long long within = next % plane;
    body(make_uint3(within % grid.x, within / grid.x, next / plane));
    __syncthreads();
  }
}
#endif

}  // namespace barecuda
