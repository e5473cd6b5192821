// The declarations by which work on different streams is ordered.
#pragma once

#include <barecuda/detail/resource_use.hpp>

namespace barecuda {

/// Declares that some device work reads or writes a buffer. Make one with `reads()` or `writes()`.
/// It owns nothing: keep the tensor alive until the call that takes the `Use` has returned.
class Use {
 public:
  /// Declares nothing, as for an empty tensor.
  constexpr Use() = default;

 private:
  friend detail::ResourceUse;
  constexpr explicit Use(detail::ResourceUse held) noexcept : held_(held) {}
  detail::ResourceUse held_;
};

constexpr detail::ResourceUse detail::ResourceUse::of(Use use) noexcept { return use.held_; }
constexpr Use detail::ResourceUse::use() const noexcept { return Use(*this); }

}  // namespace barecuda
