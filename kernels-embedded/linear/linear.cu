// The steps of a linear layer that a product's own epilogue cannot do.
#include "../frame/activation.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

template <class Access>
BARECUDA_DEVICE void finish_linear(const LinearArguments& a) {
  const Place place = Place::in(a.tiling);
  const Access access(place);
  follow_earlier_kernels();

  const auto fetch = [&](const Rows& operand) { return access.fetch(operand, operand.row(place.row)); };
  const auto sums = fetch(a.sums), bias = fetch(a.bias);
  const auto factors = fetch(a.factors), factor_bias = fetch(a.factor_bias);
  const auto residual = fetch(a.residual);
  const auto plus = [](auto values, const auto& addends) {
#pragma unroll
    for (int i = 0; i < Access::count; ++i) values[i] += addends[i];
    return values;
  };

  auto values = plus(sums.values(), bias.values());
  activate(values, a.activation, a.negative_slope);
  if (a.factors.data != nullptr) {
    const auto factor = plus(factors.values(), factor_bias.values());
#pragma unroll
    for (int i = 0; i < Access::count; ++i) values[i] *= factor[i];
  }
  access.store(a.out, a.out.row(place.row), plus(values, residual.values()));
}

BARECUDA_MAP_ENTRIES(finish_linear, LinearArguments)

}  // namespace barecuda::frame
