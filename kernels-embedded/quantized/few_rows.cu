// Products of quantised weights with up to 16 rows of x, at the speed of memory, and the two small kernels
// that may come before and after any product.
//
// A CTA takes a few strips, and its warps take turns along k. A warp keeps its columns of x in registers
// while it goes through the strips, and its partial sums in shared memory, so the warps meet only once, at
// the end. The rings fill while the kernel before is still running.
#include "epilogue.cuh"
#include "fetch.cuh"
#include "prepare.cuh"
#include "unpack.cuh"

namespace barecuda::frame::quantized {

/// The strips are dealt out to the CTAs in turn, which spreads the larger formats of a joined matrix. A gated
/// layer deals pairs: a strip of the first half, and the same strip of the second.
class Hand {
 public:
  BARECUDA_DEVICE explicit Hand(const FewRowsArguments& a)
      : pairs_(a.product.epilogue.gated),
        turns_(a.product.matrix.strips >> pairs_),
        size_(a.ctas.divide(turns_ + gridDim.x - 1 - blockIdx.x).quotient << pairs_) {}

  BARECUDA_DEVICE int size() const { return size_; }
  BARECUDA_DEVICE int operator[](int i) const {
    return blockIdx.x + (i >> pairs_) * gridDim.x + (i & pairs_) * turns_;
  }

 private:
  int pairs_, turns_, size_;
};

/// A warp's ring, which runs through the hand's strips for each of the warp's tiles along k.
class TileQueue {
 public:
  BARECUDA_DEVICE TileQueue(const FewRowsArguments& a, char* shared, const Strip* strips, int strip_count,
                            int warp)
      : a_(a),
        strips_(strips),
        strip_count_(strip_count),
        ring_(shared + warp * few_rows_stages * a.slot_bytes),
        tile_(warp) {
#if __CUDA_ARCH__ >= 900
    __shared__ uint64_t arrivals[few_rows_most_warps][few_rows_stages];
    arrivals_ = shared_address(arrivals[warp]);
    if (lane_index() < few_rows_stages) arrival(lane_index()).init(1);
    fence_mbarrier_init();
#endif
#pragma unroll 1
    for (int stage = 0; stage < few_rows_stages; ++stage) refill();
  }

  /// Waits for the oldest tile.
  BARECUDA_DEVICE const char* front() const {
#if __CUDA_ARCH__ >= 900
    arrival(stage()).wait((fetched_ / few_rows_stages + 1) % 2);
#else
    cp_async_wait<few_rows_stages - 1>();
    __syncwarp();
#endif
    return slot();
  }

  /// Gives the front's slot to the next tile that is not yet on its way.
  BARECUDA_DEVICE void refill() {
    __syncwarp();
    if (tile_ < a_.product.matrix.strip_tiles) {
      const Strip strip = strips_[strip_];
#if __CUDA_ARCH__ >= 900
      if (elect_one_lane()) {
        arrival(stage()).arrive_expecting(strip.tile_bytes);
        fetch_tile_in_bulk(shared_address(slot()), arrival(stage()), strip, tile_);
      }
#else
      fetch_tile(slot(), strip, tile_);
#endif
    }
    if constexpr (__CUDA_ARCH__ < 900) cp_async_commit();
    if (++strip_ == strip_count_) strip_ = 0, tile_ += a_.warps;
    ++fetched_;
  }

 private:
  BARECUDA_DEVICE int stage() const { return fetched_ % few_rows_stages; }
  BARECUDA_DEVICE char* slot() const { return ring_ + stage() * a_.slot_bytes; }
  BARECUDA_DEVICE Mbarrier arrival(int stage) const { return {arrivals_ + 8 * stage}; }

  const FewRowsArguments& a_;
  const Strip* strips_;
  int strip_count_;
  char* ring_;
  uint32_t arrivals_ = 0, fetched_ = 0;
  int tile_, strip_ = 0;
};

/// For each strip and warp, the accumulators of the lanes that have real rows.
class PartialSums {
 public:
  BARECUDA_DEVICE PartialSums(const FewRowsArguments& a, char* shared)
      : sums_(reinterpret_cast<float4*>(shared + a.sums_at)),
        quad_lanes_(min(a.row_pairs, 4)),
        warp_step_(8 * a.row_pairs),
        warps_(a.warps) {}

  BARECUDA_DEVICE bool lane_has_rows() const { return lane_index() % 4 < quad_lanes_; }
  BARECUDA_DEVICE int strip_step() const { return warps_ * warp_step_; }
  /// In the first strip. The accumulators of rows 8 to 15 follow `warp_size` later.
  BARECUDA_DEVICE float4* of_lane() const {
    return sums_ + warp_index() * warp_step_ + lane_index() / 4 * quad_lanes_ + lane_index() % 4;
  }

