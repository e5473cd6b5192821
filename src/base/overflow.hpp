#pragma once

#include <concepts>
#include <limits>
#include <type_traits>

// Each of these stores the exact result and returns false, or leaves `result` alone and returns true.
namespace barecuda::detail {

template <std::integral T>
constexpr bool add_overflows(std::type_identity_t<T> a, std::type_identity_t<T> b, T& result) noexcept {
  if (b > 0 ? a > std::numeric_limits<T>::max() - b : a < std::numeric_limits<T>::min() - b) return true;
  result = static_cast<T>(a + b);
  return false;
}

template <std::integral T>
constexpr bool multiply_overflows(std::type_identity_t<T> a, std::type_identity_t<T> b, T& result) noexcept {
  using Limits = std::numeric_limits<T>;
  // Two factors of half the width cannot overflow, which spares nearly every call the division.
  if (((a | b) >> (Limits::digits / 2)) != 0 && a != 0 && b != 0) {
    if (a > 0 && (b > 0 ? a > Limits::max() / b : b < Limits::min() / a)) return true;
    if (a <= 0 && (b > 0 ? a < Limits::min() / b : a < Limits::max() / b)) return true;
  }
  result = static_cast<T>(a * b);
  return false;
}

}  // namespace barecuda::detail
