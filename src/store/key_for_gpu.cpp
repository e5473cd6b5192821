// Apart from the rest of the store, which a program can use without linking the driver code.
#include <barecuda/gpu.hpp>
#include <barecuda/tuning_key.hpp>

#include "base/text.hpp"

namespace barecuda {

TuningKey TuningKey::of(const Gpu& gpu, std::string operation, std::string problem, std::string precision) {
  return {.operation = std::move(operation),
          .problem = std::move(problem),
          .precision = std::move(precision),
          .provider = gpu.driver().provider,
          .gpu = gpu.info().name,
          .sm_count = gpu.info().sm_count,
          .driver = gpu.driver().release};
}

TuningKey& TuningKey::depends_on(const ArtifactId& image) {
  dependencies[image.area] = detail::cat(image.format, ' ', image.sha256);
  return *this;
}

}  // namespace barecuda
