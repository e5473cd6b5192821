// The Hopper kernel. One block stays on each SM. One of its threads feeds shared memory through TMA, and up
// to three warpgroups take 64 rows each.
//
// Exponentials cost as much time as the products, so the two are made to overlap. The warpgroups take turns
// at the tensor cores, and in its turn one starts the scores of a tile together with the mixing of the one
// before.
#pragma once

#include <barecuda/device/tma.cuh>
#include <barecuda/device/wgmma.cuh>

#include "softmax.cuh"

namespace barecuda::attention {

/// One thread's position in a ring of stages. A stage has a barrier for being filled and one for being freed.
class Ring {
 public:
  BARECUDA_DEVICE Ring(uint32_t first_stage, uint32_t first_barrier, int stages, int stage_bytes)
      : first_stage_(first_stage),
        first_barrier_(first_barrier),
        stages_(stages),
        stage_bytes_(stage_bytes) {}

  /// Called by one warp.
  BARECUDA_DEVICE void init(int readers) const {
    if (lane_index() >= 2 * stages_) return;
    Mbarrier{first_barrier_ + 8 * lane_index()}.init(lane_index() % 2 == 0 ? 1 : readers);
  }

  /// For the loading thread: waits until the next stage is free, and gives the place for its copies.
  BARECUDA_DEVICE TmaDestination fill() {
    freed().wait(parity_ ^ 1);
    filled().arrive_expecting(stage_bytes_);
    const TmaDestination to{address(), filled()};
    advance();
    return to;
  }

  struct Stage {
    uint32_t address;
    Mbarrier freed;

    /// Each warp calls it once, when its products have finished reading.
    BARECUDA_DEVICE void release() const { freed.arrive_in_cluster_if(lane_index() == 0); }
  };

  /// For the warps that multiply: waits until the next stage is filled.
  BARECUDA_DEVICE Stage take() {
    filled().wait(parity_);
    const Stage stage{address(), freed()};
    advance();
    return stage;
  }

 private:
  BARECUDA_DEVICE uint32_t address() const { return first_stage_ + index_ * stage_bytes_; }
  BARECUDA_DEVICE Mbarrier filled() const { return {first_barrier_ + 16 * index_}; }
  BARECUDA_DEVICE Mbarrier freed() const { return {first_barrier_ + 16 * index_ + 8}; }
  BARECUDA_DEVICE void advance() {
    const bool wraps = index_ + 1 == stages_;
    index_ = wraps ? 0 : index_ + 1;
    parity_ ^= wraps;
  }

  uint32_t first_stage_;
  uint32_t first_barrier_;
  int stages_;
  int stage_bytes_;
  int index_ = 0;
  int parity_ = 0;
};

/// Calls `visit(work)` for this block's items. Rounds run through the blocks in alternate directions, which
/// evens out costs that fall steadily.
template <class Visit>
BARECUDA_DEVICE void for_each_work(const Problem& p, Visit visit) {
  const int blocks = gridDim.x;
  int step = 2 * (blocks - blockIdx.x) - 1;
#pragma unroll 1
  for (int index = blockIdx.x; index < p.schedule.items; index += step, step = 2 * blocks - step)
    visit(p.work(index));
}

using Maps = HopperArguments<TmaDescriptor>;

template <class T, int Depth>
class HopperBlock {
 public:
  BARECUDA_DEVICE HopperBlock(const Problem& p, const Pipeline& pipe, uint32_t shared)
      : p_(p),
        queries_(shared, shared + pipe.first_barrier(), pipe.query_stages, pipe.query_bytes),
        tiles_(shared + pipe.first_stage(), shared + pipe.first_barrier() + 16 * hopper_max_query_stages,
               pipe.stages, panels * key_panel_bytes) {}

  BARECUDA_DEVICE int warpgroups() const { return p_.schedule.tile_rows >> 6; }

  BARECUDA_DEVICE void init_barriers() const {
    queries_.init(4 * warpgroups());
    tiles_.init(4 * warpgroups());
    fence_mbarrier_init();
  }

