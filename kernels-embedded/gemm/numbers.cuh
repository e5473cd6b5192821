// Elements of a type that is given as a `Scalar`, alone and in fours.
#pragma once

#include <barecuda/device/activations.cuh>
#include <barecuda/device/dependent_launch.cuh>
#include <barecuda/device/numbers.cuh>

#include "../frame/predicated.cuh"
#include "tiles.hpp"

namespace barecuda::gemm {

using namespace device;

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_async_copies = true;
#else
inline constexpr bool has_async_copies = false;
#endif

template <Scalar Type>
using Stored =
    std::conditional_t<Type == Scalar::f32, float, std::conditional_t<Type == Scalar::f16, Half, BFloat16>>;

template <Scalar Type>
BARECUDA_DEVICE const char* element_at(const void* data, int64_t index) {
  return static_cast<const char*>(data) + index * bytes_of(Type);
}

template <Scalar Type>
BARECUDA_DEVICE char* element_at(void* data, int64_t index) {
  return static_cast<char*>(data) + index * bytes_of(Type);
}

template <Scalar Type>
BARECUDA_DEVICE float load_one(const char* from) {
  return load_float(reinterpret_cast<const Stored<Type>*>(from));
}

template <Scalar Type>
BARECUDA_DEVICE void store_one(char* to, float value) {
  store_float(reinterpret_cast<Stored<Type>*>(to), value);
}

template <Scalar Type>
BARECUDA_DEVICE float widen_one(uint32_t bits) {
  if constexpr (Type == Scalar::f32) {
    return __uint_as_float(bits);
  } else {
    return unpack_pair<Stored<Type>>(bits).x;
  }
}

template <Scalar Type>
BARECUDA_DEVICE float4 widen_quad(Bits<4 * bytes_of(Type)> bits) {
  if constexpr (Type == Scalar::f32) {
    return {__uint_as_float(bits.x), __uint_as_float(bits.y), __uint_as_float(bits.z),
            __uint_as_float(bits.w)};
  } else {
    const float2 low = unpack_pair<Stored<Type>>(bits.x);
    const float2 high = unpack_pair<Stored<Type>>(bits.y);
    return {low.x, low.y, high.x, high.y};
  }
}

template <Scalar Type>
BARECUDA_DEVICE Bits<4 * bytes_of(Type)> narrow_quad(float4 v) {
  if constexpr (Type == Scalar::f32) {
    return {__float_as_uint(v.x), __float_as_uint(v.y), __float_as_uint(v.z), __float_as_uint(v.w)};
  } else {
    return {pack_pair<Stored<Type>>(v.x, v.y), pack_pair<Stored<Type>>(v.z, v.w)};
  }
}

/// Four elements `stride` apart, of which the first `count` exist. A vector is always whole.
template <Scalar Type>
BARECUDA_DEVICE float4 load_quad(const char* from, int64_t stride, int count, bool vector) {
  if (vector) return widen_quad<Type>(load_global<Bits<4 * bytes_of(Type)>>(from));
  const auto one = [&](int i) {
    return i < count ? load_one<Type>(element_at<Type>(from, i * stride)) : 0.0F;
  };
  return {one(0), one(1), one(2), one(3)};
}

template <Scalar Type>
BARECUDA_DEVICE void store_quad(char* to, int64_t stride, int count, bool vector, float4 v) {
  if (vector) return store_global(to, narrow_quad<Type>(v));
  const float values[] = {v.x, v.y, v.z, v.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < count) store_one<Type>(element_at<Type>(to, i * stride), values[i]);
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
  constexpr float fit[] = {-7.04117643e-4F, 7.84741063e-3F, -5.30422516e-2F, -0.459038556F, -1.15112197F, -1};
  const float t = fminf(fabsf(x), 12);
  float exponent = 2.68319582e-5F;
#pragma unroll
  for (const float coefficient : fit) exponent = fmaf(exponent, t, coefficient);
  return fmaf(-t, fast_exp2(exponent), relu(x));
}

/// Activates `Count` sums of operands of `Type`, with one branch for all of them.
template <Scalar Type, int Count>
BARECUDA_DEVICE void activate(const Epilogue& e, float* sums) {
  const auto each = [&](auto function) {
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = function(sums[i]);
  };
  if (e.activation == Function::none) return;
  if (e.activation == Function::relu) return each([](float x) { return relu(x); });
  if (e.activation == Function::gelu_tanh) return each([](float x) { return gelu_tanh(x); });
  if (e.activation == Function::gelu_erf)
    return each([](float x) { return Type == Scalar::f32 ? gelu_erf(x) : quick_gelu_erf(x); });
  if (e.activation == Function::silu) return each([](float x) { return silu(x); });
  if (e.activation == Function::sigmoid) return each([](float x) { return sigmoid(x); });
  if (e.activation == Function::tanh) return each([](float x) { return tanhf(x); });
  each([&](float x) { return leaky_relu(x, e.negative_slope); });
}

/// One instruction, whose relative error is at most 2^-11: that of rounding to FP16.
BARECUDA_DEVICE float quick_tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

BARECUDA_DEVICE float quick_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// The same as `activate`, for results that are about to be rounded to 16 bits. Special functions issue at an
/// eighth of the rate of a multiplication, so the common activations use only one.
template <int Count>
BARECUDA_DEVICE void activate_to_round(const Epilogue& e, float* sums) {
  const auto each = [&](auto function) {
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = function(sums[i]);
  };
  const auto gate = [](float half, float u) { return fmaf(half, quick_tanh(u), half); };
  switch (e.activation) {
    case Function::none: return;
    case Function::relu: return each([](float x) { return relu(x); });
    case Function::gelu_tanh:
      return each([&](float x) { return gate(0.5F * x, x * fmaf(x * x, 0.0356774081F, 0.797884561F)); });
    case Function::gelu_erf: return each([](float x) { return quick_gelu_erf(x); });
    case Function::silu: return each([&](float x) { return gate(0.5F * x, 0.5F * x); });
    case Function::sigmoid:
      return each([](float x) { return quick_reciprocal(1 + fast_exp2(-1.44269504F * x)); });
    case Function::tanh: return each([](float x) { return quick_tanh(x); });
    case Function::leaky_relu: return each([&](float x) { return leaky_relu(x, e.negative_slope); });
  }
}

}  // namespace barecuda::gemm
