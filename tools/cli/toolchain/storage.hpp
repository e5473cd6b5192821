#pragma once

#include <string>
#include <string_view>

#include "cli/toolchain/manifest.hpp"

// Images as files, which may be compressed.
namespace barecuda::toolchain {

/// One zstd frame, for `detail::decompress_image`. Its bytes depend on the version of zstd.
std::string compress_image(std::string_view plain, std::string_view label, std::string_view base = {});

/// The cubin that `variant.cubins[index]` is best compressed against, or null. It is the one before it, if
/// that has the same major version: such cubins differ by a few hundred bytes to two thirds of their size.
const ImageRecord* best_base(const VariantRecord& variant, std::size_t index) noexcept;

/// The plain bytes of one of a variant's images, which are in `folder`. Throws `io` or `invalid_image`.
std::string read_image(const fs::path& folder, const VariantRecord& variant, const ImageRecord& image);
/// The plain bytes of any image file. The manifest beside it, if there is one, names its base.
std::string read_image(const fs::path& file);

}  // namespace barecuda::toolchain
