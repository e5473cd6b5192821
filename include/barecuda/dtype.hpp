// Element types as values, for code that learns a type at run time.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/float8.hpp>
#include <barecuda/half.hpp>

#include <bit>
#include <cstddef>
#include <string_view>
#include <type_traits>

// CUDA's own types, which a declaration shared with a .cu file may use. They need not be complete.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier)

namespace barecuda {

/// An element type known at run time.
///
/// `f32`, `f64`, `f16` and `bf16` are `float`, `double`, `Half` and `BFloat16`. `f8_e4m3` and `f8_e5m2` are
/// the two kinds of `Float8`. `i8`, `i16`, `i32` and `i64` are signed integers, and `u8`, `u16`, `u32` and
/// `u64` are unsigned. A `boolean` takes one byte. `opaque` is any other trivially copyable type.
enum class DType {
  f32,
  f16,
  bf16,
  f64,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  boolean,
  opaque,
  f8_e4m3,
  f8_e5m2
};

/// The enumerator's own name.
BARECUDA_API std::string_view to_string(DType type) noexcept;

/// Bytes per element; 0 for `opaque`.
BARECUDA_API std::size_t size_of(DType type) noexcept;

namespace detail {
/// Whether a copy of the bytes is a copy of the value. CUDA's pairs of halves have copy constructors that do
/// no more, and so a struct that holds one is not trivially copyable either. A type that owns something has
/// a destructor.
template <class T>
concept PlainData =
    std::is_same_v<std::remove_cv_t<T>, __half2> || std::is_same_v<std::remove_cv_t<T>, __nv_bfloat162> ||
    std::is_trivially_copyable_v<T> ||
    (std::is_trivially_destructible_v<T> && std::is_copy_constructible_v<T> && !std::is_polymorphic_v<T>);

template <class T>
constexpr DType dtype_for() noexcept {
  if constexpr (std::is_same_v<T, float>) {
    return DType::f32;
  } else if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, __half>) {
    return DType::f16;
  } else if constexpr (std::is_same_v<T, BFloat16> || std::is_same_v<T, __nv_bfloat16>) {
    return DType::bf16;
  } else if constexpr (std::is_same_v<T, Float8E4M3>) {
    return DType::f8_e4m3;
  } else if constexpr (std::is_same_v<T, Float8E5M2>) {
    return DType::f8_e5m2;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::f64;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    const DType narrowest = std::is_signed_v<T> ? DType::i8 : DType::u8;
    return static_cast<DType>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  } else {
    return DType::opaque;
  }
}
}  // namespace detail

/// The `DType` of an element type, const or not.
template <class T>
inline constexpr DType dtype_of = detail::dtype_for<std::remove_const_t<T>>();

}  // namespace barecuda
