// The one part of the API that is device code. .ci/kernels compiles it.

#include <barecuda/indirect.hpp>

extern "C" __global__ void count_blocks(const barecuda::GridSize* grid, unsigned* count) {
  barecuda::for_each_block(*grid, [&](uint3 block) {
    if (threadIdx.x == 0 && block.z < grid->z) atomicAdd(count, 1);
  });
}
