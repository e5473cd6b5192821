// What every kernel does between its two products and after them, on a warp's 16 rows.
//
// Scores and outputs lie as the tensor cores leave them. Accumulator 4 j + 2 h + e of a lane is in row
// lane / 4 + 8 h, and in column 8 j + 2 (lane % 4) + e.
#pragma once

#include <barecuda/device/activations.cuh>
#include <barecuda/device/dependent_launch.cuh>
#include <barecuda/device/reduce.cuh>
#include <barecuda/device/vector.cuh>

#include <cfloat>

#include "tiles.hpp"

namespace barecuda::attention {

using namespace device;

inline constexpr float log2_e = 1.4426950408889634F;

/// Calls `visit(index, column)` for a lane's accumulators in one of its two rows. The column counts from the
/// lane's first.
template <int Count, class Visit>
BARECUDA_DEVICE void for_each_in_row(int half, Visit visit) {
#pragma unroll
  for (int i = 0; i < Count / 2; ++i) visit(i / 2 * 4 + 2 * half + i % 2, i / 2 * 8 + i % 2);
}

/// The scores of a warp's rows against the keys from `first_key` on.
template <class T, int Count>
struct ScoreTile {
  float (&scores)[Count];
  int first_row;
  int first_key;

  /// Masks them. Unless the problem is plain, it also scales, caps and biases them, and leaves them in
  /// base 2. Most tiles need none of this, and pay one uniform branch.
  BARECUDA_DEVICE void adjust(const Problem& p, const Work& work, const KeyWalk& walk) {
    const bool open = first_key >= walk.open_begin && first_key + 2 * Count <= walk.open_end;
    if (p.plain && open) return;
    // What follows would otherwise be worked out ahead of the main loop, in registers that it cannot spare.
    asm volatile("" : "+r"(first_row));
    if (!p.plain) scale(p);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Query query = p.query(work, first_row + lane_index() / 4 + 8 * half);
      const int position = walk.first_position + query.token;
      const uint32_t visible = below(position + p.ahead + 1) & ~below(max(0, position - p.behind));
      if (p.bias.data != nullptr) {
        const int64_t offset =
            p.bias.strides.offset(work.batch, query.head, query.token) + first_key + lane_index() % 4 * 2;
        if (std::is_same_v<T, float> || p.bias.is_f32) {
          add_bias(half, static_cast<const float*>(p.bias.data) + offset, visible);
        } else {
          add_bias(half, static_cast<const T*>(p.bias.data) + offset, visible);
        }
      }
      for_each_in_row<Count>(half, [&](int i, int column) {
        if ((visible & bit_of(column)) == 0) scores[i] = -INFINITY;
      });
    }
  }

 private:
  static_assert(Count <= 64, "a row's mask has 32 bits");

  /// A bit for each of the lane's columns, set where its key is below `key`.
  BARECUDA_DEVICE uint32_t below(int key) const {
    const int columns = max(first_key, min(key, first_key + 2 * Count)) - first_key;
    const int count = (columns >> 3) * 2 + max(0, min((columns & 7) - lane_index() % 4 * 2, 2));
    return __funnelshift_lc(~0U, 0, count);
  }

  BARECUDA_DEVICE void scale(const Problem& p) {
    if (p.softcap == 0) {
#pragma unroll
      for (float& score : scores) score *= p.scale * log2_e;
      return;
    }
    const float cap = p.softcap * log2_e;
    const float inner = __fdividef(p.scale, p.softcap);
#pragma unroll
    for (float& score : scores) {
      if constexpr (std::is_same_v<T, float>) {
        score = cap * tanh(score * inner);
      } else {
        // tanh x = 1 - 2 / (1 + exp 2x). The hardware's own tanh has only 11 bits, which the cap would
        // magnify.
        float inverse = 1 + fast_exp2(score * (2 * log2_e * inner));
        asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(inverse));
        score = fmaf(-2 * cap, inverse, cap);
      }
    }
  }

  BARECUDA_DEVICE static constexpr uint32_t bit_of(int column) { return 1U << (column / 4 + column % 2); }

// Adds element %3 of row %1 where bit %4 of mask %2 is set. In C++ each would be a branch of its own.
#define BARECUDA_ADD_BIAS(type, widen)                                           \
  asm volatile("{ .reg .pred p; .reg .b32 x; .reg ." type                        \
               " raw; and.b32 x, %2, %4; setp.ne.b32 p, x, 0; "                  \
               "mov." type " raw, 0; @p ld.global." type " raw, [%1+%3]; " widen \
               "; fma.rn.f32 %0, x, 0f3FB8AA3B, %0; }"                           \
               : "+f"(scores[I / 2 * 4 + 2 * half + I % 2])                      \
               : "l"(row), "r"(visible), "n"(column * sizeof(Element)), "n"(1U << I))

  /// Adds the bias of the lane's columns from the `I`-th on, times `log2_e`.
  template <int I = 0, class Element>
  BARECUDA_DEVICE void add_bias(int half, const Element* row, uint32_t visible) {
    constexpr int column = I / 2 * 8 + I % 2;
    if constexpr (std::is_same_v<Element, float>) BARECUDA_ADD_BIAS("b32", "mov.b32 x, raw");
    if constexpr (std::is_same_v<Element, Half>) BARECUDA_ADD_BIAS("b16", "cvt.f32.f16 x, raw");
    if constexpr (std::is_same_v<Element, BFloat16>)
      BARECUDA_ADD_BIAS("b16", "cvt.u32.u16 x, raw; shl.b32 x, x, 16");
    if constexpr (I + 1 < Count / 2) add_bias<I + 1>(half, row, visible);
  }

