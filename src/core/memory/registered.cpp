#include <barecuda/registered_tensor.hpp>

#include "base/fail.hpp"
#include "core/memory/buffer.hpp"
#include "core/memory/host_visible.hpp"
#include "core/order/gate.hpp"

namespace barecuda::detail {
namespace {

[[noreturn]] void refuse_registration(const Context& context, raw::Result result, std::size_t bytes,
                                      bool as_read_only) {
  if (result == raw::Result::host_memory_already_registered) {
    fail(ErrorKind::invalid_argument,
         "some of this host memory is pinned already; register it once, and take views of that tensor");
  }
  if (result == raw::Result::invalid_value) {
    fail(ErrorKind::invalid_argument, "the driver cannot register these ", bytes,
         " bytes, which must be ordinary host memory that is not pinned yet",
         as_read_only ? "" : ", and writable", "; upload them instead");
  }
  context.raise(result, context.api.mem_host_register.name,
                cat("pinning ", bytes_text(bytes), " of host memory"));
}

class RegisteredBlock final : public HostVisible {
 public:
  RegisteredBlock(const GpuState& gpu, std::span<const std::byte> host, bool writable,
                  std::shared_ptr<const void> owner)
      : HostVisible(gpu) {
    using enum raw::DeviceAttribute;
    const DriverScope scope(context);
    if (context.attribute(host_register_supported) == 0)
      fail(ErrorKind::unsupported, context.info.name, " cannot register host memory; use a PinnedBuffer");
    // Where the GPU lacks the flag, memory that the host could write can still be registered.
    const bool read_only = !writable && context.attribute(read_only_host_register_supported) != 0;
    unsigned flags = raw::host_register_portable | raw::host_register_device_map;
    if (read_only) flags |= raw::host_register_read_only;

    void* start = const_cast<std::byte*>(host.data());
    // The release is made first, so that nothing can fail between registering and owning.
    std::function<void()> release = [&driver = context, start, owner = std::move(owner)] {
      driver.release(driver.api.mem_host_unregister, start);
    };
    const raw::Result result = context.attempt(context.api.mem_host_register, start, host.size(), flags);
    if (result != raw::Result::success) refuse_registration(context, result, host.size(), read_only);
    on_release(std::move(release));
    data_ = static_cast<std::byte*>(start);
    context.call(context.api.mem_host_get_device_pointer, &mapped_, start, 0);
  }

  /// The program may free the memory next, so the release cannot be left for later as others are.
  ~RegisteredBlock() override {
    if (!driver_is_reachable() || context.faulted() || this_thread.in_callback) return;
    or_log([&] { wait(true); });
  }

  [[nodiscard]] void* mapped() const noexcept { return reinterpret_cast<void*>(mapped_); }

 private:
  raw::Address mapped_ = 0;
};

}  // namespace

AnyView register_host(const Stream& stream, std::span<const std::byte> host, Element element,
                      const Shape& shape, bool writable, std::shared_ptr<const void> owner) {
  if (host.size() != byte_size(element, shape)) {
    fail(ErrorKind::invalid_argument, "the host memory holds ", host.size() / element.bytes,
         " elements, but shape ", shape, " has ", shape.size(), "; the lengths must be equal");
  }
  std::shared_ptr<RegisteredBlock> block;
  if (!host.empty()) {
    const GpuState& gpu = state_of(stream);
    gpu.context.require_usable();
    require_unguarded("registering host memory");
    block = std::make_shared<RegisteredBlock>(gpu, host, writable, std::move(owner));
  }
  const AnyView view = Internals::view(block, block ? block->mapped() : nullptr, element, shape);
  return writable ? view : view.read_only();
}

}  // namespace barecuda::detail
