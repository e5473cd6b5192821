// Direct convolutions of `ELEMENT`: one pipeline over tiles and slices of channels, around each main loop.
#include <barecuda/device/dependent_launch.cuh>

#include "cores.cuh"
#include "epilogue.cuh"

namespace barecuda::conv {

/// A block's position in its work.
struct Cursor {
  int tile;
  int slice = 0;
  int stage = 0;

  BARECUDA_DEVICE void advance(const Arguments& a) {
    if (++stage == a.stages) stage = 0;
    if (++slice < a.filters.slices) return;
    slice = 0;
    tile += a.workers;
  }

  BARECUDA_DEVICE int patch(const Arguments& a) const { return stage * a.patch.bytes; }
  BARECUDA_DEVICE int weights(const Arguments& a) const { return a.shared.weights + slice * a.filters.bytes; }
};

/// Waits for the copies of the oldest stage.
BARECUDA_DEVICE void wait_for_stage(int stages) {
  static_assert(max_stages == 2);
  if (stages == 1) cp_async_wait<0>();
  cp_async_wait<1>();
}

/// Starts the block's weights and bias on their way to L2, while the kernel before this one finishes.
template <class T>
BARECUDA_DEVICE void prefetch_filters(const Arguments& a, Slot first, int count) {
  constexpr int line = 128 / sizeof(T);
  count = min(count, a.output.channels - first.filter);
  const T* weights = static_cast<const T*>(a.w) + first.filter * a.filters.filter_pitch;
#pragma unroll 1
  for (int64_t i = threadIdx.x * line; i < count * a.filters.filter_pitch; i += blockDim.x * line)
    prefetch_to_l2(weights + i);
  if (a.bias != nullptr && !a.widens && int(threadIdx.x) * line < count)
    prefetch_to_l2(static_cast<const T*>(a.bias) + first.filter + threadIdx.x * line);
}

template <class T, int Width>
BARECUDA_DEVICE void load_bias(const Arguments& a, int first_slot, float* bias) {
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < a.filters.slots.value * Width; i += blockDim.x) {
    const Slot slot(a, first_slot + i / Width, Width);
    const int filter = slot.filter + i % Width;
    bias[i] = a.bias != nullptr && filter < slot.end ? load_addend<T>(a, a.bias, filter) : 0;
  }
}

template <Core Kind, class T, int Pixels, int Run>
BARECUDA_DEVICE void convolve(const Arguments& a) {
  extern __shared__ __align__(128) char shared[];
  using Loop = MainLoop<Kind, T, Pixels, Run>;
  constexpr int width = Loop::slot_width;
  const Filters& f = a.filters;
  const Division block = a.columns.divide(blockIdx.x);
  const int first_slot = block.remainder * f.slots.value;
  float* bias = reinterpret_cast<float*>(shared + a.shared.bias);

  let_next_kernel_start();
  if (block.quotient == 0) prefetch_filters<T>(a, Slot(a, first_slot, width), f.slots.value * width);
  const Loop loop(a, shared);
  const PatchLoader<T> patches(a);
  // Threads past the last row only load. They multiply as the first row does, and have no filter to store.
  const Division place = f.slots.divide(Kind == Core::mma ? warp_index() : threadIdx.x);
  const bool idle = place.quotient >= a.rows;
  const Crossing crossing{keep_in_register(idle ? 0 : place.quotient), keep_in_register(place.remainder)};
  const Slot slot(a, first_slot + crossing.slot, width);
  const int filter = keep_in_register(slot.filter + loop.share(crossing).filter);
  const int filters = keep_in_register(idle ? 0 : slot.end - filter);
  const int channel = Slot(a, first_slot, width).channel;
  const int end = f.slices > 1 ? min(channel + f.bundle_channels, a.input.channels) : a.input.channels;
  Cursor ahead{block.quotient};
  Cursor here = ahead;
  const auto fetch = [&] {
    patches.load(origin_of(a, ahead.tile), channel + ahead.slice * f.slice_chunks.value * chunk_elements<T>,
                 a.patch.folded ? f.bundle_channels : end, shared + ahead.patch(a));
    if (ahead.tile != block.quotient) return;
    // The weights come with the first tile, and stay.
    loop.load(first_slot, ahead.slice, shared + ahead.weights(a));
    if (ahead.slice == 0) load_bias<T, width>(a, first_slot, bias);
  };
  wait_for_earlier_kernels();

#pragma unroll 1
  while (here.tile < a.tiles) {
    const int tile = here.tile;
    float sums[Pixels][Run] = {};
#pragma unroll 1
    do {
      // The first time, this fills every stage. After that, it refills the one that was last read.
#pragma unroll 1
      do {
        if (ahead.tile < a.tiles) fetch();
        cp_async_commit();
        ahead.advance(a);
      } while (ahead.stage != here.stage);
      wait_for_stage(a.stages);
      __syncthreads();
      loop.accumulate(crossing, shared + here.patch(a), shared + here.weights(a), sums);
      __syncthreads();
      here.advance(a);
    } while (here.slice != 0);
    if (filters <= 0) continue;
    const Share share = loop.share(crossing);
    const Epilogue<T, Pixels, Run, Kind != Core::depthwise> epilogue(
        a, shared, origin_of(a, tile), share, filter, filters, bias + share.slot * width + share.filter);
    epilogue.finish(sums);
  }
}

}  // namespace barecuda::conv

using namespace barecuda;

#define BARECUDA_ENTRY(core, pixels, run, threads)                                                           \
  BARECUDA_DEPENDENT_ENTRY(core##_##pixels##x##run, threads, 1)(const __grid_constant__ conv::Arguments a) { \
    conv::convolve<conv::Core::core, ELEMENT, pixels, run>(a);                                               \
  }

BARECUDA_CONV_DEPTHWISE_ENTRIES(BARECUDA_ENTRY)
#ifdef TENSOR_CORES
BARECUDA_CONV_MMA_ENTRIES(BARECUDA_ENTRY)
#else
BARECUDA_CONV_FMA_ENTRIES(BARECUDA_ENTRY)
#endif