#undef BARECUDA_ADD_BIAS
};

/// The running softmax of a lane's two rows. The shift starts finite, so a row with no key needs no special
/// case: its weights are all 0.
struct OnlineSoftmax {
  Normalizer rows[2] = {{-FLT_MAX, 0}, {-FLT_MAX, 0}};  ///< Until `gather_sums`, a sum covers one lane.
  float corrections[2] = {1, 1};

  /// What still has to multiply adjusted scores, to put them in base 2.
  BARECUDA_DEVICE static float factor_of(const Problem& p) { return p.plain ? p.scale * log2_e : 1; }

  /// Raises the shifts to cover a new tile. `correct` must then see the output so far.
  template <int Count>
  BARECUDA_DEVICE void raise(const Problem& p, const float (&scores)[Count]) {
    const float factor = factor_of(p);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float peaks[2] = {scores[2 * half], scores[2 * half + 1]};
      for_each_in_row<Count>(half, [&](int i, int) {
        if (i >= 4) peaks[i % 2] = fmaxf(peaks[i % 2], scores[i]);
      });
      const float shift = fmaxf(rows[half].shift, factor * warp_reduce<4>(fmaxf(peaks[0], peaks[1]), Max{}));
      corrections[half] = fast_exp2(rows[half].shift - shift);
      rows[half] = {shift, rows[half].sum * corrections[half]};
    }
  }

  /// Turns that tile's scores into weights.
  template <int Count>
  BARECUDA_DEVICE void weigh(const Problem& p, float (&scores)[Count]) {
    const float factor = factor_of(p);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      scores[i] = fast_exp2(fmaf(scores[i], factor, -rows[i / 2 % 2].shift));
      rows[i / 2 % 2].sum += scores[i];
    }
  }

  template <int Count>
  BARECUDA_DEVICE void correct(float (&output)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) output[i] *= corrections[i / 2 % 2];
  }

  BARECUDA_DEVICE void gather_sums() {
#pragma unroll
    for (Normalizer& row : rows) row.sum = warp_reduce<4>(row.sum, Sum{});
  }
};

/// The weights of 16 keys, as the A operand of the second product.
template <class T>
BARECUDA_DEVICE void pack_weights(uint32_t (&fragment)[4], const float* weights) {
#pragma unroll
  for (int i = 0; i < 4; ++i) fragment[i] = pack_pair<T>(weights[2 * i], weights[2 * i + 1]);
}

/// What turns a sum of weighted values into their mean. A sum that is not 0 is about 1 or more.
BARECUDA_DEVICE float inverse_of(float sum) { return sum == 0 ? 0 : __fdividef(1, sum); }

/// Stores the columns from `first_column` on of a warp's rows: finished, or for `combine` if the keys are
/// split.
template <class T, int Count>
BARECUDA_DEVICE void write_rows(const Problem& p, const Work& work, int first_row, int first_column,
                                const float (&output)[Count], const OnlineSoftmax& softmax) {
  const int lane = lane_index();
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = first_row + lane / 4 + 8 * half;
    const Query query = p.query(work, row);
    const int columns = row < p.rows ? p.depth - first_column : 0;
    const auto store_floats = [&](float* to, float factor) {
#pragma unroll
      for (int j = 0; j < Count / 4; ++j) {
        const float2 pair{output[4 * j + 2 * half] * factor, output[4 * j + 2 * half + 1] * factor};
        if (8 * j < columns) store_global(to + first_column + 8 * j + lane % 4 * 2, pair);
      }
    };
    if (p.schedule.splits.value > 1) {
      const int64_t index = p.partial(work, query);
      if (row < p.rows && first_column == 0 && lane % 4 == 0)
        store_global(p.partials.normalizers + index, softmax.rows[half]);
      store_floats(p.partials.outputs + index * p.depth, 1);
      continue;
    }
    T* to = static_cast<T*>(p.out.data) + p.out.strides.offset(work.batch, query.head, query.token);
    const float inverse = inverse_of(softmax.rows[half].sum);
    if constexpr (std::is_same_v<T, float>) {
      store_floats(to, inverse);
    } else if constexpr (Count == 4) {
      const uint32_t pair = pack_pair<T>(output[2 * half] * inverse, output[2 * half + 1] * inverse);
      if (columns > 0) store_global(to + first_column + lane % 4 * 2, pair);
    } else {
      // Neighbouring lanes trade pairs, so that four lanes store a whole sector of 32 bytes.
      const bool odd = lane % 2 != 0;
      const int column = lane % 2 * 8 + lane % 4 / 2 * 4;
#pragma unroll
      for (int j = 0; j < Count / 4; j += 2) {
        const float* values = output + 4 * j + 2 * half;
        const uint32_t left = pack_pair<T>(values[0] * inverse, values[1] * inverse);
        const uint32_t right = pack_pair<T>(values[4] * inverse, values[5] * inverse);
        const uint32_t traded = shuffle_xor(odd ? left : right, 1);
        if (8 * j + column < columns)
          store_global(to + first_column + column + 8 * j, uint2{odd ? traded : left, odd ? right : traded});
      }
    }
  }
}

}  // namespace barecuda::attention
