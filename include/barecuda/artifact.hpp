#pragma once

#include <barecuda/export.hpp>
#include <barecuda/tier.hpp>
#include <barecuda/version.hpp>

#include <span>
#include <string>
#include <string_view>

namespace barecuda {

enum class ImageFormat { cubin, ptx, fatbin };

BARECUDA_API std::string_view to_string(ImageFormat format) noexcept;

/// The exact identity of a kernel image.
struct ArtifactId {
  std::string area{};
  Tier tier{};
  ImageFormat format = ImageFormat::cubin;
  Target target{};
  std::string sha256{};  ///< 64 lower-case hex digits.
  friend bool operator==(const ArtifactId&, const ArtifactId&) = default;
};

/// "encoder/sm80 cubin sm_86 1f0c9a7b3e21".
BARECUDA_API std::string to_string(const ArtifactId& id);

// What follows is filled in by the code that barecuda_add_kernels() generates.
namespace detail {

struct EmbeddedImage {
  Tier tier{};
  ImageFormat format = ImageFormat::cubin;
  Target target{};
  Version oldest_driver{};  ///< As a CUDA level.
  std::string_view sha256{};
  const char* begin = nullptr;
  const char* end = nullptr;
  std::string_view
      signatures{};  ///< The tier's entries with their PTX parameter types; a cubin has only sizes.
};

struct EmbeddedArea {
  std::string_view name{};
  std::span<const EmbeddedImage> images{};
  std::span<const Tier> omitted_tiers{};  ///< Shipped, but not compiled in.
  std::string_view tier_option{};         ///< The build option that would add them.
};

/// Specialised for each area enum `K` with `static std::span<const EmbeddedArea* const> areas()`, in its
/// order.
template <class K>
struct KernelSet;

}  // namespace detail
}  // namespace barecuda