  /// Adds up the warps' sums in a fixed order.
  BARECUDA_DEVICE float total(int strip, int row, int strip_row) const {
    const float4* lane =
        sums_ + strip * strip_step() + row / 8 * warp_size + strip_row % 8 * quad_lanes_ + row % 8 / 2;
    const float* sums = &lane->x + strip_row / 8 * 2 + row % 2;
    float sum = 0;
    if (warps_ == few_rows_most_warps) {
#pragma unroll
      for (int warp = 0; warp < few_rows_most_warps; ++warp) sum += sums[4 * warp * warp_step_];
    } else {
#pragma unroll 4
      for (int warp = 0; warp < warps_; ++warp) sum += sums[4 * warp * warp_step_];
    }
    return sum;
  }

 private:
  float4* sums_;
  int quad_lanes_, warp_step_, warps_;
};

/// A lane's group of 32 columns of x, in one row of each run of 8.
template <int Runs>
struct Columns {
  uint4 words[Runs][4]{};

  BARECUDA_DEVICE Columns(const Product& product, const Prepared& x, int tile) {
    const int column = tile * tile_columns + lane_index() % 4 * group_columns;
#pragma unroll
    for (int run = 0; run < Runs; ++run) {
      const int row = 8 * run + lane_index() / 4;
      if (row >= product.rows || column >= product.matrix.columns) continue;
      const auto* from = reinterpret_cast<const uint4*>(x.data + row * x.stride + column * sizeof(Half));
#pragma unroll
      for (int j = 0; j < 4; ++j) words[run][j] = from[j];
    }
  }

  /// Word i of `words[run][j]` has the columns of piece i's pair j.
  template <class Tile>
  BARECUDA_DEVICE void multiply(float4 (&sums)[Runs], const Tile& tile) const {
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const uint32_t a[] = {tile.pair(0, i, j), tile.pair(1, i, j), tile.pair(0, i + 1, j),
                              tile.pair(1, i + 1, j)};
#pragma unroll
        for (int run = 0; run < Runs; ++run) {
          const uint4 b = words[run][j];
          mma<Half>(sums[run], a, i == 0 ? b.x : b.z, i == 0 ? b.y : b.w);
        }
      }
    }
  }
};

/// The small operands are as far away as the weights are, so they too start on their way ahead of the wait.
BARECUDA_DEVICE void prefetch_small_operands(const FewRowsArguments& a, const Hand& hand,
                                             const Strip* strips) {
  if (threadIdx.x < hand.size()) {
    const Rows& bias = a.product.epilogue.bias;
    if (bias.data != nullptr) prefetch_to_l2(bias.data + hand[threadIdx.x] * strip_rows * bias.step);
    if (const float* scales = strips[threadIdx.x].row_scales) prefetch_to_l2(scales);
  }
  constexpr int sector_bytes = 32;
  const uint32_t at = (blockIdx.x * warp_size + threadIdx.x) * sector_bytes;
  if (threadIdx.x >= warp_size || at >= a.input.columns * sizeof(Half)) return;
  if (a.input.weight != nullptr) prefetch_to_l2(a.input.weight + at);
  if (a.input.bias != nullptr) prefetch_to_l2(a.input.bias + at);
}

BARECUDA_DEVICE Prepared prepare_in_cta(const FewRowsArguments& a, char* shared) {
  __shared__ float scales[most_fused_rows];
  const Prepared x{shared + a.x_at, a.input.columns * int64_t{sizeof(Half)}, scales};
#pragma unroll 1
  for (int row = 0; row < a.product.rows; ++row) {
    const float scale = prepare_row(a.input, row, x.data + row * x.stride);
    if (threadIdx.x == 0) scales[row] = scale;
    __syncthreads();
  }
  return x;
}

/// A thread takes an element at a time. It starts the loads for its first before it waits for the other
/// warps.
BARECUDA_DEVICE void finish_hand(const FewRowsArguments& a, const Hand& hand, const Strip* strips,
                                 const PartialSums& partial, const float* x_scales, int warp) {
  const Epilogue& e = a.product.epilogue;
  const int strip_row = threadIdx.x % strip_rows;
  const int count = (hand.size() >> e.gated) * a.product.rows;
  if (2 * warp >= count) return named_barrier_arrive(1, blockDim.x);
#pragma unroll 1
  for (int first = 2 * warp; first < count; first += 2 * a.warps) {
    const int index = first + lane_index() / strip_rows;
    const auto [turn, row] = a.rows.divide(min(index, count - 1));
    const int strip = turn << e.gated;
    const Place place{.thread = uint32_t(hand[strip] * strip_rows + strip_row),
                      .columns = uint32_t(index < count ? e.columns : 0)};
    const Outputs<Singles<1>> outputs(e, place, plain_row(e.residual, row), plain_row(e.out, row));
    const float x_scale = x_scales == nullptr ? 1 : x_scales[row];
    const float scale = row_scale(strips[strip], strip_row);
    const float up_scale = row_scale(strips[strip + e.gated], strip_row);
    if (first == 2 * warp) named_barrier_sync<1>(blockDim.x);
    const float sum = partial.total(strip, row, strip_row) * scale * x_scale;
    const float up = e.gated ? partial.total(strip + 1, row, strip_row) * up_scale * x_scale : 0;
    outputs.store(e, {sum}, {up});
  }
}

