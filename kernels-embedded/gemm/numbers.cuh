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

BARECUDA_DEVICE float4 activate(Function function, float4 v) {
  if (function == Function::none) return v;
  if (function == Function::relu) return {relu(v.x), relu(v.y), relu(v.z), relu(v.w)};
  if (function == Function::gelu_tanh)
    return {gelu_tanh(v.x), gelu_tanh(v.y), gelu_tanh(v.z), gelu_tanh(v.w)};
  return {gelu_erf(v.x), gelu_erf(v.y), gelu_erf(v.z), gelu_erf(v.w)};
}

}  // namespace barecuda::gemm
