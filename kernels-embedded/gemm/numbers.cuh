// Elements of a type that is given as a `Scalar`, alone and in fours.
#pragma once

#include <barecuda/device/activations.cuh>
#include <barecuda/device/dependent_launch.cuh>
#include <barecuda/device/numbers.cuh>

#include "tiles.hpp"

namespace barecuda::gemm {

using namespace device;

template <Scalar kType>
using Stored =
    std::conditional_t<kType == Scalar::f32, float, std::conditional_t<kType == Scalar::f16, Half, BFloat16>>;

template <Scalar kType>
BARECUDA_DEVICE const char* element_at(const void* data, int64_t index) {
  return static_cast<const char*>(data) + index * bytes_of(kType);
}

template <Scalar kType>
BARECUDA_DEVICE char* element_at(void* data, int64_t index) {
  return static_cast<char*>(data) + index * bytes_of(kType);
}

template <Scalar kType>
BARECUDA_DEVICE float load_one(const char* from) {
  return load_float(reinterpret_cast<const Stored<kType>*>(from));
}

template <Scalar kType>
BARECUDA_DEVICE void store_one(char* to, float value) {
  store_float(reinterpret_cast<Stored<kType>*>(to), value);
}

/// Four elements `stride` apart, of which the first `count` exist. A vector is always whole.
template <Scalar kType>
BARECUDA_DEVICE float4 load_quad(const char* from, int64_t stride, int count, bool vector) {
  if (vector) {
    if constexpr (kType == Scalar::f32) {
      return load_global<float4>(from);
    } else {
      const auto bits = load_global<uint2>(from);
      const float2 low = unpack_pair<Stored<kType>>(bits.x);
      const float2 high = unpack_pair<Stored<kType>>(bits.y);
      return {low.x, low.y, high.x, high.y};
    }
  }
  const auto one = [&](int i) {
    return i < count ? load_one<kType>(element_at<kType>(from, i * stride)) : 0.0F;
  };
  return {one(0), one(1), one(2), one(3)};
}

template <Scalar kType>
BARECUDA_DEVICE void store_quad(char* to, int64_t stride, int count, bool vector, float4 v) {
  if (vector) {
    if constexpr (kType == Scalar::f32) {
      store_global(to, v);
    } else {
      store_global(to, uint2{pack_pair<Stored<kType>>(v.x, v.y), pack_pair<Stored<kType>>(v.z, v.w)});
    }
    return;
  }
  const float values[] = {v.x, v.y, v.z, v.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < count) store_one<kType>(element_at<kType>(to, i * stride), values[i]);
  }
}

BARECUDA_DEVICE float4 scale_add(float scale, float4 v, float4 addend) {
  return {fmaf(scale, v.x, addend.x), fmaf(scale, v.y, addend.y), fmaf(scale, v.z, addend.z),
          fmaf(scale, v.w, addend.w)};
}

BARECUDA_DEVICE float4 operator+(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }

/// x Phi(x) = relu(x) - |x| Phi(-|x|), in a third of the instructions of `erff`. The polynomial is a minimax
/// fit to log2 Phi(-t) that leaves Phi within 2e-7, which is finer than the tensor cores' 16-bit sums.
BARECUDA_DEVICE float quick_gelu_erf(float x) {
  constexpr float kFit[] = {-7.04117643e-4F, 7.84741063e-3F, -5.30422516e-2F,
                            -0.459038556F,   -1.15112197F,   -1};
  const float t = fminf(fabsf(x), 12);
  float exponent = 2.68319582e-5F;
#pragma unroll
  for (const float coefficient : kFit) exponent = fmaf(exponent, t, coefficient);
  return fmaf(-t, fast_exp2(exponent), relu(x));
}

/// Activates `kCount` sums of operands of `kType`, with one branch for all of them.
template <Scalar kType, int kCount>
BARECUDA_DEVICE void activate(const Epilogue& e, float* sums) {
  const auto each = [&](auto function) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] = function(sums[i]);
  };
  if (e.activation == Function::none) return;
  if (e.activation == Function::relu) return each([](float x) { return relu(x); });
  if (e.activation == Function::gelu_tanh) return each([](float x) { return gelu_tanh(x); });
  if (e.activation == Function::gelu_erf)
    return each([](float x) { return kType == Scalar::f32 ? gelu_erf(x) : quick_gelu_erf(x); });
  if (e.activation == Function::silu) return each([](float x) { return silu(x); });
  if (e.activation == Function::sigmoid) return each([](float x) { return sigmoid(x); });
  if (e.activation == Function::tanh) return each([](float x) { return tanhf(x); });
  each([&](float x) { return leaky_relu(x, e.negative_slope); });
}

}  // namespace barecuda::gemm
