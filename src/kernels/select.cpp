#include "kernels/select.hpp"

#include <algorithm>
#include <tuple>

#include "base/fail.hpp"

namespace barecuda {
namespace detail {
namespace {

/// What keeps an image from running. The later ones are nearer to running, and so explain a refusal better.
enum class Obstacle { other_gpu, above_limit, not_ptx, old_driver, inexact_forbidden, jit_forbidden, none };

Obstacle obstacle_of(const EmbeddedImage& image, const Selection& selection) {
  const bool ptx = image.format == ImageFormat::ptx;
  const auto& [gpu, driver, profile, options] = selection;
  if (!(ptx ? image.target.ptx_runs_on(gpu) : image.target.cubin_runs_on(gpu))) return Obstacle::other_gpu;
  if (options.tier_limit && image.tier > *options.tier_limit) return Obstacle::above_limit;
  if (options.force_jit && !ptx) return Obstacle::not_ptx;
  if (driver < image.oldest_driver) return Obstacle::old_driver;
  if (ptx) return profile.images.jit ? Obstacle::none : Obstacle::jit_forbidden;
  return image.target.capability() == gpu || profile.images.same_major_cubin ? Obstacle::none
                                                                             : Obstacle::inexact_forbidden;
}

std::string missing_tier_cure(const EmbeddedArea& area, const Selection& selection) {
  std::vector<Tier> helpful;
  std::ranges::copy_if(area.omitted_tiers, std::back_inserter(helpful), [&](Tier tier) {
    return tier.target.ptx_runs_on(selection.gpu) && tier <= selection.options.tier_limit.value_or(tier);
  });
  if (!helpful.empty())
    return cat("rebuild with ", join(helpful, " or "), " in the build option ", area.tier_option);
  if (area.images.empty() && area.omitted_tiers.empty()) return cat("rebuild with ", area.tier_option, " on");
  return "";
}

[[noreturn]] void refuse_image(const EmbeddedArea& area, const EmbeddedImage* nearest,
                               const Selection& selection) {
  if (!area.area_option.empty()) {
    fail(ErrorKind::missing_tier, "the kernels for ", area.name,
         " were left out of this program; rebuild with ", area.name, " in the build option ",
         area.area_option);
  }
  const std::string subject =
      cat("the kernel area '", area.name, "' has no image for compute capability ", selection.gpu);
  const std::string rebuild = missing_tier_cure(area, selection);
  const auto refuse = [&](ErrorKind kind, std::string_view why, std::string_view cure) {
    fail(kind, subject, why, "; ", rebuild.empty() ? cure : rebuild);
  };
  switch (nearest == nullptr ? Obstacle::other_gpu : obstacle_of(*nearest, selection)) {
    case Obstacle::above_limit:
      refuse(ErrorKind::missing_tier, cat(" at or below the tier limit ", *selection.options.tier_limit),
             "raise Options::tier_limit");
      break;
    case Obstacle::not_ptx:
      refuse(ErrorKind::missing_tier, " that is PTX", "turn Options::force_jit off");
      break;
    case Obstacle::old_driver:
      refuse(ErrorKind::driver_too_old, cat(" that a CUDA ", selection.driver, " driver can load"),
             cat("upgrade to a driver for CUDA ", nearest->oldest_driver));
      break;
    case Obstacle::inexact_forbidden:
    case Obstacle::jit_forbidden:
      refuse(ErrorKind::forbidden, cat(" that the profile '", selection.profile.consumer, "' allows"),
             cat("add an sm_", selection.gpu.major, selection.gpu.minor,
                 " cubin to the kernel project, or allow ",
                 nearest->format == ImageFormat::ptx ? "JIT" : "same-major cubins"));
      break;
    case Obstacle::other_gpu:
    case Obstacle::none: break;
  }
  fail(ErrorKind::missing_tier, subject, "; ",
       rebuild.empty() ? "add a tier for this GPU to its kernel project" : rebuild);
}

}  // namespace

const EmbeddedImage& select_image(const EmbeddedArea& area, const Selection& selection) {
  const auto best = std::ranges::max_element(area.images, {}, [&](const EmbeddedImage& image) {
    return std::tuple(obstacle_of(image, selection), image.tier, image.format != ImageFormat::ptx,
                      image.target);
  });
  if (best == area.images.end()) refuse_image(area, nullptr, selection);
  if (obstacle_of(*best, selection) != Obstacle::none) refuse_image(area, &*best, selection);
  return *best;
}

void require_permitted(const EmbeddedArea& area, const EmbeddedImage& image, const Selection& selection) {
  const auto refuse = [&](ErrorKind kind, const auto&... why) {
    fail(kind, identify(area, image), ' ', why..., "; load the identity that resolve() gives");
  };
  switch (obstacle_of(image, selection)) {
    case Obstacle::other_gpu:
      return refuse(ErrorKind::missing_tier, "does not run on compute capability ", selection.gpu);
    case Obstacle::above_limit: return refuse(ErrorKind::forbidden, "is above Options::tier_limit");
    case Obstacle::not_ptx: return refuse(ErrorKind::forbidden, "is not PTX, and Options::force_jit is set");
    case Obstacle::old_driver:
      return refuse(ErrorKind::driver_too_old, "needs a driver for CUDA ", image.oldest_driver);
    case Obstacle::inexact_forbidden:
    case Obstacle::jit_forbidden:
      return refuse(ErrorKind::forbidden, "is not allowed by the profile '", selection.profile.consumer, "'");
    case Obstacle::none: return;
  }
}

ArtifactId identify(const EmbeddedArea& area, const EmbeddedImage& image) {
  return {std::string(area.name), image.tier, image.format, image.target, std::string(image.sha256)};
}

}  // namespace detail

std::string to_string(const ArtifactId& id) {
  return detail::cat(id.area, '/', id.tier, ' ', id.format, ' ', id.target, ' ', id.sha256.substr(0, 12));
}

}  // namespace barecuda
