#pragma once

#include <string>
#include <vector>

#include "cli/toolchain/common.hpp"
#include "cli/toolchain/linkage.hpp"

namespace barecuda::toolchain {

/// An area that barecuda_add_kernels() embedded. Its images point into the bytes that were read.
struct FoundArea {
  std::string_view set{};  ///< The enum that it belongs to.
  std::string_view name{};
  std::vector<detail::EmbeddedImage> images{};

  [[nodiscard]] detail::EmbeddedArea embedded() const noexcept { return {name, images}; }
  [[nodiscard]] std::size_t bytes() const noexcept;
};

/// What a program or shared library holds. Stripping it changes nothing here.
struct Binary {
  Linkage linkage{};
  /// The libraries that it needs which are NVIDIA's, and the CUDA runtime if it is linked statically.
  std::vector<std::string> nvidia{};
  std::vector<FoundArea> areas{};

  /// Throws `invalid_file` unless `bytes` is a whole 64-bit ELF or PE file whose images have their recorded
  /// digests.
  static Binary read(std::string_view bytes, std::string_view label);
};

bool is_nvidia_library(std::string_view file);

}  // namespace barecuda::toolchain
