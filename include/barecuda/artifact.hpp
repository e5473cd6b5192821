#pragma once

#include <barecuda/export.hpp>
#include <barecuda/tier.hpp>
#include <barecuda/version.hpp>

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

}  // namespace barecuda
