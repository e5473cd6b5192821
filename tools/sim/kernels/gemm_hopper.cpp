// Stand-ins for the Hopper product kernels, which reach their operands only through tensor maps.
#include <barecuda/testing/tensor_map.hpp>

#include <string>

#include "sim/kernels/gemm_common.hpp"
#include "sim/submit.hpp"

namespace barecuda::sim::products {
namespace {

using testing::Grid;
using testing::MappedTensor;

/// Reads operands through their tensor maps.
struct Copier {
  const Problem& p;
  const Pipeline& pipe;
  Scalar type;
  Batch batch;

  [[nodiscard]] int slice() const { return pipe.slice_bytes / bytes_of(type); }
  [[nodiscard]] int slices() const {
    const Schedule& s = p.schedule;
    return std::min(s.k_blocks, s.split_blocks * s.splits.value) * (kBlockBytes / pipe.slice_bytes);
  }

  void append(Row& values, const MappedTensor& map, std::array<int, 5> at) const {
    for (int i = 0; i < slice(); ++i, ++at[0]) {
      const std::byte* address = map.find(at);
      const float value = address == nullptr ? 0 : load(address, 0, type);
      values.push_back(map.round_to_tf32 ? round_to_tf32(value) : value);
    }
  }

  [[nodiscard]] Row matrix(const MappedTensor& map, BatchStrides strides, int row) const {
    Row values;
    for (int i = 0; i < slices(); ++i) {
      append(values, map,
             {i * slice(), row, strides.inner == 0 ? 0 : batch.inner, strides.outer == 0 ? 0 : batch.outer});
    }
    return values;
  }

  [[nodiscard]] Row filter(const MappedTensor& map, int column) const {
    Row values;
    for (int i = 0; i < slices(); ++i) {
      const Division tap = pipe.tap_slices.divide(i);
      append(values, map, {tap.remainder * slice(), column, tap.quotient, batch.inner});
    }
    return values;
  }

  /// The map alone says where the window of each row lies.
  [[nodiscard]] Row window(const MappedTensor& map, int row) const {
    const Window& w = p.window;
    const int across = (map.last_corner[0] - map.first_corner[0]) / map.window_step[0] + 1;
    const int down = (map.last_corner[1] - map.first_corner[1]) / map.window_step[1] + 1;
    const int x = map.first_corner[0] + row % across * map.window_step[0];
    const int y = map.first_corner[1] + row / across % down * map.window_step[1];
    Row values;
    for (int i = 0; i < slices(); ++i) {
      const Division tap = pipe.tap_slices.divide(i);
      const Division line = w.filter_width.divide(tap.quotient);
      const int past = p.schedule.inner_batch.value * pipe.tap_slices.value * slice();
      const int channel =
          tap.quotient == w.taps.value ? past : batch.inner * w.channels.value + tap.remainder * slice();
      append(values, map,
             {channel, x + line.remainder * w.x.dilation, y + line.quotient * w.y.dilation,
              row / across / down});
    }
    return values;
  }
};

void check_pipeline(Mode mode, int columns, const Grid& grid, const MappedTensor& a, const MappedTensor& b,
                    const Problem& p, const Pipeline& pipe) {
  const int warpgroups = pipe.tile_rows / kWarpgroupRows;
  const int layers = kFmaWarps * kFmaWarpSums / (pipe.tile_rows * columns);
  const bool fits = mode == Mode::fp32 ? layers == 1 || layers == 2 || layers == 4
                                       : warpgroups <= hopper_max_warpgroups(mode, columns);
  require(fits && std::cmp_equal(grid.threads[0], hopper_threads(mode, warpgroups)),
          "the block has the wrong size");
  require(a.swizzle_bytes == pipe.slice_bytes && b.swizzle_bytes == pipe.slice_bytes,
          "a swizzle is not its tile's");
  require((a.box[1] * pipe.cluster_columns + b.box[1] * pipe.cluster_rows) * kBlockBytes == pipe.stage_bytes,
          "a barrier would wait for bytes that never come");
  const int stages = p.schedule.stages * hopper_stage_bytes(mode, pipe.tile_rows, columns);
  const int sums = std::max(sum_tile_bytes(pipe.tile_rows, columns, p.schedule.splits.value),
                            mode == Mode::fp32 ? fma_sum_bytes(columns) : 0);
  const int output = pipe.slab_offset +
                     (pipe.slabs == 0 ? sums : pipe.slabs * pipe.tile_rows * slab_row_bytes(mode, columns));
  require(p.schedule.stages >= 2 && std::max(stages, output) <= pipe.barrier_offset &&
              std::cmp_less_equal(pipe.barrier_offset + kHopperBarrierBytes, grid.shared_bytes),
          "too little shared memory");
  require(pipe.workers == p.schedule.tiles || pipe.slab_offset >= stages,
          "the output would overwrite a stage");
  require(std::cmp_equal(grid.blocks[0],
                         pipe.workers * p.schedule.splits.value * pipe.cluster_rows * pipe.cluster_columns),
          "the grid has the wrong size");
}

void hopper(Mode mode, int columns, const Grid& grid, const MappedTensor& a, const MappedTensor& b,
            const MappedTensor& d, const Problem& p, const Pipeline& pipe) {
  check_pipeline(mode, columns, grid, a, b, p, pipe);
  const bool activates = p.epilogue.activation <= Function::relu || scalar_of(mode) != Scalar::f32;
  require(pipe.slabs == 0 || (p.epilogue.alpha == 1 && activates), "slabs skip a step");
  const Output out(p, scalar_of(mode));
  for (int index = 0; index < p.schedule.tiles; ++index) {
    const Patch patch(p, p.schedule.tile(index), pipe.tile_rows * pipe.cluster_rows,
                      columns * pipe.cluster_columns);
    const Copier copier{p, pipe, scalar_of(mode), patch.batch};
    multiply(
        patch,
        [&](int row) { return p.window.enabled ? copier.window(a, row) : copier.matrix(a, p.a.batch, row); },
        [&](int column) {
          return p.window.enabled ? copier.filter(b, column) : copier.matrix(b, p.b.batch, column);
        },
        [&](int row, int column, float sum) {
          if (pipe.slabs == 0) {
            out.write(patch.batch, row, column, sum);
          } else if (std::byte* to = d.find({column, row, patch.batch.inner, patch.batch.outer})) {
            store(to, 0, out.type, out.finish(patch.batch, row, column, sum));
          }
        });
  }
}

void define_hopper_products() {
  using Signature = void(MappedTensor, MappedTensor, MappedTensor, Problem, Pipeline);
  for (const auto& named : kModes) {
    for (int columns = 32; columns <= 256; columns += 32) {
      const auto body = [=](const Grid& grid, const auto&... arguments) {
        hopper(named.second, columns, grid, arguments...);
      };
      define_builtin(named.first + ("_hopper_" + std::to_string(columns)), detail::stand_in<Signature>(body));
    }
  }
}

const Registration hopper_stand_ins(define_hopper_products);

}  // namespace
}  // namespace barecuda::sim::products
