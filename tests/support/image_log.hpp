#pragma once

namespace barecuda::test {

/// If TEST_IMAGE_LOG names a file, appends a line to it for each embedded image that this process loads.
/// tools/gpu-record reads those lines: the image's SHA-256, the driver's provider and the machine, between
/// tabs.
void log_images_if_asked();

}  // namespace barecuda::test