  /// The loading thread's whole life. Tiles go in the order of their use: each tile of keys comes before the
  /// values of the tile before it.
  BARECUDA_DEVICE void load(const Maps& maps) {
    prefetch(maps, p_.work(blockIdx.x));
    wait_for_earlier_kernels();
    for_each_work(p_, [&](const Work& work) {
      const KeyWalk walk = p_.walk(work, p_.length(work), keys);
      if (walk.tiles == 0) return;
      const auto load_tile = [&](const TmaDescriptor& map, int index) {
        load_panels(tiles_.fill(), key_panel_bytes, map, work.kv_head, walk.first_key - index * keys,
                    work.batch);
      };
      load_tile(maps.k, 0);
      load_panels(queries_.fill(), p_.schedule.tile_rows * panel_row_bytes, maps.q, work.first_head,
                  p_.query(work, work.first_row).token, work.batch);
#pragma unroll 1
      for (int index = 1; index <= walk.tiles; ++index) {
        if (index < walk.tiles) load_tile(maps.k, index);
        load_tile(maps.v, index - 1);
      }
    });
  }

  /// The whole life of a warp that multiplies. `warp` counts only those.
  BARECUDA_DEVICE void multiply(int warp) {
    warp_ = warp;
    if (warp / 4 == warpgroups() - 1) pass_turn();
    wait_for_earlier_kernels();
    let_next_kernel_start();
    for_each_work(p_, [&](const Work& work) {
      const KeyWalk walk = p_.walk(work, warp_uniform(p_.length(work)), keys);
      OnlineSoftmax softmax;
#pragma unroll
      for (float& value : output_) value = 0;
      if (walk.tiles > 0) attend(work, walk, softmax);
      softmax.gather_sums();
      write_rows<T>(p_, work, work.first_row + 16 * warp_, 0, output_, softmax);
    });
  }

 private:
  static constexpr int keys = hopper_keys(Depth);
  static constexpr int panels = panels_for(Depth * sizeof(T));
  static constexpr int panel_columns = panel_row_bytes / sizeof(T);
  static constexpr int key_panel_bytes = keys * panel_row_bytes;

  BARECUDA_DEVICE static void load_panels(TmaDestination to, int panel_bytes, const TmaDescriptor& map,
                                          int head, int token, int batch) {
#pragma unroll
    for (int panel = 0; panel < panels; ++panel, to.address += panel_bytes)
      tma_load(to, map, {panel * panel_columns, head, token, batch});
  }

  /// Brings the descriptors and the first tiles near while the kernel before finishes.
  BARECUDA_DEVICE void prefetch(const Maps& maps, const Work& work) const {
    prefetch_descriptor(maps.q);
    prefetch_descriptor(maps.k);
    prefetch_descriptor(maps.v);
    if (p_.lengths.data != nullptr) return;
    const int key = p_.walk(work, p_.keys, keys).first_key;
#pragma unroll 1
    for (int column = 0; column < p_.depth; column += panel_columns) {
      tma_prefetch(maps.q, {column, work.first_head, p_.query(work, work.first_row).token, work.batch});
      tma_prefetch(maps.k, {column, work.kv_head, key, work.batch});
      tma_prefetch(maps.v, {column, work.kv_head, key, work.batch});
    }
  }

