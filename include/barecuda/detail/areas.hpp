#pragma once

#include <barecuda/detail/embedded.hpp>
#include <barecuda/module.hpp>
#include <barecuda/probe.hpp>

#include <vector>

// `Runtime<K>` without its enum.
namespace barecuda::detail {

BARECUDA_API Gpu open_for(Areas areas, Extent ordinal, const Profile& profile, const Options& options);
BARECUDA_API Diagnosis probe_for(Areas areas, const Profile& profile, const Options& options) noexcept;
BARECUDA_API const EmbeddedArea& area_at(Areas areas, Extent index);
BARECUDA_API const EmbeddedArea& area_named(Areas areas, std::string_view name);
BARECUDA_API std::vector<ArtifactId> artifacts(const EmbeddedArea& area);
BARECUDA_API ArtifactId resolve(const Gpu& gpu, const EmbeddedArea& area);
BARECUDA_API Module load(const Gpu& gpu, const EmbeddedArea& area, const ArtifactId& id);
BARECUDA_API Module load(const Gpu& gpu, const EmbeddedArea& area);

}  // namespace barecuda::detail
