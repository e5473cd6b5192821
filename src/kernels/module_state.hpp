#pragma once

#include <barecuda/module.hpp>

#include <map>
#include <mutex>
#include <optional>

#include "core/core.hpp"
#include "kernels/image/image.hpp"

namespace barecuda::detail {

/// What a launch needs to know of one entry. Its module owns it.
struct KernelState {
  ModuleState* module = nullptr;
  raw::Entry entry = nullptr;
  KernelInfo info{};
  std::vector<ImageParameter> parameters{};
  std::int64_t max_dynamic_shared = 0;
  std::array<unsigned, 3> fixed_cluster{};  ///< From `__cluster_dims__`; zeros without.
};

class ModuleState final : public Resource {
 public:
  /// Hands checked bytes to the driver. PTX must be followed by a NUL.
  static Module load(GpuState& gpu, const char* bytes, ArtifactId id, ImageInfo image, bool jit);

  using Resource::Resource;

  [[nodiscard]] const ModuleInfo& info() const noexcept { return info_; }
  [[nodiscard]] const ImageInfo& image() const noexcept { return image_; }
  const KernelState& kernel(std::string_view name);
  AnyView global(std::string_view name);

 private:
  KernelState describe(const std::string& name);
  std::vector<ImageParameter> ask_parameters(raw::Entry entry) const;

  raw::Module handle_ = nullptr;
  ModuleInfo info_;
  ImageInfo image_;
  CacheLock lock_;
  std::map<std::string, KernelState, std::less<>> kernels_;
};

}  // namespace barecuda::detail
