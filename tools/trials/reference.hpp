// Pieces that the FP64 references of several operations share.
#pragma once

#include <barecuda/math.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "trials/trial.hpp"

namespace barecuda::trials {

inline constexpr double minus_infinity = -std::numeric_limits<double>::infinity();
inline constexpr float test_slope = 0.25F;

inline double activated(Activation activation, double x, double negative_slope = test_slope) {
  switch (activation) {
    case Activation::none: return x;
    case Activation::relu: return x < 0 ? 0 : x;
    case Activation::gelu_tanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case Activation::gelu_erf: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Activation::silu: return x / (1 + std::exp(-x));
    case Activation::sigmoid: return 1 / (1 + std::exp(-x));
    case Activation::tanh: return std::tanh(x);
    case Activation::leaky_relu: return x < 0 ? negative_slope * x : x;
  }
  return x;
}

inline Activation any_activation(Trial& t) {
  return static_cast<Activation>(t.between(0, static_cast<int>(Activation::leaky_relu)));
}

/// The indices of a row, best first: NaN, then by falling value, and equals by rising index.
inline std::vector<std::int64_t> ranking(std::span<const double> row) {
  std::vector<std::int64_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [first = row.data()](std::int64_t a, std::int64_t b) {
    if (std::isnan(first[a]) != std::isnan(first[b])) return std::isnan(first[a]);
    return std::islessgreater(first[a], first[b]) ? first[a] > first[b] : a < b;
  });
  return order;
}

/// An operand that a trial may leave out.
class Optional {
 public:
  Optional() = default;
  Optional(const Tensor& tensor) : tensor_(&tensor) {}

  explicit operator bool() const noexcept { return tensor_ != nullptr; }
  const Tensor& operator*() const noexcept { return *tensor_; }
  [[nodiscard]] AnyView view() const { return tensor_ != nullptr ? tensor_->view() : AnyView(); }
  [[nodiscard]] double at(std::int64_t index, double otherwise = 0) const {
    return tensor_ != nullptr ? (*tensor_)[index] : otherwise;
  }

 private:
  const Tensor* tensor_ = nullptr;
};

/// Uniform from -1 to 1, two times in three.
inline Optional maybe(Trial& t, const Shape& shape) {
  return t.one_in(3) ? Optional() : Optional(t.uniform(t.float_type(), shape));
}

/// An answer that is being filled in, in any order.
class Answer {
 public:
  explicit Answer(const Shape& shape) : values(shape.size()) {}
  explicit Answer(Numbers first) : values(std::move(first)) {}
  double& operator[](std::int64_t index) { return values.at(static_cast<std::size_t>(index)); }
  Numbers values;
};

}  // namespace barecuda::trials
