// Options that may be a number on the host or a tensor on the device.
#pragma once

#include <barecuda/any_view.hpp>

#include <concepts>
#include <cstdint>

namespace barecuda::ops {

/// An option that is a number, or a tensor of 32-bit or 64-bit integers that the kernel reads as it runs.
/// The tensor lets one graph serve every step of a loop.
class Integers {
 public:
  /// A number, which a graph that records the call keeps for every replay.
  template <detail::Integer I>
  Integers(I number) noexcept : number_(static_cast<std::int64_t>(number)) {}
  /// A tensor, which each replay of a graph reads afresh.
  template <std::convertible_to<const AnyView&> View>
  Integers(const View& tensor) : tensor_(static_cast<const AnyView&>(tensor)), on_device_(true) {}

  /// Whether it was made from a tensor.
  [[nodiscard]] bool on_device() const noexcept { return on_device_; }
  /// The number, or 0 if it was made from a tensor.
  [[nodiscard]] std::int64_t number() const noexcept { return number_; }
  /// The tensor, or an empty view if it was made from a number.
  [[nodiscard]] const AnyView& tensor() const noexcept { return tensor_; }

 private:
  std::int64_t number_ = 0;
  AnyView tensor_;
  bool on_device_ = false;
};

}  // namespace barecuda::ops
