#pragma once

#include <barecuda/artifact.hpp>

#include <span>
#include <string_view>

// The code that barecuda_add_kernels() generates fills these in.
namespace barecuda::detail {

struct EmbeddedImage {
  Tier tier{};
  ImageFormat format = ImageFormat::cubin;
  Target target{};
  Version oldest_driver{};  ///< As a CUDA level.
  std::string_view sha256{};
  const char* begin = nullptr;
  const char* end = nullptr;
  /// The tier's entries with their PTX parameter types; a cubin has only sizes.
  std::string_view signatures{};
};

struct EmbeddedArea {
  std::string_view name{};
  std::span<const EmbeddedImage> images{};
  std::span<const Tier> omitted_tiers{};  ///< Shipped, but not compiled in.
  std::string_view tier_option{};         ///< The build option that would add them.
};

using Areas = std::span<const EmbeddedArea* const>;

/// Specialised for each area enum `K` with `static Areas areas()`, in the enum's order.
template <class K>
struct KernelSet;

}  // namespace barecuda::detail
