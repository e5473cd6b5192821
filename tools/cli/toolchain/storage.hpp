#pragma once

#include <string>
#include <string_view>

#include "cli/toolchain/common.hpp"

// Images as files, which may be compressed.
namespace barecuda::toolchain {

/// One zstd frame, for `detail::decompress_image`. Its bytes depend on the version of zstd.
std::string compress_image(std::string_view plain, std::string_view label);

/// The plain bytes of an image file. Throws `io` or `invalid_image`.
std::string read_image(const fs::path& file);

}  // namespace barecuda::toolchain
