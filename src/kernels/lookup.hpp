#pragma once

#include <string>
#include <string_view>

#include "kernels/image/image.hpp"

// From the name that a caller gives to the symbol that the driver knows. The name may be the symbol itself or
// its C++ name. Each throws `missing_entry`, with the likeliest cause, unless the image may have just one.
namespace barecuda::detail {

std::string entry_symbol(const ImageInfo& image, const ArtifactId& id, std::string_view name);
std::string global_symbol(const ImageInfo& image, const ArtifactId& id, std::string_view name);

}  // namespace barecuda::detail
