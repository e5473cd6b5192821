#pragma once

#include <barecuda/detail/embedded.hpp>
#include <barecuda/module.hpp>

#include <span>
#include <string_view>

namespace barecuda::frame {

/// Names an embedded kernel: `name` followed by `variant`, which spares the caller from joining them.
struct Entry {
  const detail::EmbeddedArea& area;
  std::string_view name{};
  std::string_view variant{};
};

/// A kernel whose one parameter is a struct, and whose caller lists the buffers behind it.
class LoadedEntry : public AnyKernel {
 public:
  explicit LoadedEntry(const AnyKernel& kernel) noexcept : AnyKernel(kernel) {}

  /// Loads the entry on first use. The reference lives as long as the stream's `Gpu`.
  template <class Arguments>
  static const LoadedEntry& of(const Stream& stream, const Entry& entry) {
    return cached(stream, entry, [](const Module& module, std::string_view name) -> AnyKernel {
      return module.kernel<void(Arguments)>(name);
    });
  }

  /// The last of `uses` is left free for the module.
  void launch(const Stream& stream, const Launch& geometry, const void* arguments, std::span<Use> uses) const;

 private:
  using Lookup = AnyKernel (*)(const Module&, std::string_view);
  static const LoadedEntry& cached(const Stream& stream, const Entry& entry, Lookup lookup);
};

}  // namespace barecuda::frame
