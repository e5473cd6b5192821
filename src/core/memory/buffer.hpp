#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/call_site.hpp>
#include <barecuda/stream.hpp>

#include "core/order/resource.hpp"

namespace barecuda::detail {

/// Throws if it overflows.
std::size_t byte_size(Element element, const Shape& shape);
/// Enqueues setting every byte of a contiguous view.
void set_bytes(const Stream& stream, const AnyView& view, unsigned char value);

/// One allocation of device memory. It goes back only after every stream that used it.
class Buffer final : public Resource {
 public:
  /// When memory is short it trims and tries once more.
  static std::shared_ptr<Buffer> allocate(const Stream& stream, std::size_t bytes, CallSite site);

  using Resource::Resource;
  ~Buffer() override;

  [[nodiscard]] void* data() const noexcept { return reinterpret_cast<void*>(address_); }
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

 private:
  bool acquire(const Stream& stream, std::size_t bytes);
  void free_on(NativeStream native);

  bool pooled_ = false;
  raw::Address address_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace barecuda::detail
