// Every name of the device headers. .ci/kernels compiles it for the lowest tier and for the highest.

#include <barecuda/device/activations.cuh>
#include <barecuda/device/cp_async.cuh>
#include <barecuda/device/dependent_launch.cuh>
#include <barecuda/device/divisor.hpp>
#include <barecuda/device/mma.cuh>
#include <barecuda/device/reduce.cuh>
#include <barecuda/device/vector.cuh>

using namespace barecuda::device;
using barecuda::Half;

static_assert(Number<float> && Number16<barecuda::BFloat16> && Divisor::of(3).value == 3);

BARECUDA_DEVICE float activated(float x) {
  return relu(x) + leaky_relu(x, 0.1F) + sigmoid(x) + silu(x) + gelu_tanh(x) + gelu_erf(x) +
         barecuda::device::tanh(x) + at_least(fast_exp2(x), 1);
}

BARECUDA_DEPENDENT_ENTRY(numbers, 64)(const Half* __restrict__ x, Half* y, Divisor width) {
  __shared__ float scratch[warp_size];
  let_next_kernel_start();
  wait_for_earlier_kernels(x);
  const Division place =
      width.divide(warp_uniform(warp_index()) * warp_size + keep_in_register(lane_index()));
  prefetch_to_l2(x + place.quotient);
  const auto in = Vector<Half>::load(x + Vector<Half>::count * place.remainder);
  const float2 pair = unpack_pair<Half>(pack_pair<Half>(in[0], load_float(x)));
  const float out[]{block_reduce(activated(pair.x), Sum{}, scratch),
                    warp_reduce<8>(shuffle_xor(pair.y, 1), Max{}) + warp_reduce(pair.y, Min{})};
  Vector<Half, 2>::pack(out).store(y);
  const uint32_t bits = __shfl_sync(all_lanes, load_global<Bits<4>>(x), 0);
  store_global(y + 2, round_to_tf32(bits) ^ tf32_remainder(bits));
  store_float(y + 4, out[0]);
}

extern "C" __global__ void fragments(const char* x, float4* y) {
  __shared__ alignas(128) char tile[4096];
  char* to = tile + swizzled(lane_index(), warp_index());
  AsyncCopy<16> copy;
  copy.start(to, x, true);
  cp_async_commit();
  copy.finish(to);
  cp_async_wait<0>();
  named_barrier_sync<1>(64);
  named_barrier_arrive(2, 64);
  named_barrier_sync(3, 64);
  uint32_t a[4], b[4];
  ldmatrix(a, shared_address(to));
  ldmatrix_transposed(b, shared_address(to));
  *y = load_shared(shared_address(tile));
  mma<Half>(*y, a, b[0], b[1]);
}

#if __CUDA_ARCH__ >= 900
#include <barecuda/device/cluster.cuh>
#include <barecuda/device/tma.cuh>
#include <barecuda/device/wgmma.cuh>

__device__ void hopper(const TmaDescriptor& map, uint32_t tile, Mbarrier full) {
  if (elect_one_lane()) full.init(warpgroup_size);
  fence_mbarrier_init();
  cluster_sync_relaxed();
  shrink_registers<24>();
  prefetch_descriptor(map);
  tma_prefetch(map, {});
  full.arrive_expecting(1024);
  tma_load(TmaDestination{.address = tile, .barrier = full, .blocks = 3}, map, {});
  tma_load_im2col({tile, full}, map, {}, {});
  if (!full.has_passed(0)) full.wait(0);
  grow_registers<232>();

  float sums[8]{};
  uint32_t a[4]{};
  const uint64_t b = wgmma_descriptor(tile, 128);
  wgmma_fence();
  wgmma<Half, false>(sums, b, advance_descriptor(b, 2));
  wgmma<Half, true, true>(sums, a, b);
  wgmma_commit();
  wgmma_wait<0>();
  fence_registers(sums);
  fence_registers(a);

  stmatrix(tile, a[0], a[1], a[2], a[3]);
  fence_async_proxy();
  tma_store(map, {}, tile);
  tma_store_wait<0>();
  send_to_block(1, tile, full, tile, 1024);
  Mbarrier{address_in_block(full.address, 1)}.arrive_in_cluster_if(true);
  full.arrive();
  cluster_sync();
}
#endif
