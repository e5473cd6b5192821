// From a thread's accumulators to the output: the bias, the residual and the activation.
#pragma once

#include <barecuda/device/activations.cuh>
#include <barecuda/device/vector.cuh>

#include "place.cuh"

namespace barecuda::conv {

/// An element of the bias or the residual, which have the output's type.
template <class T>
BARECUDA_DEVICE float load_addend(const Arguments& a, const void* data, int index) {
  if (Number16<T> && a.widens) return load_float(static_cast<const float*>(data) + index);
  return load_float(static_cast<const T*>(data) + index);
}

/// One sum by its definition. The zeros beside a bundle's diagonal make NaN of another group's infinity or
/// NaN, so a bundle's NaN is not believed.
template <class T>
BARECUDA_DEVICE float sum_one_group(const Arguments& a, Pixel at, int filter) {
  const Filters& f = a.filters;
  const T* image = static_cast<const T*>(a.x) + at.image * a.input.image_pitch +
                   f.group_filters.divide(filter).quotient * f.group_channels.value * a.input.channel_pitch;
  const T* weights = static_cast<const T*>(a.w) + filter * f.filter_pitch;
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < f.filter_pitch; ++k) {
    const Division channel = f.group_channels.divide(k);
    const Division tap = a.horizontal.taps.divide(channel.quotient);
    const int y =
        at.y * a.vertical.stride.value - a.vertical.padding + tap.quotient * a.vertical.dilation.value;
    const int x =
        at.x * a.horizontal.stride.value - a.horizontal.padding + tap.remainder * a.horizontal.dilation.value;
    if (!is_below(y, a.vertical.inputs) || !is_below(x, a.horizontal.inputs)) continue;
    sum =
        fmaf(load_float(image + y * a.vertical.input_pitch + x * a.horizontal.input_pitch +
                        channel.remainder * a.input.channel_pitch),
             load_float(weights + channel.quotient * f.tap_pitch + channel.remainder * f.channel_pitch), sum);
  }
  return sum;
}

/// `MayMix` says whether the core ever has several groups in a bundle.
template <class T, int Pixels, int Run, bool MayMix>
class Epilogue {
 public:
  /// The thread has `count` filters from `filter` on, and `bias` points at the first one's in shared memory.
  BARECUDA_DEVICE Epilogue(const Arguments& a, const char* shared, Pixel origin, Share share, int filter,
                           int count, const float* bias)
      : a_(a),
        outputs_(reinterpret_cast<const TileOutput*>(shared + a.shared.outputs) + share.pixel),
        pixel_step_(share.pixel_step),
        origin_(origin),
        filter_(filter),
        count_(count),
        first_(origin.image * a.output.image_pitch + origin.y * a.vertical.output_pitch +
               origin.x * a.horizontal.output_pitch + filter * a.output.channel_pitch),
        last_place_(last_place(a.vertical, origin.y) << 16 | last_place(a.horizontal, origin.x)) {
#pragma unroll
    for (int j = 0; j < Run; ++j) bias_[j] = bias[j];
  }

  BARECUDA_DEVICE void finish(float (&sums)[Pixels][Run]) const {
    // Where the outputs do not divide by the dilation, some remainders have one tile fewer.
    if (origin_.y >= a_.vertical.outputs || origin_.x >= a_.horizontal.outputs) return;
    const bool doubted = MayMix && a_.filters.mixes_groups && has_nan(sums);
    const bool scatters = !a_.output.vectors && a_.residual == nullptr && !a_.widens;
    if ((a_.output.vectors || scatters) && a_.activation <= Function::relu && !doubted) {
      finish_plainly(sums);
      return;
    }
    // This loop is too long to unroll, and registers cannot be indexed, so it selects its accumulators.
#pragma unroll 1
    for (int i = 0; i < Pixels; ++i) {
      float values[Run];
#pragma unroll
      for (int e = 0; e < Pixels * Run; ++e)
        values[e % Run] = e < Run || e / Run == i ? sums[e / Run][e % Run] : values[e % Run];
      const Output output = output_of(i);
      if (output.real) finish_pixel(output, values, doubted);
    }
  }

 private:
  static constexpr int width = Run < chunk_elements<T> ? Run : chunk_elements<T>;
  using Stored = Vector<T, width>;

  struct Output {
    uint32_t place;
    uint32_t offset;  ///< Of the thread's first filter.
    bool real;
  };

  BARECUDA_DEVICE static uint32_t last_place(const Axis& axis, int first) {
    return min(axis.dilation.divide(axis.outputs - 1 - first).quotient, axis.tile.value - 1);
  }

  /// One subtraction compares both halves of the place, since either borrows into its top bit.
  BARECUDA_DEVICE Output output_of(int i) const {
    const TileOutput output = outputs_[i * pixel_step_];
    return {output.place, first_ + output.offset, ((last_place_ - output.place) & 0x80008000) == 0};
  }

