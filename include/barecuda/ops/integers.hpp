#pragma once

#include <barecuda/any_view.hpp>

#include <concepts>
#include <cstdint>

namespace barecuda::ops {

/// An option that is a number, or a tensor of 32-bit or 64-bit integers that the kernel reads as it runs.
/// The tensor lets one graph serve every step of a loop.
class Integers {
 public:
  template <detail::Integer I>
  Integers(I number) noexcept : number_(static_cast<std::int64_t>(number)) {}
  template <std::convertible_to<const AnyView&> View>
  Integers(const View& tensor) : tensor_(static_cast<const AnyView&>(tensor)), on_device_(true) {}

  [[nodiscard]] bool on_device() const noexcept { return on_device_; }
  [[nodiscard]] std::int64_t number() const noexcept { return number_; }
  [[nodiscard]] const AnyView& tensor() const noexcept { return tensor_; }

 private:
  std::int64_t number_ = 0;
  AnyView tensor_;
  bool on_device_ = false;
};

}  // namespace barecuda::ops
