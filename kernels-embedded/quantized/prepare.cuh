// Makes a row of x what the tensor cores take: normalised if asked, and FP16.
//
// A row of BF16 is first scaled by a power of two that brings its largest element near the top of FP16's
// range. Every element within 2^31 of that one then keeps all its bits, on every tier.
#pragma once

#include <barecuda/device/reduce.cuh>

#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame::quantized {

/// The whole CTA makes one. The row is read once from L2, and again from L1 for each further pass.
class RowPreparer {
 public:
  BARECUDA_DEVICE RowPreparer(const Input& input, int row) : input_(input), x_(input.x.row(row)) {}

  /// Writes the row to `to`, which may be shared memory, and returns what to multiply it by.
  BARECUDA_DEVICE float write(char* to) {
    __shared__ float scratch[3][warp_size];
    Fetched fetched = fetch(0);
    const auto each = [&](auto visit) {
#pragma unroll 1
      for (uint32_t chunk = 0; packet(chunk).has(0); fetched = fetch(++chunk)) visit(packet(chunk));
    };
    const auto mean_of = [&](int pass, auto term) {
      float sum = 0;
#pragma unroll 1
      for (uint32_t chunk = 0; packet(chunk).has(0); ++chunk) {
        const Values x = (chunk == 0 ? fetched.x : packet(chunk).fetch(input_.x, x_)).values();
#pragma unroll
        for (const float value : x.at) sum += term(value - mean_);
      }
      return __fdividef(block_reduce(sum, Sum{}, scratch[pass]), input_.columns);
    };
    if (input_.centres) mean_ = mean_of(0, [](float value) { return value; });
    if (input_.normalizes)
      factor_ = rsqrtf(mean_of(1, [](float value) { return value * value; }) + input_.epsilon);

    float scale = 1;
    const bool narrows = input_.x.type == Type::bf16;
    if (narrows) {
      float largest = 0x1p-110F;
      each([&](const Packet& /*packet*/) {
        const Values values = normalized(fetched);
#pragma unroll
        for (const float value : values.at) largest = fmaxf(largest, fabsf(value));
      });
      fetched = fetch(0);
      largest = fminf(block_reduce(largest, Max{}, scratch[2]), 0x1p127F);
      scale = __uint_as_float(__float_as_uint(largest) & 0x7f800000) * 0x1p-14F;
    }
    const float inverse = __uint_as_float(0x7f000000 - __float_as_uint(scale));
    each([&](const Packet& packet) {
      Values values = normalized(fetched);
      if (narrows) {
        const auto rounded = Vector<BFloat16>::pack(values.at);
#pragma unroll
        for (int i = 0; i < Packet::count; ++i) values[i] = rounded[i] * inverse;
      }
      const auto halves = Vector<Half>::pack(values.at);
      *reinterpret_cast<uint4*>(to + packet.first() * sizeof(Half)) = reinterpret_cast<const uint4&>(halves);
    });
    return scale;
  }

 private:
  struct Fetched {
    Packet::Fetched x, weight, bias;
  };

  BARECUDA_DEVICE Packet packet(uint32_t chunk) const {
    return Packet(
        {.chunk = chunk, .thread = threadIdx.x, .threads = blockDim.x, .columns = uint32_t(input_.columns)});
  }

  BARECUDA_DEVICE Fetched fetch(uint32_t chunk) const {
    const Packet access = packet(chunk);
    return {access.fetch(input_.x, x_), access.fetch(input_.weight, input_.weight.data),
            access.fetch(input_.bias, input_.bias.data)};
  }

  BARECUDA_DEVICE Values<Packet::count> normalized(const Fetched& fetched) const {
    Values values = fetched.x.values();
    if (!input_.normalizes) return values;
    const Values weight = fetched.weight.values(), bias = fetched.bias.values();
#pragma unroll
    for (int i = 0; i < Packet::count; ++i)
      values[i] = fmaf((values[i] - mean_) * factor_, input_.weight.data != nullptr ? weight[i] : 1, bias[i]);
    return values;
  }

  const Input& input_;
  const char* x_;
  float mean_ = 0, factor_ = 1;
};

}  // namespace barecuda::frame::quantized
