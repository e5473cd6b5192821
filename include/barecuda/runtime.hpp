// A `Gpu` for a program that embeds kernels of its own.
#pragma once

#include <barecuda/artifact.hpp>
#include <barecuda/detail/areas.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/module.hpp>
#include <barecuda/probe.hpp>

#include <vector>

namespace barecuda {

/// A `Gpu` with the kernel areas that `barecuda_add_kernels()` embedded under the enum `K`.
template <class K>
class Runtime : public Gpu {
 public:
  /// Opens the GPU, if every area has an image that the device, driver, profile and options all permit.
  /// Otherwise it throws before it creates a context, and names the build option that would add one.
  static Runtime open(Extent ordinal, const Profile& profile, const Options& options = {}) {
    return Runtime(detail::open_for(areas(), ordinal, profile, options));
  }
  /// Shares an open `Gpu` and its module cache, after the same check.
  explicit Runtime(const Gpu& gpu) : Gpu(gpu) {
    for (const detail::EmbeddedArea* area : areas()) detail::resolve(gpu, *area);
  }
  /// What `open` would find on each GPU. It creates no context and never throws.
  static Diagnosis probe(const Profile& profile, const Options& options = {}) noexcept {
    return detail::probe_for(areas(), profile, options);
  }

  /// Every image of the area that was compiled in.
  static std::vector<ArtifactId> artifacts(K area) { return detail::artifacts(find(area)); }
  /// The best permitted image of the highest permitted tier. Nothing is loaded.
  [[nodiscard]] ArtifactId resolve(K area) const { return detail::resolve(*this, find(area)); }
  /// Loads exactly that image, once per `Gpu`. Throws `identity_conflict` if its area is loaded as another.
  Module load(const ArtifactId& id) const {  // NOLINT(modernize-use-nodiscard): may be called to preload
    return detail::load(*this, detail::area_named(areas(), id.area), id);
  }
  /// `load(resolve(area))`.
  Module load(K area) const { return detail::load(*this, find(area)); }  // NOLINT(modernize-use-nodiscard)

 private:
  static detail::Areas areas() noexcept { return detail::KernelSet<K>::areas(); }
  static const detail::EmbeddedArea& find(K area) { return detail::area_at(areas(), static_cast<int>(area)); }
};

}  // namespace barecuda
