#include <barecuda/runtime.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/sha256.hpp"
#include "core/core.hpp"
#include "kernels/load_observer.hpp"
#include "kernels/module_state.hpp"
#include "kernels/select.hpp"
#include "kernels/simulator_notes.hpp"

namespace barecuda::detail {
namespace {

Module load_embedded(GpuState& gpu, const EmbeddedArea& area, const EmbeddedImage& image) {
  ArtifactId id = identify(area, image);
  const std::string bytes = image.plain_bytes(cat("the embedded image ", id));
  if (sha256(bytes) != image.sha256) {
    fail(ErrorKind::invalid_image, "the embedded bytes of ", id,
         " do not match their SHA-256; the program file is "
         "damaged, or was built from edited images, which `barecuda kernels check` finds");
  }
  ImageInfo info = inspect_image(bytes, area.name);
  info.area = &area;
  if (!image.signatures.empty()) info.entries = parse_signatures(image.signatures);
  const OriginNote note(gpu.context.driver, area, image);
  return ModuleState::load(gpu, bytes.c_str(), std::move(id), std::move(info),
                           image.format == ImageFormat::ptx);
}

/// One identity an area. A load holds up only those who want the same area.
class ModuleCache : public Slot {
 public:
  Module load(const Gpu& gpu, const EmbeddedArea& area, const EmbeddedImage& image) {
    Entry& entry = [&]() -> Entry& {
      const std::scoped_lock guard(lock_);
      return entries_[&area];
    }();
    const std::scoped_lock guard(entry.lock);
    if (!entry.module) {
      entry.module = load_embedded(state_of(gpu), area, image);
      entry.image = &image;
      if (const LoadObserver observer = load_observer.load()) observer(gpu, entry.module->info().id);
    }
    if (entry.image != &image) {
      fail(ErrorKind::identity_conflict, "cannot load ", identify(area, image), ": this Gpu has the area as ",
           entry.module->info().id, "; load that identity, or open another Gpu");
    }
    return *entry.module;
  }

 private:
  struct Entry {
    CacheLock lock;
    const EmbeddedImage* image = nullptr;
    std::optional<Module> module;
  };
  CacheLock lock_;
  std::map<const EmbeddedArea*, Entry> entries_;
};

Selection selection_for(const Gpu& gpu) {
  return {gpu.info().capability, gpu.driver().cuda, gpu.profile(), gpu.options()};
}

Module load_cached(const Gpu& gpu, const EmbeddedArea& area, const EmbeddedImage& image) {
  GpuState& state = state_of(gpu);
  state.context.require_usable();
  return state.slot<ModuleCache>().load(gpu, area, image);
}

auto every_area_fits(Areas areas, const Profile& profile, const Options& options) {
  return [areas, &profile, &options](const DriverInfo& driver, const DeviceInfo& device) {
    for (const EmbeddedArea* area : areas)
      select_image(*area, {device.capability, driver.cuda, profile, options});
  };
}

}  // namespace

Gpu open_for(Areas areas, Extent ordinal, const Profile& profile, const Options& options) {
  return open_gpu(ordinal, profile, options, every_area_fits(areas, profile, options));
}

Diagnosis probe_for(Areas areas, const Profile& profile, const Options& options) noexcept {
  return diagnose(profile, options, every_area_fits(areas, profile, options));
}

const EmbeddedArea& area_at(Areas areas, Extent index) {
  const auto at = static_cast<std::size_t>(index.value());
  if (at >= areas.size())
    fail(ErrorKind::invalid_argument, index, " is not one of the ", areas.size(), " kernel areas");
  return *areas[at];
}

const EmbeddedArea& area_named(Areas areas, std::string_view name) {
  std::vector<std::string_view> names;
  for (const EmbeddedArea* area : areas) {
    if (area->name == name) return *area;
    names.push_back(area->name);
  }
  fail(ErrorKind::invalid_argument, "this Runtime has no kernel area '", name, "'; ", suggest(name, names));
}

std::vector<ArtifactId> artifacts(const EmbeddedArea& area) {
  std::vector<ArtifactId> ids;
  ids.reserve(area.images.size());
  for (const EmbeddedImage& image : area.images) ids.push_back(identify(area, image));
  return ids;
}

ArtifactId resolve(const Gpu& gpu, const EmbeddedArea& area) {
  return identify(area, select_image(area, selection_for(gpu)));
}

Module load(const Gpu& gpu, const EmbeddedArea& area) {
  return load_cached(gpu, area, select_image(area, selection_for(gpu)));
}

Module load(const Gpu& gpu, const EmbeddedArea& area, const ArtifactId& id) {
  const auto image =
      std::ranges::find(area.images, id, [&](const EmbeddedImage& each) { return identify(area, each); });
  if (image == area.images.end()) {
    fail(ErrorKind::invalid_image, "this program does not embed ", id, "; it has ", join(artifacts(area)));
  }
  require_permitted(area, *image, selection_for(gpu));
  return load_cached(gpu, area, *image);
}

}  // namespace barecuda::detail
