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
  Segment segment;

  [[nodiscard]] int slice() const { return pipe.slice_bytes / bytes_of(type); }
  [[nodiscard]] int first_slice() const { return segment.first_block * (k_block_bytes / pipe.slice_bytes); }
  [[nodiscard]] int last_slice() const {
    return first_slice() + segment.blocks * (k_block_bytes / pipe.slice_bytes);
  }

  void append(Row& values, const MappedTensor& map, std::array<int, 5> at, bool n_major = false) const {
    if (n_major) std::swap(at[0], at[1]);
    for (int i = 0; i < slice(); ++i, ++at[n_major ? 1 : 0]) {
      const std::byte* address = map.find(at);
      const float value = address == nullptr ? 0 : load(address, 0, type);
      values.push_back(map.round_to_tf32 ? round_to_tf32(value) : value);
    }
  }

  /// `half` picks one of a gated B's two.
  [[nodiscard]] Row matrix(const MappedTensor& map, const Operand& operand, int row, int half = 0) const {
    const int inner = operand.batch.inner == 0 ? half : batch.inner;
    const int outer = operand.batch.outer == 0 ? 0 : batch.outer;
    Row values;
    for (int i = first_slice(); i < last_slice(); ++i)
      append(values, map, {i * slice(), row, inner, outer}, operand.access == Access::column_vectors);
    return values;
  }

  [[nodiscard]] Row filter(const MappedTensor& map, int column) const {
    Row values;
    for (int i = first_slice(); i < last_slice(); ++i) {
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
    for (int i = first_slice(); i < last_slice(); ++i) {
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
  const int warpgroups = pipe.tile_rows / warpgroup_rows;
  const int layers = fma_warps * fma_warp_sums / (pipe.tile_rows * columns);
  const bool fits = mode == Mode::fp32 ? layers == 1 || layers == 2 || layers == 4
                                       : warpgroups <= hopper_max_warpgroups(mode, columns);
  require(fits && std::cmp_equal(grid.threads[0], hopper_threads(mode, warpgroups)),
          "the block has the wrong size");
  require(a.swizzle_bytes == pipe.slice_bytes && b.swizzle_bytes == pipe.slice_bytes,
          "a swizzle is not its tile's");
  const bool n_major = p.b.access == Access::column_vectors;
  require(!n_major || takes_n_major(mode, columns), "this kernel cannot transpose B");
  require(!p.epilogue.gated || (has_gate(mode, columns) && pipe.slabs != 0), "this kernel cannot gate");
  const int b_rows = b.box[1] * b.box[2] * (n_major ? columns / panel_columns : 1);
  require((a.box[1] * pipe.cluster_columns + b_rows * pipe.cluster_rows) * k_block_bytes == pipe.stage_bytes,
          "a barrier would wait for bytes that never come");
  const int stages = p.schedule.stages * hopper_stage_bytes(mode, pipe.tile_rows, columns);
  const bool from_registers = mode != Mode::fp32 && p.schedule.sharing.first_tile == 0;
  const int sums =
      std::max(from_registers ? 0 : sum_tile_bytes(pipe.tile_rows, columns, p.schedule.splits.value),
               mode == Mode::fp32 ? fma_sum_bytes(columns) : 0);
  const int output = pipe.slab_offset +
                     (pipe.slabs == 0 ? sums : pipe.slabs * pipe.tile_rows * slab_row_bytes(mode, columns));
  require(p.schedule.stages >= 2 && std::max(stages, output) <= pipe.barrier_offset &&
              std::cmp_less_equal(pipe.barrier_offset + hopper_barrier_bytes, grid.shared_bytes),
          "too little shared memory");
  require((p.schedule.workers == p.schedule.units && p.schedule.sharing.straddles == 0) ||
              pipe.slab_offset >= stages,
          "the output would overwrite a stage");
  require(std::cmp_equal(grid.blocks[0], p.schedule.workers * p.schedule.splits.value * pipe.cluster_rows *
                                             pipe.cluster_columns),
          "the grid has the wrong size");
}

/// The CTAs of a cluster are simulated together.
void multiply_segment(Mode mode, int columns, Segment segment, const MappedTensor& a, const MappedTensor& b,
                      const MappedTensor& d, const Problem& p, const Pipeline& pipe) {
  const Output out(p, scalar_of(mode));
  const Patch patch(p, p.schedule.tile(segment.tile), pipe.tile_rows * pipe.cluster_rows,
                    pipe.tile_columns * pipe.cluster_columns);
  const Copier copier{p, pipe, scalar_of(mode), patch.batch, segment};
  const auto input = [&](int row) {
    return p.window.enabled ? copier.window(a, row) : copier.matrix(a, p.a, row);
  };
  std::vector<float> factors;
  if (p.epilogue.gated) {
    multiply(
        patch, input, [&](int column) { return copier.matrix(b, p.b, column, 1); },
        [&](int row, int column, float sum) {
          factors.push_back(out.with_addends(patch.batch, row, p.n + column, sum));
        });
  }
  auto factor = factors.begin();
  multiply(
      patch, input,
      [&](int column) { return p.window.enabled ? copier.filter(b, column) : copier.matrix(b, p.b, column); },
      [&](int row, int column, float sum) {
        if (segment.slot >= 0) {
          const int line = segment.slot * p.schedule.sharing.slot_rows + row - patch.row;
          float* to = p.partials + int64_t{line} * columns;
          // The second kernel reads whole vectors.
          if (column % 4 == 0) std::fill_n(to + (column - patch.column), 4, 0.0F);
          to[column - patch.column] = sum;
        } else if (pipe.slabs == 0) {
          out.write(patch.batch, row, column, sum);
        } else if (std::byte* to = d.find({column, row, patch.batch.inner, patch.batch.outer})) {
          store(to, 0, out.type,
                out.finish(patch.batch, row, column, sum) * (p.epilogue.gated ? *factor++ : 1));
        }
      });
}

void hopper(Mode mode, int columns, const Grid& grid, const MappedTensor& a, const MappedTensor& b,
            const MappedTensor& d, const Problem& p, const Pipeline& pipe) {
  check_pipeline(mode, columns, grid, a, b, p, pipe);
  const bool activates = p.epilogue.activation <= Function::relu || scalar_of(mode) != Scalar::f32;
  require(pipe.slabs == 0 || activates, "slabs skip a step");
  const Schedule& s = p.schedule;
  for (int unit = 0; unit < s.units; ++unit) {
    Segment segment = s.segment(unit, false, 0);
    if (segment.slot < 0) segment.blocks = std::min(s.k_blocks, s.split_blocks * s.splits.value);
    multiply_segment(mode, columns, segment, a, b, d, p, pipe);
    if (segment.continues) multiply_segment(mode, columns, s.segment(unit, true, 0), a, b, d, p, pipe);
  }
}

void define_hopper_products() {
  using Signature = void(MappedTensor, MappedTensor, MappedTensor, Problem, Pipeline);
  for (const auto& named : named_modes) {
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
