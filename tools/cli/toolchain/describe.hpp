#pragma once

#include <string>

#include "cli/toolchain/common.hpp"

namespace barecuda::toolchain {

/// What `barecuda kernels inspect` prints.
std::string describe_image(const ImageInfo& image);
Json::Object image_report(const ImageInfo& image);

}  // namespace barecuda::toolchain
