// If TEST_IMAGE_LOG names a file, a program that links this appends a line to it for each embedded image that
// it loads. tools/gpu-record reads those lines: the SHA-256, the driver's provider and the machine, between
// tabs.
#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "kernels/load_observer.hpp"

namespace barecuda::test {
namespace {

bool log_images_if_asked() noexcept {
  static const char* const file = std::getenv("TEST_IMAGE_LOG");
  if (file == nullptr) return false;
  detail::load_observer = [](const Gpu& gpu, const ArtifactId& id) {
    // Each line is one write, since many tests append at once.
    std::ofstream(file, std::ios::app)
        << detail::cat(id.sha256, '\t', gpu.driver().provider, '\t', gpu.info().name, ", driver ",
                       gpu.driver().release, '\n');
  };
  return true;
}

[[maybe_unused]] const bool logs_images = log_images_if_asked();

}  // namespace
}  // namespace barecuda::test
