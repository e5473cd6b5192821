#pragma once

#include <barecuda/detail/embedded.hpp>
#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>

namespace barecuda::detail {

/// Everything that the choice of an image depends on.
struct Selection {
  ComputeCapability gpu;
  Version driver;
  const Profile& profile;
  const Options& options;
};

/// The best permitted image of the highest tier that has one. Throws, saying what stood in each image's way.
const EmbeddedImage& select_image(const EmbeddedArea& area, const Selection& selection);

/// Throws unless this image may run.
void require_permitted(const EmbeddedArea& area, const EmbeddedImage& image, const Selection& selection);

ArtifactId identify(const EmbeddedArea& area, const EmbeddedImage& image);

}  // namespace barecuda::detail
