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
__device__ __noinline__ float smooth_activation(float x, Function function) {
  if (function == Function::tanh) return tanhf(x);
  if (function == Function::silu || function == Function::sigmoid)
    return (function == Function::silu ? x : 1) / (1 + expf(-x));
  const float odd = function == Function::gelu_erf ? erff(0.7071067812F * x)
                                                   : tanhf(0.7978845608F * (x + 0.044715F * x * x * x));
  return 0.5F * x * (1 + odd);
}

__device__ inline float activate(float x, const Arguments& a) {
  if (a.function == Function::none) return x;
  if (a.function == Function::relu) return x < 0 ? 0 : x;  // Unlike fmaxf, this passes NaN.
  if (a.function == Function::leaky_relu) return x < 0 ? a.negative_slope * x : x;
  return smooth_activation(x, a.function);
}

struct Place {
  const void *sum, *residual, *bias;
  void* out;
  long long at, row, column;
};

template <class T, int Lanes>
__device__ void finish_packet(const Place& p, const Arguments& a) {
  using Load = Packet<T, Lanes>;
  const auto load = [](const void* base, long long at) {
    return base == nullptr ? Load{} : *reinterpret_cast<const Load*>(static_cast<const T*>(base) + at);
  };
  const bool by_row = p.bias != nullptr && a.layout.bias_by_row;
  const Load sum = load(p.sum, p.at), residual = load(p.residual, p.at),
             bias = load(by_row ? nullptr : p.bias, p.column);
  const float row_bias = by_row ? static_cast<float>(static_cast<const T*>(p.bias)[p.row]) : 0;
  const float beta = p.residual == nullptr ? 0 : a.beta;
  Load result;
#pragma unroll
  for (int j = 0; j < Lanes; ++j) {
    const float x = static_cast<float>(sum.lane[j]) + beta * static_cast<float>(residual.lane[j]);
    result.lane[j] = static_cast<T>(activate(x + (row_bias + static_cast<float>(bias.lane[j])), a));
  }
  *reinterpret_cast<Load*>(static_cast<T*>(p.out) + p.at) = result;
}

template <class T>
__device__ void finish(const Place& place, const Arguments& a) {
  a.lanes > 1 ? finish_packet<T, 16 / sizeof(T)>(place, a) : finish_packet<T, 1>(place, a);
}

/// A thread for each packet. 64-bit division has a quick path for operands that fit 32 bits.
extern "C" __global__ void barecuda_finish(const void* sum, const void* residual, const void* bias, void* out,
                                           Arguments a) {
  const Layout& l = a.layout;
  const long long first = (static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x) * a.lanes;
  const long long line = first / l.columns, matrix = line / l.rows, outer = matrix / l.inner;
  if (outer >= l.outer) return;
  const long long row = line - matrix * l.rows, column = first - line * l.columns;
  const long long at =
      outer * l.outer_stride + (matrix - outer * l.inner) * l.inner_stride + row * l.row_stride + column;
  const Place place{sum, residual, bias, out, at, row, column};
  switch (a.type) {
    case Type::f32: return finish<float>(place, a);
    case Type::f16: return finish<__half>(place, a);
    case Type::bf16: return finish<__nv_bfloat16>(place, a);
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
