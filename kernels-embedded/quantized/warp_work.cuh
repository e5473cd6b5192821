// What a warp of the kernels for many rows takes on, and its epilogue.
#pragma once

#include "epilogue.cuh"

namespace barecuda::frame::quantized {

/// A warp's part of the product: two neighbouring strips, or in a gated layer one of each half.
template <int TileRows, int Warps>
class WarpWork {
 public:
  BARECUDA_DEVICE WarpWork(const ManyRowsArguments& a, int warp) : a_(a), warp_(warp) {
    const Matrix& matrix = a.product.matrix;
    const Division band = a.bands.divide(blockIdx.z);
    split_ = band.quotient;
    first_row = (band.remainder * gridDim.x + blockIdx.x) * TileRows;
    first_tile = split_ * a.split_tiles;
    tiles = min(a.split_tiles, matrix.strip_tiles - first_tile);
  }

  BARECUDA_DEVICE Strip strip(int i) const { return a_.product.matrix.strip(strip_index(i)); }

  /// Transposes the sums through `shared`, which the CTA must be done with, so that lanes store packets.
  BARECUDA_DEVICE void finish(float (&sums)[warp_strips][TileRows / 2], char* shared) const {
    const Epilogue& e = a_.product.epilogue;
    float* staged = reinterpret_cast<float*>(shared) + warp_ * TileRows * staged_row_floats;
    if (a_.product.x.scales != nullptr) scale_rows(sums);
    stage(sums, staged);
    __syncwarp();

    // From here on a lane has the same packet of every eighth row, or of every sixteenth in a gated layer.
    const int lane = lane_index();
    const int row_lanes = e.gated ? 2 : 4, round_rows = e.gated ? 16 : 8;
    const int packet = lane & (row_lanes - 1), row = lane >> (e.gated ? 1 : 2);
    const int rows = min(TileRows, a_.product.rows - first_row) - row;
    staged += row * staged_row_floats + packet * Packet::count;
    if (e.activation != Function::none || e.gated) activate_staged(staged, rows, round_rows);
    store_staged(staged, row, rows, round_rows, warp_number() * row_lanes + packet);
  }

  int first_row, first_tile, tiles;

 private:
  BARECUDA_DEVICE int warp_number() const { return blockIdx.y * Warps + warp_; }

  BARECUDA_DEVICE void scale_rows(float (&sums)[warp_strips][TileRows / 2]) const {
#pragma unroll
    for (int i = 0; i < TileRows / 4; ++i) {
      const int row = min(first_row + i / 2 * 8 + lane_index() % 4 * 2 + i % 2, a_.product.rows - 1);
      const float scale = load_global<float>(a_.product.x.scales + row);
#pragma unroll
      for (int half = 0; half < 2 * warp_strips; ++half)
        sums[half / 2][i / 2 * 4 + half % 2 * 2 + i % 2] *= scale;
    }
  }

  /// Writes the sums with their weights' scales and their bias.
  BARECUDA_DEVICE void stage(const float (&sums)[warp_strips][TileRows / 2], float* staged) const {
    const Rows& bias = a_.product.epilogue.bias;
    const int lane = lane_index();
    float scales[2 * warp_strips], biases[2 * warp_strips];
#pragma unroll
    for (int i = 0; i < warp_strips; ++i) {
      const Strip weights = strip(i);
      const Singles<2> access({.thread = uint32_t(strip_index(i) * strip_rows + lane / 4),
                               .threads = 8,
                               .columns = uint32_t(a_.product.matrix.rows)});
      const Values<2> values = access.fetch(bias, bias.data).values();
#pragma unroll
      for (int half = 0; half < 2; ++half)
        scales[2 * i + half] = row_scale(weights, 8 * half + lane / 4), biases[2 * i + half] = values[half];
    }
    staged += lane % 4 * 2 * staged_row_floats + lane / 4;
#pragma unroll
    for (int half = 0; half < 2 * warp_strips; ++half) {
#pragma unroll
      for (int i = 0; i < TileRows / 4; ++i) {
        staged[(i / 2 * 8 + i % 2) * staged_row_floats + 8 * half] =
            fmaf(sums[half / 2][i / 2 * 4 + half % 2 * 2 + i % 2], scales[half], biases[half]);
      }
    }
  }

  BARECUDA_DEVICE static Values<Packet::count> packet_at(const float* staged) {
    const float4 u = reinterpret_cast<const float4*>(staged)[0],
                 v = reinterpret_cast<const float4*>(staged)[1];
    return {{u.x, u.y, u.z, u.w, v.x, v.y, v.z, v.w}};
  }

  BARECUDA_DEVICE void activate_staged(float* staged, int rows, int round_rows) const {
    const Epilogue& e = a_.product.epilogue;
#pragma unroll 1
    for (int row = 0; row < rows; row += round_rows, staged += round_rows * staged_row_floats) {
      Values v = packet_at(staged);
      activate(v, e.activation, e.negative_slope);
      if (e.gated) {
        const Values ups = packet_at(staged + strip_rows);
#pragma unroll
        for (int i = 0; i < Packet::count; ++i) v[i] *= ups[i];
      }
      reinterpret_cast<float4*>(staged)[0] = {v[0], v[1], v[2], v[3]};
      reinterpret_cast<float4*>(staged)[1] = {v[4], v[5], v[6], v[7]};
    }
  }

  /// Several rounds' loads of the residual are in flight at once.
  BARECUDA_DEVICE void store_staged(const float* staged, int lane_row, int rows, int round_rows,
                                    uint32_t packet) const {
    constexpr int rounds = 4;
    const Epilogue& e = a_.product.epilogue;
    const Packet access({.thread = packet, .columns = uint32_t(e.columns)});
    const char* residual = plain_row(e.residual, first_row + lane_row);
    char* out = plain_row(e.out, split_ * a_.product.rows + first_row + lane_row);
#pragma unroll 1
    for (int first = 0; first < rows; first += rounds * round_rows) {
      Values<Packet::count> values[rounds];
      const auto row_of = [&](int round) { return first + round * round_rows; };
      const auto real_row_of = [&](int round) { return row_of(round) < rows ? row_of(round) : first; };
#pragma unroll
      for (int round = 0; round < rounds; ++round)
        values[round] = packet_at(staged + real_row_of(round) * staged_row_floats);
      if (e.residual.data != nullptr) {
        Packet::Fetched fetched[rounds];
#pragma unroll
        for (int round = 0; round < rounds; ++round)
          fetched[round] = access.fetch(e.residual, residual + real_row_of(round) * e.residual.stride);
#pragma unroll
        for (int round = 0; round < rounds; ++round)
          Outputs<Packet>::add(values[round], e.residual, fetched[round]);
      }
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        if (row_of(round) < rows) access.store(e.out, out + row_of(round) * e.out.stride, values[round]);
      }
    }
  }

  /// A warp past the edge repeats the last strip.
  BARECUDA_DEVICE int strip_index(int i) const {
    const int strips = a_.product.matrix.strips;
    return min(a_.product.epilogue.gated ? warp_number() + i * (strips / 2) : warp_strips * warp_number() + i,
               strips - 1);
  }

  const ManyRowsArguments& a_;
  int warp_, split_;
};

}  // namespace barecuda::frame::quantized
