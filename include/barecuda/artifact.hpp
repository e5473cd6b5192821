// The identity of a kernel image, which says exactly which code runs.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/tier.hpp>
#include <barecuda/version.hpp>

#include <string>
#include <string_view>

namespace barecuda {

/// What an image holds: machine code (`cubin`), assembly that the driver compiles (`ptx`), or a container of
/// several such images (`fatbin`).
enum class ImageFormat { cubin, ptx, fatbin };

/// The enumerator's own name.
BARECUDA_API std::string_view to_string(ImageFormat format) noexcept;

/// The exact identity of a kernel image.
struct ArtifactId {
  std::string area{};  ///< The set of kernels that the image holds, as its kernel project names it.
  Tier tier{};         ///< The variant of the area's PTX that it was built from.
  ImageFormat format = ImageFormat::cubin;  ///< A cubin loads as it is, and PTX is compiled first.
  Target target{};       ///< The architecture that it was compiled for, which may be newer than the tier.
  std::string sha256{};  ///< The digest of its uncompressed bytes, as 64 lower-case hex digits.
  friend bool operator==(const ArtifactId&, const ArtifactId&) = default;
};

/// A short form for logs, such as "encoder/sm80 cubin sm_86 1f0c9a7b3e21".
BARECUDA_API std::string to_string(const ArtifactId& id);

}  // namespace barecuda
