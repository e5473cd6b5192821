// Conversions between FP32 and the stored types, and the activation functions.
#pragma once

#include "ptx.cuh"

namespace barecuda::gemm {

template <Scalar kType>
BARECUDA_DEVICE float2 unpack_pair(uint32_t bits) {
  if constexpr (kType == Scalar::bf16) {
    return {__uint_as_float(bits << 16), __uint_as_float(bits & 0xffff0000U)};
  } else {
    float2 pair;
    asm("{ .reg .b16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high; }"
        : "=f"(pair.x), "=f"(pair.y)
        : "r"(bits));
    return pair;
  }
}

/// Rounds to nearest even.
template <Scalar kType>
BARECUDA_DEVICE uint32_t pack_pair(float low, float high) {
  uint32_t bits = 0;
#if __CUDA_ARCH__ >= 800
  if constexpr (kType == Scalar::bf16) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(low), "f"(high));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(low), "f"(high));
  }
#else
  static_assert(kType == Scalar::f16, "BF16 needs sm_80");
  asm("{ .reg .b16 low, high; cvt.rn.f16.f32 low, %1; cvt.rn.f16.f32 high, %2; mov.b32 %0, {low, high}; }"
      : "=r"(bits)
      : "f"(low), "f"(high));
#endif
  return bits;
}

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
  if constexpr (kType == Scalar::f32) {
    return load_global<float>(from);
  } else {
    return unpack_pair<kType>(load_global<std::uint16_t>(from)).x;
  }
}

template <Scalar kType>
BARECUDA_DEVICE void store_one(char* to, float value) {
  if constexpr (kType == Scalar::f32) {
    store_global(to, value);
  } else {
    store_global(to, static_cast<std::uint16_t>(pack_pair<kType>(value, 0)));
  }
}

/// Four elements `stride` apart, of which the first `count` exist. A vector is always whole.
template <Scalar kType>
BARECUDA_DEVICE float4 load_quad(const char* from, int64_t stride, int count, bool vector) {
  if (vector) {
    if constexpr (kType == Scalar::f32) {
      return load_global<float4>(from);
    } else {
      const auto bits = load_global<uint2>(from);
      const float2 low = unpack_pair<kType>(bits.x);
      const float2 high = unpack_pair<kType>(bits.y);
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
      store_global(to, uint2{pack_pair<kType>(v.x, v.y), pack_pair<kType>(v.z, v.w)});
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

/// Left alone, the tensor cores would truncate the low 13 bits.
BARECUDA_DEVICE uint32_t round_to_tf32(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
#endif
  return bits;
}

/// What the tensor cores drop from `bits`, as a second TF32 operand. They truncate that one too, so half of
/// its last place is added first. A NaN may come out as anything: the first operand carries it.
BARECUDA_DEVICE uint32_t tf32_remainder(uint32_t bits) {
  return __float_as_uint(__uint_as_float(bits) - __uint_as_float(bits & 0xffffe000U)) + 0x1000U;
}

/// Unlike `fmaxf`, this passes a NaN through.
BARECUDA_DEVICE float at_least(float value, float floor) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(floor));
  return value;
#else
  return value < floor ? floor : value;
#endif
}

/// x (1 + tanh u) / 2 = x / (1 + exp -2u), which needs no cancellation.
BARECUDA_DEVICE float gelu_tanh(float x) {
  constexpr float kTwiceRootTwoOverPi = 1.5957691216057308F;
  return __fdividef(x, 1 + __expf(-kTwiceRootTwoOverPi * fmaf(0.044715F * x * x, x, x)));
}

BARECUDA_DEVICE float gelu_erf(float x) { return 0.5F * x * (1 + erff(x * 0.7071067811865476F)); }

BARECUDA_DEVICE float4 activate(Function function, float4 v) {
  if (function == Function::none) return v;
  if (function == Function::relu)
    return {at_least(v.x, 0), at_least(v.y, 0), at_least(v.z, 0), at_least(v.w, 0)};
  if (function == Function::gelu_tanh)
    return {gelu_tanh(v.x), gelu_tanh(v.y), gelu_tanh(v.z), gelu_tanh(v.w)};
  return {gelu_erf(v.x), gelu_erf(v.y), gelu_erf(v.z), gelu_erf(v.w)};
}

}  // namespace barecuda::gemm
