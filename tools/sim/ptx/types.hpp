#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace barecuda::sim::ptx {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

enum class Space : u8 { generic, global, constant, shared, local, parameter };

/// A PTX type, such as `.s32` or `.bf16x2`.
struct Type {
  enum class Kind : u8 { predicate, untyped, unsigned_integer, signed_integer, ieee, bf16, tf32, e4m3, e5m2 };
  Kind kind = Kind::untyped;
  u8 bits = 0;  ///< Of one element.
  bool pair = false;

  /// The name has no dot.
  static std::optional<Type> parse(std::string_view name) noexcept;

  [[nodiscard]] constexpr u32 bytes() const noexcept { return bits / (pair ? 4U : 8U); }
  [[nodiscard]] constexpr bool wide() const noexcept { return bytes() == 8; }
  [[nodiscard]] constexpr bool is_predicate() const noexcept { return kind == Kind::predicate; }
  [[nodiscard]] constexpr bool is_signed() const noexcept { return kind == Kind::signed_integer; }
  [[nodiscard]] constexpr bool is_floating() const noexcept { return kind >= Kind::ieee; }
  [[nodiscard]] constexpr Type element() const noexcept { return {kind, bits}; }
  friend bool operator==(Type, Type) = default;
};

namespace type {
inline constexpr Type pred{Type::Kind::predicate, 1};
inline constexpr Type b16{Type::Kind::untyped, 16};
inline constexpr Type b32{Type::Kind::untyped, 32};
inline constexpr Type b64{Type::Kind::untyped, 64};
inline constexpr Type f16{Type::Kind::ieee, 16};
inline constexpr Type f32{Type::Kind::ieee, 32};
inline constexpr Type f64{Type::Kind::ieee, 64};
inline constexpr Type bf16{Type::Kind::bf16, 16};
inline constexpr Type tf32{Type::Kind::tf32, 32};
}  // namespace type

constexpr u32 round_up(u32 value, u32 multiple) noexcept {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace barecuda::sim::ptx
