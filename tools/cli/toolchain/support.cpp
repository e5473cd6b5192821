#include "cli/toolchain/support.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "kernels/select.hpp"
#include "loader/driver.hpp"

namespace barecuda::toolchain {

std::span<const Generation> generations() noexcept {
  static constexpr auto all = std::to_array<Generation>({{{7, 5}, "Turing (T4, RTX 20)"},
                                                         {{8, 0}, "Ampere (A100)"},
                                                         {{8, 6}, "Ampere (A10, RTX 30)"},
                                                         {{8, 7}, "Ampere (Orin)"},
                                                         {{8, 9}, "Ada (L4, RTX 40)"},
                                                         {{9, 0}, "Hopper (H100)"},
                                                         {{10, 0}, "Blackwell (B200)", {12, 8}},
                                                         {{10, 3}, "Blackwell (B300)", {12, 9}},
                                                         {{11, 0}, "Blackwell (Thor)", {13, 0}},
                                                         {{12, 0}, "Blackwell (RTX 50)", {12, 8}},
                                                         {{12, 1}, "Blackwell (GB10)", {12, 9}},
                                                         {{99, 0}, "Later generations", {99, 0}}});
  return all;
}

std::string_view Support::verdict() const noexcept {
  if (refusal) return "unsupported";
  return jit_areas.empty() ? "cubin" : "jit";
}

Support support_for(std::span<const FoundArea> areas, ComputeCapability gpu, Version driver,
                    const Profile& profile, const Options& options) {
  const auto is_mode = [](const FoundArea& area) {
    return area.set == "barecuda::detail::GemmKernels" && area.name != "direct";
  };
  const auto modes = std::ranges::count_if(areas, is_mode);
  Support support;
  for (const FoundArea& area : areas) {
    try {
      const detail::EmbeddedArea embedded = area.embedded();
      const detail::Selection selection{gpu, driver, profile, options};
      if (select_image(embedded, selection).format == ImageFormat::ptx)
        support.jit_areas.emplace_back(area.name);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::missing_tier) return {error};
      if (area.set == "barecuda::detail::ConvKernels") continue;  // Each goes with a mode, which is noted.
      if (!is_mode(area)) return {error};
      support.missing_modes.emplace_back(area.name);
      if (std::ssize(support.missing_modes) == modes) return {error};
    }
  }
  return support;
}

std::optional<Version> oldest_driver_for(std::span<const FoundArea> areas, const Generation& generation,
                                         const Profile& profile) {
  const Version floor = std::max(generation.first_driver, detail::oldest_driver);
  std::set<Version> drivers{floor};
  for (const FoundArea& area : areas) {
    for (const detail::EmbeddedImage& image : area.images)
      drivers.insert(std::max(image.oldest_driver, floor));
  }
  for (const Version driver : drivers) {
    if (!support_for(areas, generation.capability, driver, profile).refusal) return driver;
  }
  return std::nullopt;
}

}  // namespace barecuda::toolchain
