// The tiled kernel's tensor-core main loop (`mma.sync`), for FP16, BF16, TF32 and three-product TF32.
#pragma once

#include "fragments.cuh"
#include "loaders.cuh"
#include "sum_tile.cuh"

namespace barecuda::gemm {

template <Mode M, int Rows, int Columns>
class MmaCore {
 public:
  static constexpr Scalar type = scalar_of(M);
  using TileB = RowMajorTile<bytes_of(type)>;

  BARECUDA_DEVICE void multiply(const char* a_tile, const char* b_tile) {
    const int lane = threadIdx.x % warp_size;
#pragma unroll unroll
    for (int chunk = 0; chunk < k_block_bytes / vector_bytes; chunk += 2) {
      Fragment<M> a[row_steps];
      const uint32_t a_at = shared_address(a_tile) + swizzled(warp_row() + lane % 16, chunk + lane / 16);
      const uint32_t b_at =
          shared_address(b_tile) + swizzled(warp_column() + lane % 8 + lane / 16 * 8, chunk + lane / 8 % 2);
#pragma unroll
      for (int i = 0; i < row_steps; ++i) ldmatrix(a[i].bits, a_at + i * 16 * k_block_bytes);
#pragma unroll
      for (int j = 0; j < column_steps; j += 2) {
        Fragment<M> b;
        ldmatrix(b.bits, b_at + j * 8 * k_block_bytes);
#pragma unroll
        for (int i = 0; i < row_steps; ++i) {
          accumulate(sums_[i][j], a[i], b, 0);
          accumulate(sums_[i][j + 1], a[i], b, 2);
        }
      }
    }
  }

  BARECUDA_DEVICE void store(const SumTile<Columns>& tile) const {
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int i = 0; i < row_steps; ++i) {
#pragma unroll
      for (int j = 0; j < column_steps; ++j) {
        const int row = warp_row() + 16 * i + lane / 4;
        const int column = warp_column() + 8 * j + lane % 4 * 2;
        tile.put(row, column, float2{sums_[i][j].x, sums_[i][j].y});
        tile.put(row + 8, column, float2{sums_[i][j].z, sums_[i][j].w});
      }
    }
  }

 private:
  static constexpr int warp_columns = Rows < 32 ? 4 : 2;
  static constexpr int row_steps = Rows * warp_columns / 4 / 16;
  static constexpr int column_steps = Columns / warp_columns / 8;
  static constexpr int unroll = M == Mode::tf32x3 ? 1 : 4;

  BARECUDA_DEVICE static int warp_row() { return threadIdx.x / warp_size / warp_columns * (16 * row_steps); }
  BARECUDA_DEVICE static int warp_column() {
    return threadIdx.x / warp_size % warp_columns * (8 * column_steps);
  }

  float4 sums_[row_steps][column_steps] = {};
};

}  // namespace barecuda::gemm
