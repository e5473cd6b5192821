// What a warp of the pipelined kernel does: its products, and an epilogue straight from its registers.
#pragma once

#include "pipelined_loaders.cuh"

namespace barecuda::gemm {

template <Mode M, int Rows, int Columns, Weights W>
class PipelinedCore {
  static constexpr Scalar type = scalar_of(M);
  static constexpr int warp_rows = PipelinedTile{Rows, Columns}.warp_rows();
  static constexpr int warp_columns = PipelinedTile{Rows, Columns}.warp_columns();
  static constexpr int row_steps = warp_rows / 16;
  static constexpr int column_steps = warp_columns / 16;

 public:
  /// The operands of one step, which is a quarter of a block of k.
  struct Fragments {
    Fragment<M> a[row_steps];
    Fragment<M> b[column_steps];
  };

  BARECUDA_DEVICE static void load(Fragments& to, uint32_t stage, int step) {
    const int lane = lane_index();
    const uint32_t a = stage + (swizzled(first_row() + lane % 16, lane / 16) ^ 32 * step);
#pragma unroll
    for (int i = 0; i < row_steps; ++i) ldmatrix(to.a[i].bits, a + i * 16 * k_block_bytes);
    const uint32_t b = stage + Rows * k_block_bytes;
#pragma unroll
    for (int j = 0; j < column_steps; ++j) {
      if constexpr (W == Weights::n_major) {
        using Loader = NMajorLoader<type, Columns, PipelinedTile{Rows, Columns}.threads()>;
        const int at = Loader::offset(lane % 16, first_column() + lane / 16 * 8) ^ 32 * j;
        ldmatrix_transposed(to.b[j].bits, b + at + step * Columns * 32);
      } else {
        const int at = swizzled(first_column() + lane % 8 + lane / 16 * 8, lane / 8 % 2) ^ 32 * step;
        ldmatrix(to.b[j].bits, b + at + j * 16 * k_block_bytes);
      }
    }
  }

  /// Snakes through the accumulators, so that each product shares a fragment with the one before it.
  BARECUDA_DEVICE void multiply(const Fragments& from) {
#pragma unroll
    for (int j = 0; j < 2 * column_steps; ++j) {
#pragma unroll
      for (int turn = 0; turn < row_steps; ++turn) {
        const int i = j % 2 == 0 ? turn : row_steps - 1 - turn;
        accumulate(sums_[i][j], from.a[i], from.b[j / 2], j % 2 * 2);
      }
    }
  }

  BARECUDA_DEVICE void store(const Problem& p, const Assignment& work) {
    if constexpr (W == Weights::n_major) gather_quads();
    const Epilogue& e = p.epilogue;
    const int column = first_column() / (gated ? 2 : 1) + quad_column();
    const int top = first_row() + lane_index() / 4;
    const Place place{work.row + top, p.m - work.row - top, p.n - work.column - column,
                      e.at.batch.offset(work.batch) + (work.column + column) * e.at.column_stride};
    if (!gated && work.slot >= 0) {
      float* first = partial_row<Columns>(p, work, top) + column;
#pragma unroll
      for (int i = 0; i < 2 * row_steps * column_steps; ++i) {
        const int turn = i / column_steps;
        if (8 * turn < place.rows)
          store_global(first + 8 * turn * Columns + i % column_steps * 16, quad(turn, i % column_steps));
      }
      return;
    }
    float4 bias[column_steps] = {};
    if (e.bias != nullptr) {
      const int first = work.batch.inner * e.bias_group_stride + work.column + column;
      read(bias, e, e.bias, first, 1, place.columns);
      if constexpr (gated) read(bias + quads, e, e.bias, first + p.n, 1, place.columns);
    }
    if (!gated && is_plain(e)) {
      store_plain(e, place, bias);
    } else {
      store_by_rows(e, place, bias);
    }
  }

 private:
  static constexpr bool gated = W == Weights::gated;
  static constexpr int quads = column_steps / (gated ? 2 : 1);  ///< Of D, in a lane's row. They are 16 apart.

  /// Where a lane's accumulators lie in D: in every eighth row from `row` on.
  struct Place {
    int row;
    int rows;  ///< From there to the edge of D, as are the columns.
    int columns;
    int64_t origin;  ///< Of its first column in row 0.
  };

