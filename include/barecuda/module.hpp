// Loaded kernel images, and the kernels and variables in them.
#pragma once

#include <barecuda/artifact.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/kernel.hpp>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

namespace detail {
class ModuleState;
}

/// Which image a `Module` holds, and how it was loaded.
struct ModuleInfo {
  ArtifactId id{};   ///< Its identity. For an outside image, the area is its file name or label.
  bool jit = false;  ///< Whether it went through the driver's compiler, or that compiler's cache.
  std::chrono::duration<double> load_time{};  ///< The host's time for loading it, with any compilation.
  std::vector<std::string> entries{};         ///< The symbols of its kernels.
};

/// A loaded kernel image. A shared handle that is never null; the image is unloaded once no handle, kernel,
/// graph or pending work needs it.
class BARECUDA_API Module {
 public:
  /// Loads PTX, a cubin or a fatbin from outside the program, if the profile allows it. The bytes are
  /// bounds-checked before the driver sees them, and are not needed after the call. Throws `forbidden`,
  /// `invalid_image`, or for a file `io`.
  static Module from_file(const Gpu& gpu, const std::filesystem::path& file);
  /// @{
  /// Loads an image from memory, by the rules of `from_file`. `label` names it in errors and reports.
  static Module from_bytes(const Gpu& gpu, std::span<const std::byte> image,
                           std::string_view label = "bytes");
  static Module from_bytes(const Gpu& gpu, std::string_view image, std::string_view label = "bytes") {
    return from_bytes(gpu, std::as_bytes(std::span(image)), label);
  }
  /// @}

  Module(const Module&) = default;
  Module& operator=(const Module&) = default;
  ~Module() = default;

  /// Its identity, and the kernels that it holds.
  [[nodiscard]] const ModuleInfo& info() const noexcept;

  /// Finds an entry, and checks `Signature`, such as `void(float*, int)` or `decltype(entry)`, against it.
  /// Throws `missing_entry` or `signature_mismatch`. Look a kernel up once, and keep it.
  /// `name` is the symbol or the C++ name, such as "ops::scale<float>"; add the parameters to choose an
  /// overload.
  template <class Signature>
  [[nodiscard]] Kernel<Signature> kernel(std::string_view name) const {
    return Kernel<Signature>(find(name, Kernel<Signature>::parameters));
  }

  /// A `__device__` or `__constant__` variable as a flat view. Copies to and from it are ordered against
  /// every launch from this module, and the view keeps the module loaded.
  template <class T>
  [[nodiscard]] TensorView<T> global(std::string_view name) const {
    return TensorView<T>(detail::reinterpret(global_bytes(name), detail::element_of<T>, alignof(T)));
  }

 private:
  friend detail::ModuleState;
  friend class DynamicKernel;
  explicit Module(std::shared_ptr<detail::ModuleState> state) noexcept : state_(std::move(state)) {}
  [[nodiscard]] AnyKernel find(std::string_view name, std::span<const detail::Parameter> declared) const;
  [[nodiscard]] AnyView global_bytes(std::string_view name) const;

  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace barecuda
