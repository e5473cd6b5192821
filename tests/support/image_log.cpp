#include "support/image_log.hpp"

#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "kernels/load_observer.hpp"

namespace barecuda::test {

void log_images_if_asked() {
  static const char* const file = std::getenv("TEST_IMAGE_LOG");
  if (file == nullptr) return;
  detail::load_observer = [](const Gpu& gpu, const ArtifactId& id) {
    // One write a line, since many tests append at once.
    std::ofstream(file, std::ios::app)
        << detail::cat(id.sha256, '\t', gpu.driver().provider, '\t', gpu.info().name, ", driver ",
                       gpu.driver().release, '\n');
  };
}

}  // namespace barecuda::test
