#pragma once

#include <barecuda/kernel.hpp>

namespace barecuda::detail {

/// The buffers behind a launch's arguments: up to seven, since the last place is left for the module.
using LaunchUses = std::array<Use, 8>;

template <class Signature>
class ValueKernel;

/// A kernel that takes its arguments as they are, with addresses in structs or as plain pointers. Its caller
/// lists the buffers, without the allocation that `Launch::uses` would cost.
template <class... Params>
class ValueKernel<void(Params...)> : public AnyKernel {
 public:
  ValueKernel(const Kernel<void(Params...)>& checked) noexcept : AnyKernel(checked) {}

  void launch(const Stream& stream, const Launch& geometry, LaunchUses uses, const Params&... values) const {
    std::array<void*, sizeof...(Params)> addresses{const_cast<void*>(static_cast<const void*>(&values))...};
    submit(stream, geometry, addresses.data(), uses);
  }
};

}  // namespace barecuda::detail
