#pragma once

namespace barecuda {
class Use;
}

namespace barecuda::detail {

class Resource;

/// What a `Use` holds.
struct ResourceUse {
  Resource* resource = nullptr;
  bool written = false;

  static constexpr ResourceUse of(Use use) noexcept;
  [[nodiscard]] constexpr Use use() const noexcept;
};

}  // namespace barecuda::detail
