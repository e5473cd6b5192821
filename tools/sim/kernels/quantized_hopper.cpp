// The stand-in for the Hopper kernel of quantised weights. It divides the work as the kernel does, and
// reaches x only through its tensor map.
#include <barecuda/testing/tensor_map.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels-embedded/quantized/arguments.hpp"
#include "kernels-embedded/quantized/values.hpp"
#include "sim/numbers.hpp"

namespace barecuda::sim::hopper_quantized {
namespace {

using namespace frame;
using namespace frame::quantized;

Elements element_of(const Rows& operand, int row, int column) {
  return {operand.data == nullptr ? nullptr : operand.row(row) + column * operand.step,
          static_cast<DType>(operand.type), 1};
}

float activated(const Epilogue& e, float x) {
  switch (e.activation) {
    case Function::silu: return x / (1 + std::exp(-x));
    case Function::sigmoid: return 1 / (1 + std::exp(-x));
    case Function::tanh: return std::tanh(x);
    case Function::leaky_relu: return x < 0 ? e.negative_slope * x : x;
    default: return sim::activated(x, static_cast<Activation>(e.activation));
  }
}

/// The CTAs that share a tile of x and a split of k.
class Band {
 public:
  Band(const ManyRowsArguments& a, const testing::MappedTensor& map, int first_row, int split)
      : product_(a.product),
        first_row_(first_row),
        split_(split),
        first_(split * a.split_tiles * tile_columns),
        end_(std::min(first_ + a.split_tiles * tile_columns, a.product.matrix.columns)) {
    for (int row = first_row; row < std::min(first_row + map.box[1], product_.rows); ++row) {
      const Elements stored(map.find({first_, row}), DType::f16, end_ - first_);
      const float scale =
          product_.x.scales == nullptr ? 1 : Elements(product_.x.scales + row, DType::f32, 1)[0];
      std::vector<float>& values = x_.emplace_back();
      for (int i = 0; i < end_ - first_; ++i) values.push_back(stored[i] * scale);
    }
  }

  void write(int column) const {
    const Epilogue& e = product_.epilogue;
    const std::vector<float> weights = weights_of(column);
    const std::vector<float> ups = e.gated ? weights_of(e.columns + column) : weights;
    for (int row = split_ * product_.rows + first_row_; const std::vector<float>& x : x_) {
      const auto sum = [&](const std::vector<float>& w, const Rows& bias) {
        return std::inner_product(x.begin(), x.end(), w.begin(), element_of(bias, 0, column)[0]);
      };
      const float value = activated(e, sum(weights, e.bias)) * (e.gated ? sum(ups, e.up_bias) : 1);
      element_of(e.out, row, column).store(0, value + element_of(e.residual, row, column)[0]);
      ++row;
    }
  }

 private:
  [[nodiscard]] std::vector<float> weights_of(int row) const {
    const Matrix& matrix = product_.matrix;
    const Part& part = matrix.part_of(row / strip_rows);
    const char* tiles = matrix.strip(row / strip_rows).tiles;
    require_memory(tiles, static_cast<std::size_t>(std::int64_t{matrix.strip_tiles} * part.tile_bytes));
    std::vector<float> weights(static_cast<std::size_t>(end_ - first_));
    if (row >= matrix.rows) return weights;
    for (auto column = static_cast<std::uint32_t>(first_); float& weight : weights)
      weight = weight_of(part, tiles, row - part.first_strip * strip_rows, column++);
    return weights;
  }

  const Product& product_;
  int first_row_, split_, first_, end_;
  std::vector<std::vector<float>> x_;
};

void run(const testing::Grid& grid, const ManyRowsArguments& a, int tile_rows) {
  const auto map = std::bit_cast<testing::MappedTensor>(a.x_map);
  const int stage_bytes = a.ring.stages * hopper_stage_bytes(tile_rows, a.ring.slot_bytes);
  const int staged_bytes = hopper_warps * tile_rows * staged_row_floats * 4;
  if (grid.threads[0] != hopper_threads || map.box[0] != tile_columns / 2 || map.box[1] != tile_rows ||
      a.ring.stages < 2 || std::cmp_less(grid.shared_bytes, std::max(stage_bytes, staged_bytes)))
    throw std::runtime_error("the threads, the box or the shared memory do not fit the entry");

  const Epilogue& e = a.product.epilogue;
  const auto [band_tiles, weight_tiles, bands] = std::bit_cast<std::array<int, 3>>(grid.blocks);
  const int columns =
      std::min(e.columns, weight_tiles * hopper_warps * strip_rows * (e.gated ? 1 : warp_strips));
  for (int tile = 0; tile < bands * band_tiles; ++tile) {
    const int row_tiles = a.bands.value * band_tiles;
    const Band band(a, map, tile % row_tiles * tile_rows, tile / row_tiles);
    for (int column = 0; column < columns; ++column) band.write(column);
  }
}

void define_entries() {
  for (const int rows : {64, 128}) {
    define_builtin(
        "quantized_linear_wgmma_" + std::to_string(rows),
        detail::stand_in<void(ManyRowsArguments)>(
            [rows](const testing::Grid& grid, const ManyRowsArguments& a) { run(grid, a, rows); }));
  }
}

const Registration entries(define_entries);

}  // namespace
}  // namespace barecuda::sim::hopper_quantized
