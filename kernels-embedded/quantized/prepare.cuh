// Makes a row of x what the tensor cores take: normalised if asked, and FP16.
//
// A row of BF16 is first scaled by a power of two that brings its largest element near the top of FP16's
// range. Every element within 2^31 of that one then keeps all its bits, on every tier.
#pragma once

#include <barecuda/device/reduce.cuh>

#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame::quantized {

/// The whole CTA makes one. A thread keeps its first vector of each operand, and reads any others again for
/// each pass.
template <Number16 T>
class RowPreparer {
 public:
  BARECUDA_DEVICE RowPreparer(const Input& input, int row)
      : input_(input),
        x_(input.x + row * input.stride),
        first_{load(x_, first_column()), load(input.weight, first_column()),
               load(input.bias, first_column())} {}

  /// Writes the row to `to`, which may be shared memory, and returns what to multiply it by.
  BARECUDA_DEVICE float write(char* to) {
    if (input_.centres) mean_ = mean_of<0>([](float value) { return value; });
    if (input_.normalizes)
      factor_ =
          rsqrtf(mean_of<1>([&](float value) { return (value - mean_) * (value - mean_); }) + input_.epsilon);

    constexpr bool narrows = std::is_same_v<T, BFloat16>;
    float scale = 1;
    if constexpr (narrows) {
      float largest = 0x1p-110F;
      each_vector([&](int /*column*/, const Vectors& vectors) {
        const Vector<T> values = normalized(vectors);
#pragma unroll
        for (int i = 0; i < count; ++i) largest = fmaxf(largest, fabsf(values[i]));
      });
      scale = __uint_as_float(__float_as_uint(fminf(reduce<2>(largest, Max{}), 0x1p127F)) & 0x7f800000) *
              0x1p-14F;
    }
    const float inverse = __uint_as_float(0x7f000000 - __float_as_uint(scale));
    each_vector([&](int column, const Vectors& vectors) {
      Vector<T> values = normalized(vectors);
#pragma unroll
      for (int i = 0; narrows && i < count; i += 2)
        values.words[i / 2] = pack_pair<Half>(values[i] * inverse, values[i + 1] * inverse);
      *reinterpret_cast<uint4*>(to + column * sizeof(Half)) = reinterpret_cast<const uint4&>(values);
    });
    return scale;
  }

 private:
  static constexpr int count = Vector<T>::count;
  struct Vectors {
    Vector<T> x, weight, bias;
  };

  BARECUDA_DEVICE static int first_column() { return threadIdx.x * count; }

  BARECUDA_DEVICE Vector<T> load(const char* row, int column) const {
    Vector<T> vector{};
    load_vector_if(vector.words, row + column * sizeof(T), row != nullptr && column < input_.columns);
    return vector;
  }

  template <bool XOnly = false, class Visit>
  BARECUDA_DEVICE void each_vector(Visit visit) const {
    Vectors vectors = first_;
#pragma unroll 1
    for (int column = first_column(); column < input_.columns;) {
      visit(column, vectors);
      column += blockDim.x * count;
      if (column >= input_.columns) break;
      vectors.x = load(x_, column);
      if constexpr (!XOnly)
        vectors.weight = load(input_.weight, column), vectors.bias = load(input_.bias, column);
    }
  }

  /// For a `combine` to which 0 makes no difference. Each pass has its own shared memory.
  template <int Pass, class Combine>
  BARECUDA_DEVICE static float reduce(float value, Combine combine) {
    constexpr int most_warps = prepare_threads / warp_size;
    __shared__ float of_warps[most_warps];
    value = warp_reduce(value, combine);
    if (lane_index() == 0) of_warps[warp_index()] = value;
    __syncthreads();
    const int warp = threadIdx.x % most_warps;
    return warp_reduce<most_warps>(warp < blockDim.x / warp_size ? of_warps[warp] : 0, combine);
  }

  template <int Pass, class Term>
  BARECUDA_DEVICE float mean_of(Term term) const {
    float sum = 0;
    each_vector<true>([&](int /*column*/, const Vectors& vectors) {
#pragma unroll
      for (int i = 0; i < count; ++i) sum += term(vectors.x[i]);
    });
    return reduce<Pass>(sum, Sum{}) * input_.inverse_columns;
  }

  BARECUDA_DEVICE Vector<T> normalized(const Vectors& vectors) const {
    if (!input_.normalizes) return vectors.x;
    float values[count];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const float weight = input_.weight != nullptr ? vectors.weight[i] : 1;
      values[i] = fmaf((vectors.x[i] - mean_) * factor_, weight, vectors.bias[i]);
    }
    return Vector<T>::pack(values);
  }

  const Input& input_;
  const char* x_;
  Vectors first_;
  float mean_ = 0, factor_ = 1;
};

BARECUDA_DEVICE float prepare_row(const Input& input, int row, char* to) {
  return input.type == Type::f16 ? RowPreparer<Half>(input, row).write(to)
                                 : RowPreparer<BFloat16>(input, row).write(to);
}

}  // namespace barecuda::frame::quantized
