#pragma once

#include <barecuda/tensor_view.hpp>

#include <span>
#include <type_traits>
#include <utility>

namespace barecuda::detail {

/// The host's address of a whole managed or registered tensor, once the host may read it, or write it.
BARECUDA_API void* host_access(const AnyView& tensor, bool write);
BARECUDA_API bool host_may_read(const AnyView& tensor);

/// What `ManagedTensor` and `RegisteredTensor` have in common.
template <class T>
class HostVisibleTensor : public TensorView<T> {
 public:
  HostVisibleTensor(HostVisibleTensor&&) noexcept = default;
  HostVisibleTensor& operator=(HostVisibleTensor&&) noexcept = default;

  /// A copyable view that shares the memory, and keeps it alive.
  [[nodiscard]] TensorView<T> view() const { return *this; }
  /// Waits for the work that writes the tensor. The span is good until more is enqueued.
  [[nodiscard]] std::span<const T> read() const& {
    return {static_cast<const T*>(host_access(*this, false)), this->size()};
  }
  /// Waits for the work that reads or writes the tensor. The span is good until more is enqueued.
  [[nodiscard]] std::span<T> write() const&
    requires(!std::is_const_v<T>)
  {
    return {static_cast<T*>(host_access(*this, true)), this->size()};
  }
  void read() const&& = delete;
  void write() const&& = delete;
  /// Whether `read()` would return without waiting.
  [[nodiscard]] bool ready() const { return host_may_read(*this); }

 protected:
  HostVisibleTensor() = default;
  explicit HostVisibleTensor(AnyView&& view) noexcept : TensorView<T>(std::move(view), {}) {}
  ~HostVisibleTensor() = default;
};

}  // namespace barecuda::detail