template <int Runs>
BARECUDA_DEVICE void multiply_few_rows(const FewRowsArguments& a) {
  extern __shared__ __align__(16) char shared[];
  __shared__ Strip strips[few_rows_most_strips];
  const Product& product = a.product;
  // This early, the next launch moves in as the one before this leaves, and its fetches fill that pause.
  let_next_kernel_start();
  const Hand hand(a);
  if (hand.size() == 0) return wait_for_earlier_kernels();
  if (threadIdx.x < hand.size()) strips[threadIdx.x] = product.matrix.strip(hand[threadIdx.x]);
  __syncthreads();
  const int warp = warp_uniform(warp_index());
  TileQueue queue(a, shared, strips, hand.size(), warp);
  prefetch_small_operands(a, hand, strips);
  const PartialSums partial(a, shared);
  wait_for_earlier_kernels();

  const Prepared x = a.x_at == 0 ? product.x : prepare_in_cta(a, shared);
#pragma unroll 1
  for (int tile = warp; tile < product.matrix.strip_tiles; tile += a.warps) {
    const Columns<Runs> columns(product, x, tile);
    const bool continues = tile != warp && partial.lane_has_rows();
    float4* kept = partial.of_lane();
#pragma unroll 1
    for (int strip = 0; strip < hand.size(); ++strip, kept += partial.strip_step()) {
      float4 sums[Runs];
#pragma unroll
      for (int run = 0; run < Runs; ++run) sums[run] = continues ? kept[run * warp_size] : float4{};
      const Format format = uniform_format(strips[strip]);
      unpack<Share::groups>(queue.front(), format, [&](const auto& tile) { columns.multiply(sums, tile); });
      queue.refill();
#pragma unroll
      for (int run = 0; run < Runs; ++run) {
        if (partial.lane_has_rows()) kept[run * warp_size] = sums[run];
      }
    }
  }
  finish_hand(a, hand, strips, partial, x.scales, warp);
}

BARECUDA_DEVICE void prepare(const PrepareArguments& a) {
  follow_earlier_kernels();
  const float scale = prepare_row(a.input, blockIdx.x, a.out.data + blockIdx.x * a.out.stride);
  if (threadIdx.x == 0 && a.out.scales != nullptr) store_global(a.out.scales + blockIdx.x, scale);
}

template <class Access>
BARECUDA_DEVICE void quantized_finish(const FinishArguments& a) {
  const Place place = Place::in(a.tiling);
  const Access access(place);
  int64_t offset = place.row * a.sums.stride;
  follow_earlier_kernels();
  const Outputs<Access> outputs(a.epilogue, place, a.epilogue.residual.row(place.row),
                                a.epilogue.out.row(place.row));
  typename Outputs<Access>::Sums sums{}, ups{};
#pragma unroll 1
  for (int split = 0; split < a.splits; ++split, offset += a.split_bytes) {
    const auto more_sums = access.fetch(a.sums, a.sums.data + offset);
    const auto more_ups = access.fetch(a.ups, a.ups.data + offset);
    outputs.add(sums, a.sums, more_sums);
    outputs.add(ups, a.ups, more_ups);
  }
  outputs.store(a.epilogue, sums, ups);
}

// Two CTAs of the smaller kernel fit an SM.
BARECUDA_DEPENDENT_ENTRY(quantized_linear_8, few_rows_most_warps* warp_size, __CUDA_ARCH__ >= 800 ? 2 : 1)
(const __grid_constant__ FewRowsArguments a) { multiply_few_rows<1>(a); }
BARECUDA_DEPENDENT_ENTRY(quantized_linear_16, few_rows_most_warps* warp_size, 1)
(const __grid_constant__ FewRowsArguments a) { multiply_few_rows<2>(a); }
BARECUDA_OPERATION_ENTRY(quantized_prepare, prepare_threads, PrepareArguments, prepare)
BARECUDA_MAP_ENTRIES(quantized_finish, FinishArguments)

}  // namespace barecuda::frame::quantized