  BARECUDA_DEVICE void attend(const Work& work, const KeyWalk& walk, OnlineSoftmax& softmax) {
    const auto raise = [&](int first_key) {
      fence_registers(scores_);
      ScoreTile<T, keys / 2>{scores_, work.first_row + 16 * warp_, first_key}.adjust(p_, work, walk);
      softmax.raise(p_, scores_);
    };
    const Ring::Stage query_tile = queries_.take();
    Ring::Stage next = tiles_.take();
    start_scores(query_tile, next);
    wgmma_wait<0>();
    next.release();
    raise(walk.first_key);
    softmax.weigh(p_, scores_);
    pack();
    next = tiles_.take();

#pragma unroll 1
    for (int index = 1; index < walk.tiles; ++index) {
      const Ring::Stage key_tile = next;
      await_turn();
      start_scores(query_tile, key_tile);
      const Ring::Stage value_tile = tiles_.take();
      start_mixing(value_tile);
      pass_turn();
      wgmma_wait<1>();
      key_tile.release();
      raise(walk.first_key - index * keys);
      // The branch in this wait also keeps the assembler from moving the next one above the maxima.
      fence_registers(softmax.corrections);
      next = tiles_.take();
      finish_mixing(value_tile);
      // The packing and the correction fit in the gaps between the exponentials.
      fence_registers(scores_);
      softmax.weigh(p_, scores_);
      pack();
      softmax.correct(output_);
    }
    query_tile.release();
    start_mixing(next);
    finish_mixing(next);
  }

  BARECUDA_DEVICE void start_scores(Ring::Stage query_tile, Ring::Stage key_tile) {
    const uint64_t q = wgmma_descriptor(query_tile.address + (warp_ >> 2) * warpgroup_rows * panel_row_bytes,
                                        panel_row_bytes);
    const uint64_t k = wgmma_descriptor(key_tile.address, panel_row_bytes);
    const int query_panel_chunks = p_.schedule.tile_rows * (panel_row_bytes / 16);
    wgmma_fence();
    wgmma<T, false>(scores_, q, k);
#pragma unroll
    for (int step = 1; step < Depth / 16; ++step) {
      wgmma<T>(scores_, advance_descriptor(q, step / 4 * query_panel_chunks + step % 4 * 2),
               advance_descriptor(k, step / 4 * (key_panel_bytes / 16) + step % 4 * 2));
    }
    wgmma_commit();
  }

  BARECUDA_DEVICE void pack() {
#pragma unroll
    for (int step = 0; step < keys / 16; ++step) {
      pack_weights<T>(weights_[step], scores_ + 8 * step);
      fence_registers(weights_[step]);
    }
  }

  BARECUDA_DEVICE void start_mixing(Ring::Stage value_tile) {
    const uint64_t v = wgmma_descriptor(value_tile.address, panel_row_bytes, key_panel_bytes);
    fence_registers(output_);
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < keys / 16; ++step)
      wgmma<T, true, true>(output_, weights_[step], advance_descriptor(v, step * panel_row_bytes));
    wgmma_commit();
  }

  BARECUDA_DEVICE void finish_mixing(Ring::Stage value_tile) {
    wgmma_wait<0>();
    fence_registers(output_);
    value_tile.release();
  }

  /// Warpgroup w waits on named barrier 1 + w, at which the one before it arrives.
  BARECUDA_DEVICE void await_turn() const {
    if (warpgroups() > 1) named_barrier_sync(1 + (warp_ >> 2), 2 * warpgroup_size);
  }

  BARECUDA_DEVICE void pass_turn() const {
    const int next = (warp_ >> 2) + 1 == warpgroups() ? 0 : (warp_ >> 2) + 1;
    if (warpgroups() > 1) named_barrier_arrive(1 + next, 2 * warpgroup_size);
  }

  const Problem& p_;
  Ring queries_;
  Ring tiles_;
  int warp_;
  float scores_[keys / 2];
  uint32_t weights_[keys / 16][4];
  float output_[Depth / 2];
};

template <class T, int Depth>
BARECUDA_DEVICE void attend_on_hopper(const Maps& maps) {
  constexpr bool three = hopper_max_warpgroups(Depth) == 3;
  extern __shared__ __align__(1024) char shared[];
  HopperBlock<T, Depth> block(maps.problem, maps.pipeline, shared_address(shared));
  const int warp = warp_uniform(warp_index());
  if (warp == 0) block.init_barriers();
  __syncthreads();
  if (warp < 4) {
    shrink_registers<three ? 32 : 24>();
    if (warp == 0 && elect_one_lane()) block.load(maps);
  } else {
    grow_registers<three ? 160 : 240>();
    block.multiply(warp - 4);
  }
}

}  // namespace barecuda::attention
