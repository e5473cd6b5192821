#pragma once

#include <barecuda/artifact.hpp>

#include <span>
#include <string>
#include <string_view>

// The code that barecuda_add_kernels() generates fills these in.
namespace barecuda::detail {

/// The plain bytes of an image that is one zstd frame, given those of its base if it has one. Throws
/// `invalid_image`, naming `label`. Only the tables of compressed images refer to it, so a program that holds
/// none does not link zstd.
BARECUDA_API std::string decompress_image(std::string_view frame, std::string_view label,
                                          std::string_view base = {});

struct EmbeddedImage {
  Tier tier{};
  ImageFormat format = ImageFormat::cubin;
  Target target{};
  Version oldest_driver{};    ///< As a CUDA level.
  std::string_view sha256{};  ///< Of the plain bytes.
  const char* begin = nullptr;
  const char* end = nullptr;
  /// The tier's entries with their PTX parameter types; a cubin has only sizes.
  std::string_view signatures{};
  /// Null if the embedded bytes are plain.
  decltype(&decompress_image) decompress = nullptr;
  /// The image that this one was compressed against, if any.
  const EmbeddedImage* base = nullptr;

  [[nodiscard]] std::string plain_bytes(std::string_view label) const {
    if (decompress == nullptr) return {begin, end};
    return decompress({begin, end}, label, base != nullptr ? base->plain_bytes(label) : std::string());
  }
};

struct EmbeddedArea {
  std::string_view name{};
  std::span<const EmbeddedImage> images{};
  std::span<const Tier> omitted_tiers{};  ///< Shipped, but not compiled in.
  std::string_view tier_option{};         ///< The build option that would add them.
  /// The build option that left the whole area out, if one did. Such an option lists areas by name.
  std::string_view area_option{};
};

using Areas = std::span<const EmbeddedArea* const>;

/// Specialised for each area enum `K` with `static Areas areas()`, in the enum's order.
template <class K>
struct KernelSet;

}  // namespace barecuda::detail