  BARECUDA_DEVICE static int first_row() { return warp_index() / (Columns / warp_columns) * warp_rows; }
  BARECUDA_DEVICE static int first_column() { return warp_index() % (Columns / warp_columns) * warp_columns; }
  BARECUDA_DEVICE static int quad_column() {
    const int lane = lane_index() % 4;
    return W == Weights::n_major ? lane % 2 * 8 + lane / 2 * 4 : 4 * lane;
  }

  /// Four neighbouring columns of the lane's row number `turn`.
  BARECUDA_DEVICE float4 quad(int turn, int j) const {
    const float4 left = sums_[turn / 2 % row_steps][2 * j];
    const float4 right = sums_[turn / 2 % row_steps][2 * j + 1];
    return turn % 2 == 0 ? float4{left.x, left.y, right.x, right.y}
                         : float4{left.z, left.w, right.z, right.w};
  }

  /// A B that is stored k x n cannot be shuffled as it loads, so neighbouring lanes exchange pairs of
  /// columns.
  BARECUDA_DEVICE void gather_quads() {
    const bool odd = lane_index() % 2 != 0;
    const auto exchange = [&](float& left, float& right) {
      const float theirs = __shfl_xor_sync(all_lanes, odd ? left : right, 1);
      left = odd ? theirs : left;
      right = odd ? right : theirs;
    };
#pragma unroll
    for (int i = 0; i < row_steps * column_steps; ++i) {
      float4& left = sums_[i / column_steps][i % column_steps * 2];
      float4& right = sums_[i / column_steps][i % column_steps * 2 + 1];
      exchange(left.x, right.x);
      exchange(left.y, right.y);
      exchange(left.z, right.z);
      exchange(left.w, right.w);
    }
  }

  /// The commonest case, in straight code. Two rows of C load ahead of the row that is being stored.
  BARECUDA_DEVICE void store_plain(const Epilogue& e, Place place, const float4 (&bias)[column_steps]) const {
    constexpr int ahead = 2;
    const int64_t first = place.origin + place.row * e.at.row_stride;
    const int64_t pitch = 8 * e.at.row_stride * bytes_of(type);
    const float floor = e.activation == Function::relu ? 0 : -INFINITY;
    const auto store_rows = [&](bool adds_c) {
      const char* c = element_at<type>(e.c, first);
      char* d = element_at<type>(e.d, first);
      Bits<4 * bytes_of(type)> held[ahead][column_steps] = {};
#pragma unroll
      for (int turn = -ahead; turn < 2 * row_steps; ++turn, c += pitch) {
#pragma unroll
        for (int j = 0; j < column_steps; ++j) {
          auto& bits = held[(turn + ahead) % ahead][j];
          if (turn >= 0) {
            const float4 v = scale_add(e.alpha, quad(turn, j),
                                       adds_c ? scale_add(e.beta, widen_quad<type>(bits), bias[j]) : bias[j]);
            frame::store_if(8 * turn < place.rows && 16 * j < place.columns, element_at<type>(d, 16 * j),
                            narrow_quad<type>({at_least(v.x, floor), at_least(v.y, floor),
                                               at_least(v.z, floor), at_least(v.w, floor)}));
          }
          if (adds_c && turn + ahead < 2 * row_steps && 8 * (turn + ahead) < place.rows &&
              16 * j < place.columns)
            bits = load_global<Bits<4 * bytes_of(type)>>(element_at<type>(c, 16 * j));
        }
        if (turn >= 0) d += pitch;
      }
    };
    e.c == nullptr ? store_rows(false) : store_rows(true);
  }

  /// Any layout and activation, one of the lane's rows at a time. The loop is not unrolled, which keeps the
  /// kernel short.
  BARECUDA_DEVICE void store_by_rows(const Epilogue& e, Place place,
                                     const float4 (&bias)[column_steps]) const {
    const auto index_of = [&](int row) {
      return place.origin + e.at.row_offset(e.image_rows.divide(place.row + row));
    };
    const bool adds_c = !gated && e.c != nullptr;
    const int rows = min(warp_rows, place.rows);
    float4 c[quads] = {};
    // The round before the first only asks for C, as each later one does for the next.
#pragma unroll 1
    for (int row = adds_c ? -8 : 0; row < rows; row += 8) {
      float4 values[column_steps];
      take_row(values, row, e.alpha, bias);
      if (adds_c) {
#pragma unroll
        for (int j = 0; j < quads; ++j) values[j] = scale_add(e.beta, c[j], values[j]);
        if (row + 8 < rows) read(c, e, e.c, index_of(row + 8), e.at.column_stride, place.columns);
      }
      if (row >= 0) finish(values, e, index_of(row), place.columns);
    }
  }

