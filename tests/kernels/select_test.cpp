#include "kernels/select.hpp"

#include <barecuda/error.hpp>

#include "base/text.hpp"
#include "support/check.hpp"

using namespace barecuda;
using detail::EmbeddedImage;

namespace {

EmbeddedImage described(std::string_view tier, std::string_view cubin = {}, Version driver = {12, 4}) {
  return {.tier = *Tier::parse(tier),
          .format = cubin.empty() ? ImageFormat::ptx : ImageFormat::cubin,
          .target = *Target::parse(cubin.empty() ? tier : cubin),
          .oldest_driver = driver};
}

const std::vector<EmbeddedImage>& usual_images() {
  static const std::vector images{described("sm75"),
                                  described("sm75", "sm_75"),
                                  described("sm80"),
                                  described("sm80", "sm_80"),
                                  described("sm80", "sm_86"),
                                  described("sm80", "sm_100", {12, 8}),
                                  described("sm80", "sm_120", {12, 8}),
                                  described("sm90a"),
                                  described("sm90a", "sm_90a")};
  return images;
}

std::string chosen(ComputeCapability gpu, const Profile& profile = {}, const Options& options = {},
                   Version driver = {13, 0}, const std::vector<EmbeddedImage>& images = usual_images(),
                   std::span<const Tier> omitted = {}) {
  const EmbeddedImage image =
      detail::select_image({"area", images, omitted, "MY_TIERS"}, {gpu, driver, profile, options});
  return detail::cat(image.tier, ' ', image.format == ImageFormat::ptx ? "ptx" : to_string(image.target));
}

}  // namespace

TEST_CASE("each GPU gets the best image of the highest tier that it can run") {
  CHECK_EQ(chosen({7, 5}), "sm75 sm_75");
  CHECK_EQ(chosen({8, 0}), "sm80 sm_80");
  CHECK_EQ(chosen({8, 6}), "sm80 sm_86");
  CHECK_EQ(chosen({8, 7}), "sm80 ptx");
  CHECK_EQ(chosen({8, 9}), "sm80 sm_86");
  CHECK_EQ(chosen({9, 0}), "sm90a sm_90a");
  CHECK_EQ(chosen({10, 0}), "sm80 sm_100");
  CHECK_EQ(chosen({10, 3}), "sm80 sm_100");
  CHECK_EQ(chosen({12, 0}), "sm80 sm_120");
  CHECK_EQ(chosen({12, 1}), "sm80 sm_120");
  CHECK_EQ(chosen({15, 0}), "sm80 ptx");
}

TEST_CASE("an exact target fits its own GPU alone, and a family target its family") {
  const std::vector images{described("sm75"), described("sm100f"), described("sm100a")};
  CHECK_EQ(chosen({10, 0}, {}, {}, {13, 0}, images), "sm100a ptx");
  CHECK_EQ(chosen({10, 3}, {}, {}, {13, 0}, images), "sm100f ptx");
  CHECK_EQ(chosen({12, 0}, {}, {}, {13, 0}, images), "sm75 ptx");
}

TEST_CASE("the profile, the options and the driver narrow the choice") {
  CHECK_EQ(chosen({9, 0}, {}, {.tier_limit = Tier::sm80}), "sm80 ptx");
  CHECK_EQ(chosen({9, 0}, {}, {.force_jit = true}), "sm90a ptx");
  CHECK_EQ(chosen({8, 9}, {.images = {.same_major_cubin = false}}), "sm80 ptx");
  CHECK_EQ(chosen({12, 0}, {}, {}, {12, 7}), "sm80 ptx");
  CHECK_EQ(chosen({8, 6}, Profile::strict()), "sm80 sm_86");
  CHECK_REFUSED(chosen({8, 9}, Profile::strict()), forbidden, "'strict'", "sm_89 cubin");
  CHECK_REFUSED(chosen({8, 0}, {}, {}, {12, 4}, {described("sm80", "", {13, 0})}), driver_too_old,
                "CUDA 13.0");
  CHECK_REFUSED(chosen({9, 0}, {}, {.tier_limit = Tier::sm75}, {13, 0}, {described("sm80")}), missing_tier,
                "tier_limit");
}

TEST_CASE("a missing tier names the build option that would add it") {
  const std::array omitted{Tier::sm75, Tier::sm90a};
  CHECK_REFUSED(chosen({7, 5}, {}, {}, {13, 0}, {described("sm80")}, omitted), missing_tier, "'area'", "7.5",
                "with sm75 in the build option MY_TIERS");
  CHECK_REFUSED(chosen({7, 5}, {}, {}, {13, 0}, {described("sm80")}), missing_tier, "add a tier");
}

TEST_CASE("Jetson GPUs and desktop ones take none of each other's cubins, only their PTX") {
  for (const auto& [jetson, before, after] : {std::array{87, 86, 89}, {101, 100, 103}}) {
    const ComputeCapability gpu = Target{jetson}.capability();
    CHECK(Target{jetson}.cubin_runs_on(gpu));
    CHECK_FALSE(Target{before}.cubin_runs_on(gpu));
    CHECK_FALSE(Target{jetson}.cubin_runs_on(Target{after}.capability()));
    CHECK(Target{before}.cubin_runs_on(Target{after}.capability()));
    CHECK(Target{before}.ptx_runs_on(gpu));
  }
}
