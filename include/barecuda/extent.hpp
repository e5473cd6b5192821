// The integer type of sizes, counts and indices in parameters and options.
#pragma once

#include <barecuda/export.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace barecuda {

namespace detail {
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= sizeof(std::int64_t);

[[noreturn]] BARECUDA_API void refuse_extent(std::int64_t bits, bool is_signed);
}  // namespace detail

/// A count or index from 0 to 2^63 - 1. It takes any integer type without a warning, and throws outside that.
class Extent {
 public:
  constexpr Extent() = default;
  /// Throws `invalid_argument` for a value that is negative, or above 2^63 - 1.
  template <detail::Integer I>
  constexpr Extent(I value) : value_(static_cast<std::int64_t>(value)) {
    if (value_ < 0) detail::refuse_extent(value_, std::is_signed_v<I>);
  }
  /// @{
  /// The number, which is never negative.
  constexpr operator std::int64_t() const noexcept { return value_; }
  [[nodiscard]] constexpr std::int64_t value() const noexcept { return value_; }
  /// @}

 private:
  std::int64_t value_ = 0;
};

}  // namespace barecuda