  /// values = alpha * sums + bias for the row, with the gate's quads before the others. It is volatile so
  /// that the compiler branches to the row's registers, and does not select among all of them.
  BARECUDA_DEVICE void take_row(float4 (&values)[column_steps], int row, float alpha,
                                const float4 (&bias)[column_steps]) const {
    const auto take = [&](int turn) {
#pragma unroll
      for (int j = 0; j < column_steps; ++j) {
        const int at = gated ? j / 2 + j % 2 * quads : j;
        const float4 sums = quad(turn, j);
        const float4 addend = bias[at];
        asm volatile(
            "fma.rn.f32 %0, %4, %5, %9; fma.rn.f32 %1, %4, %6, %10; fma.rn.f32 %2, %4, %7, %11; "
            "fma.rn.f32 %3, %4, %8, %12;"
            : "=&f"(values[at].x), "=&f"(values[at].y), "=&f"(values[at].z), "=&f"(values[at].w)
            : "f"(alpha), "f"(sums.x), "f"(sums.y), "f"(sums.z), "f"(sums.w), "f"(addend.x), "f"(addend.y),
              "f"(addend.z), "f"(addend.w));
      }
    };
    const auto take_of_four = [&](int first) {
      if ((row & 16) == 0) {
        (row & 8) == 0 ? take(first) : take(first + 1);
      } else {
        (row & 8) == 0 ? take(first + 2) : take(first + 3);
      }
    };
    row_steps == 2 || (row & 32) == 0 ? take_of_four(0) : take_of_four(4);
  }

  /// Calls `action(type, vector)` with constants for the output's type and for whether its quads are vectors.
  template <class Action>
  BARECUDA_DEVICE static void with_access(const Epilogue& e, const Action& action) {
    const auto with_type = [&](auto stored) {
      e.access == Access::vectors ? action(stored, true) : action(stored, false);
    };
    if (type != Scalar::f32 && !gated && e.widens) {
      with_type(std::integral_constant<Scalar, Scalar::f32>{});
    } else {
      with_type(std::integral_constant<Scalar, type>{});
    }
  }

  BARECUDA_DEVICE static void read(float4* to, const Epilogue& e, const void* data, int64_t index,
                                   int64_t stride, int columns) {
    with_access(e, [&](auto stored, bool vector) {
      constexpr Scalar as = decltype(stored)::value;
#pragma unroll
      for (int j = 0; j < quads; ++j) {
        const char* from = element_at<as>(data, index + 16 * j * (vector ? 1 : stride));
        if (16 * j < columns) to[j] = load_quad<as>(from, stride, columns - 16 * j, vector);
      }
    });
  }

  BARECUDA_DEVICE static void finish(const float4 (&values)[column_steps], const Epilogue& e, int64_t index,
                                     int columns) {
    float flat[4 * column_steps];
    memcpy(flat, values, sizeof flat);
    if constexpr (type == Scalar::f32) {
      activate<type, 4 * quads>(e, flat);
    } else {
      activate_to_round<4 * quads>(e, flat);
    }
    if constexpr (gated) {
#pragma unroll
      for (int i = 0; i < 4 * quads; ++i) flat[i] *= flat[4 * quads + i];
    }
    with_access(e, [&](auto stored, bool vector) {
      constexpr Scalar as = decltype(stored)::value;
      const int64_t stride = vector ? 1 : e.at.column_stride;
#pragma unroll
      for (int j = 0; j < quads; ++j) {
        const float4 value{flat[4 * j], flat[4 * j + 1], flat[4 * j + 2], flat[4 * j + 3]};
        if (16 * j < columns)
          store_quad<as>(element_at<as>(e.d, index + 16 * j * stride), stride, columns - 16 * j, vector,
                         value);
      }
    });
  }

  float4 sums_[row_steps][2 * column_steps] = {};
};

}  // namespace barecuda::gemm
