// The steps that a vendor library cannot fuse.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "arguments.hpp"

namespace barecuda::epilogue {

template <class T, int Lanes>
struct alignas(sizeof(T) * Lanes) Packet {
  T lane[Lanes];
};

// Inlined into every lane of every type, this would be most of the image.
__device__ __noinline__ float gelu(float x, Function function) {
  const float odd = function == Function::gelu_erf ? erff(0.7071067812F * x)
                                                   : tanhf(0.7978845608F * (x + 0.044715F * x * x * x));
  return 0.5F * x * (1 + odd);
}

__device__ inline float activate(float x, Function function) {
  if (function == Function::none) return x;
  if (function == Function::relu) return x < 0 ? 0 : x;  // Unlike fmaxf, this passes NaN.
  return gelu(x, function);
}

template <class T, int Lanes, class Index>
__device__ void finish(const T* sum, const T* residual, const T* bias, T* out, const Arguments& a) {
  using Load = Packet<T, Lanes>;
  const Layout& l = a.layout;
  const auto packets = static_cast<Index>(l.columns / Lanes);
  const auto rows = static_cast<Index>(l.rows);
  const auto inner = static_cast<Index>(l.inner);
  const Index total = packets * rows * inner * static_cast<Index>(l.outer);
  for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < total;
       i += Index{gridDim.x} * blockDim.x) {
    const Index line = i / packets;
    const Index matrix = line / rows;
    const long long column = static_cast<long long>(i - line * packets) * Lanes;
    const long long row = line - matrix * rows;
    const long long at =
        matrix / inner * l.outer_stride + matrix % inner * l.inner_stride + row * l.row_stride + column;

    Load sums{}, residuals{}, biases{}, result;
    if (sum != nullptr) sums = *reinterpret_cast<const Load*>(sum + at);
    if (residual != nullptr) residuals = *reinterpret_cast<const Load*>(residual + at);
    if (bias != nullptr && !l.bias_by_row) biases = *reinterpret_cast<const Load*>(bias + column);
    const float row_bias = bias != nullptr && l.bias_by_row ? static_cast<float>(bias[row]) : 0;
#pragma unroll
    for (int j = 0; j < Lanes; ++j) {
      float x = static_cast<float>(sums.lane[j]);
      if (residual != nullptr) x += a.beta * static_cast<float>(residuals.lane[j]);
      result.lane[j] =
          static_cast<T>(activate(x + (row_bias + static_cast<float>(biases.lane[j])), a.function));
    }
    *reinterpret_cast<Load*>(out + at) = result;
  }
}

template <class T>
__device__ void finish_as(const void* sum, const void* residual, const void* bias, void* out,
                          const Arguments& a) {
  const auto* s = static_cast<const T*>(sum);
  const auto* r = static_cast<const T*>(residual);
  const auto* b = static_cast<const T*>(bias);
  // Dividing in 32 bits is what keeps the wide path bound by memory.
  if (a.lanes > 1) return finish<T, 16 / sizeof(T), unsigned>(s, r, b, static_cast<T*>(out), a);
  finish<T, 1, unsigned long long>(s, r, b, static_cast<T*>(out), a);
}

extern "C" __global__ void __launch_bounds__(256)
    barecuda_finish(const void* sum, const void* residual, const void* bias, void* out, Arguments a) {
  switch (a.type) {
    case Type::f32: return finish_as<float>(sum, residual, bias, out, a);
    case Type::f16: return finish_as<__half>(sum, residual, bias, out, a);
    case Type::bf16: return finish_as<__nv_bfloat16>(sum, residual, bias, out, a);
  }
}

extern "C" __global__ void barecuda_widen(const void* from, void* to, long long count, Type type) {
  const long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count) return;
  static_cast<float*>(to)[i] = type == Type::f16
                                   ? static_cast<float>(static_cast<const __half*>(from)[i])
                                   : static_cast<float>(static_cast<const __nv_bfloat16*>(from)[i]);
}

}  // namespace barecuda::epilogue