  BARECUDA_DEVICE Pixel pixel_of(Output output) const {
    return {origin_.image, origin_.y + static_cast<int>(output.place >> 16) * a_.vertical.dilation.value,
            origin_.x + static_cast<int>(output.place & 0xffff) * a_.horizontal.dilation.value};
  }

  BARECUDA_DEVICE static bool has_nan(const float (&sums)[Pixels][Run]) {
    float total = 0;
#pragma unroll
    for (int i = 0; i < Pixels * Run; ++i) total += sums[i / Run][i % Run];
    return total != total;
  }

  BARECUDA_DEVICE void add_residual_vectors(Output output, float (&values)[Run]) const {
#pragma unroll
    for (int j = 0; j < Run; j += width) {
      const Stored residual =
          output.real ? Stored::load(static_cast<const T*>(a_.residual) + output.offset + j) : Stored{};
#pragma unroll
      for (int e = 0; e < width; ++e) values[j + e] += residual[e];
    }
  }

  BARECUDA_DEVICE void store_vectors(Output output, const float (&values)[Run]) const {
#pragma unroll
    for (int j = 0; j < Run; j += width) {
      const Stored stored = Stored::pack(values + j);
      if (output.real) stored.store(static_cast<T*>(a_.y) + output.offset + j);
    }
  }

  /// The usual case. All of the residual is asked for before the first store, which might overwrite it.
  BARECUDA_DEVICE void finish_plainly(float (&sums)[Pixels][Run]) const {
    if (a_.residual != nullptr) {
#pragma unroll
      for (int i = 0; i < Pixels; ++i) add_residual_vectors(output_of(i), sums[i]);
    }
    const float floor = a_.activation == Function::relu ? 0 : -INFINITY;
#pragma unroll
    for (int i = 0; i < Pixels; ++i) {
#pragma unroll
      for (int j = 0; j < Run; ++j) sums[i][j] = at_least(sums[i][j] + bias_[j], floor);
    }
    if (a_.output.vectors) {
#pragma unroll
      for (int i = 0; i < Pixels; ++i) store_vectors(output_of(i), sums[i]);
      return;
    }
#pragma unroll
    for (int i = 0; i < Pixels; ++i) {
      const Output output = output_of(i);
#pragma unroll
      for (int j = 0; j < Run; ++j) {
        if (output.real && j < count_)
          store_float(static_cast<T*>(a_.y) + (output.offset + j * a_.output.channel_pitch), sums[i][j]);
      }
    }
  }

  BARECUDA_DEVICE void finish_pixel(Output output, float (&values)[Run], bool doubted) const {
    const auto each_real = [&](auto action) {
#pragma unroll
      for (int j = 0; j < Run; ++j) {
        if (j < count_) action(values[j], output.offset + j * a_.output.channel_pitch);
      }
    };
#pragma unroll 1
    for (int j = 0; doubted && j < Run; ++j) {
      const float value = values[0];
#pragma unroll
      for (int next = 1; next < Run; ++next) values[next - 1] = values[next];
      values[Run - 1] =
          value != value && j < count_ ? sum_one_group<T>(a_, pixel_of(output), filter_ + j) : value;
    }
    if (a_.residual != nullptr) {
      each_real([&](float& value, int offset) { value += load_addend<T>(a_, a_.residual, offset); });
    }
#pragma unroll
    for (int j = 0; j < Run; ++j) values[j] += bias_[j];
    activate(values);
    if (a_.output.vectors) {
      store_vectors(output, values);
    } else if (Number16<T> && !a_.widens) {
      each_real([&](float value, int offset) { store_float(static_cast<T*>(a_.y) + offset, value); });
    } else {
      each_real([&](float value, int offset) { store_float(static_cast<float*>(a_.y) + offset, value); });
    }
  }

  BARECUDA_DEVICE void activate(float (&values)[Run]) const {
    const auto each = [&](auto function) {
#pragma unroll
      for (float& value : values) value = function(value);
    };
    switch (a_.activation) {
      case Function::none: return;
      case Function::relu: return each([](float x) { return relu(x); });
      case Function::gelu_tanh: return each([](float x) { return gelu_tanh(x); });
      case Function::gelu_erf: return each([](float x) { return gelu_erf(x); });
      case Function::silu: return each([](float x) { return silu(x); });
      case Function::sigmoid: return each([](float x) { return sigmoid(x); });
      case Function::tanh: return each([](float x) { return tanhf(x); });
      case Function::leaky_relu: return each([&](float x) { return leaky_relu(x, a_.negative_slope); });
    }
  }

  const Arguments& a_;
  const TileOutput* outputs_;
  int pixel_step_;
  Pixel origin_;
  int filter_;
  int count_;
  uint32_t first_;
  uint32_t last_place_;
  float bias_[Run];
};

}  // namespace barecuda::conv
