#include <barecuda/version.hpp>

#include "base/text.hpp"

namespace barecuda {

using detail::cat;

std::string_view version() noexcept { return BARECUDA_VERSION; }

std::string to_string(Version version) {
  return cat(version.major, '.', version.minor, version.patch == 0 ? "" : cat('.', version.patch));
}

std::string to_string(ComputeCapability capability) { return cat(capability.major, '.', capability.minor); }

std::optional<DriverRelease> DriverRelease::parse(std::string_view text) {
  DriverRelease release;
  text = detail::trim(text);
  if (text == "unknown") return release;
  const auto fields = detail::split(text, '.');
  if (fields.size() != 2 && fields.size() != 3) return std::nullopt;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto number = detail::parse_count(fields[i]);
    if (!number) return std::nullopt;
    release.parts_[i] = *number;
  }
  // Branches have three digits. This keeps WSL's file suffix, libcuda.so.1.1, from passing as a release.
  if (release.parts_[0] < 100) return std::nullopt;
  return release;
}

std::string to_string(const DriverRelease& release) {
  if (!release.known()) return "unknown";
  const auto field = [](int number) { return cat(number < 10 ? ".0" : ".", number); };
  const auto [branch, minor, patch] = release.parts();
  return cat(branch, field(minor), patch == 0 ? "" : field(patch));
}

}  // namespace barecuda
