// The stand-in for the Hopper attention kernel. It divides the work as the kernel does, and reaches the
// operands only through their tensor maps.
#include <barecuda/testing/tensor_map.hpp>

#include <algorithm>
#include <cfloat>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels-embedded/attention/tiles.hpp"
#include "sim/numbers.hpp"

namespace barecuda::sim::hopper_attention {
namespace {

using namespace attention;
using testing::MappedTensor;
using Arguments = HopperArguments<raw::TensorMapBytes>;

struct Block {
  DType type;
  const Problem& p;
  MappedTensor q, k, v;

  /// Zeros for a row outside the map.
  [[nodiscard]] std::vector<float> read(const MappedTensor& map, int batch, int head, int token) const {
    const Elements row(map.find({0, head, token, batch}), type, p.depth);
    std::vector<float> values(static_cast<std::size_t>(p.depth));
    for (int i = 0; i < p.depth; ++i) values[static_cast<std::size_t>(i)] = row[i];
    return values;
  }

  /// In base 2.
  [[nodiscard]] float score(float product, const Work& work, Query query, int key) const {
    float x = p.scale * product;
    if (p.softcap != 0) x = p.softcap * std::tanh(x / p.softcap);
    if (p.bias.data != nullptr) {
      const int64_t index = p.bias.strides.offset(work.batch, query.head, query.token) + key;
      x += Elements(p.bias.data, p.bias.is_f32 ? DType::f32 : type, index + 1)[index];
    }
    return x * std::numbers::log2e_v<float>;
  }

  void write(const Work& work, Query query, const std::vector<float>& output, Normalizer state) const {
    if (p.schedule.splits.value > 1) {
      const int64_t index = p.partial(work, query);
      require_memory(p.partials.normalizers + index, sizeof state);
      p.partials.normalizers[index] = state;
      std::ranges::copy(output, p.partials.outputs + index * p.depth);
      return;
    }
    const int64_t first = p.out.strides.offset(work.batch, query.head, query.token);
    const Elements out(p.out.data, type, first + p.depth);
    for (int i = 0; i < p.depth; ++i)
      out.store(first + i, state.sum == 0 ? 0 : output[static_cast<std::size_t>(i)] / state.sum);
  }

  void run(const Work& work, int tile_keys) const {
    const KeyWalk walk = p.walk(work, p.length(work), tile_keys);
    const int first_key = walk.first_key - (walk.tiles - 1) * tile_keys;
    std::vector<std::vector<float>> keys;
    std::vector<std::vector<float>> values;
    for (int key = first_key; key < walk.first_key + tile_keys; ++key) {
      keys.push_back(read(k, work.batch, work.kv_head, key));
      values.push_back(read(v, work.batch, work.kv_head, key));
    }
    for (int row = work.first_row; row < std::min(p.rows, work.first_row + p.schedule.tile_rows); ++row) {
      const Query query = p.query(work, row);
      const int position = walk.first_position + query.token;
      const std::vector<float> x = read(q, work.batch, query.head, query.token);
      std::vector<float> scores(keys.size(), -INFINITY);
      Normalizer state{-FLT_MAX, 0};
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const int key = first_key + static_cast<int>(i);
        if (key < std::max(0, position - p.behind) || key > position + p.ahead) continue;
        scores[i] = score(std::inner_product(x.begin(), x.end(), keys[i].begin(), 0.0F), work, query, key);
        state.shift = std::fmax(state.shift, scores[i]);
      }
      std::vector<float> output(x.size());
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const float weight = std::exp2(scores[i] - state.shift);
        state.sum += weight;
        for (std::size_t column = 0; column < x.size(); ++column)
          output[column] += weight * values[i][column];
      }
      write(work, query, output, state);
    }
  }
};

/// What would hang or corrupt the real kernel.
void check_geometry(const testing::Grid& grid, const Block& block, const Pipeline& pipe, int depth) {
  const int rows = block.p.schedule.tile_rows;
  const int row_bytes = panels_for(2 * depth) * panel_row_bytes;
  const auto covers = [&](const MappedTensor& map, int bytes) {
    return map.swizzle_bytes == panel_row_bytes && 2 * map.box[0] == panel_row_bytes &&
           map.box[1] * map.box[2] * row_bytes == bytes;
  };
  const bool threads = rows <= hopper_max_warpgroups(depth) * warpgroup_rows &&
                       std::cmp_equal(grid.threads[0], hopper_threads(rows / warpgroup_rows));
  const bool stages =
      pipe.stages >= 2 && pipe.stages <= hopper_max_stages && pipe.query_stages <= hopper_max_query_stages &&
      pipe.stage_bytes == hopper_keys(depth) * row_bytes && pipe.query_bytes == rows * row_bytes &&
      std::cmp_less_equal(pipe.shared_bytes(), grid.shared_bytes);
  const bool boxes = covers(block.q, pipe.query_bytes) && covers(block.k, pipe.stage_bytes) &&
                     covers(block.v, pipe.stage_bytes);
  if (!threads || block.p.depth > depth) throw std::runtime_error("the tile does not fit the entry");
  if (!stages || !boxes) throw std::runtime_error("the stages do not fit the boxes or the shared memory");
}

void define_entries() {
  for (const DType type : {DType::f16, DType::bf16}) {
    for (int depth = 16; depth <= 256; depth += 16) {
      const auto body = [=](const testing::Grid& grid, const Arguments& a) {
        const Block block{type, a.problem, std::bit_cast<MappedTensor>(a.q), std::bit_cast<MappedTensor>(a.k),
                          std::bit_cast<MappedTensor>(a.v)};
        check_geometry(grid, block, a.pipeline, depth);
        for (int item = 0; item < a.problem.schedule.items; ++item)
          block.run(a.problem.work(item), hopper_keys(depth));
      };
      define_builtin("attention_" + std::string(to_string(type)) + "_wgmma_" + std::to_string(depth),
                     detail::stand_in<void(Arguments)>(body));
    }
  }
}

const Registration entries(define_entries);

}  // namespace
}  // namespace barecuda::sim::hopper_attention
