#pragma once

#include <barecuda/artifact.hpp>
#include <barecuda/device_info.hpp>

#include "kernels/image/image.hpp"

namespace barecuda::detail {

/// Throws `driver_too_old` for a cubin or fatbin of CUDA 13 on an older driver, which would only call it
/// invalid. For PTX the driver gives the reason itself.
void require_driver_for(const ImageInfo& image, const ArtifactId& id, const DriverInfo& driver,
                        ComputeCapability gpu);

}  // namespace barecuda::detail
