// Rough models of a configuration's time, good enough to rank configurations.
#pragma once

#include "math/builtin/costs.hpp"
#include "math/builtin/geometry.hpp"
#include "math/builtin/staging.hpp"

namespace barecuda::builtin {

/// What runs before the kernel. The costs are fitted to runs of one kernel; a model is a chain of different
/// ones.
enum class Neighbours { same, different };

/// In microseconds, for the `sm90a` tier, from constants that are fitted to an H100.
[[nodiscard]] double fitted_estimate(const Staged& staged, const Config& config, const Geometry& geometry,
                                     const Hardware& hardware, const Costs& costs = fitted_costs,
                                     Neighbours neighbours = Neighbours::different);

/// In microseconds, from the GPU's own rates.
[[nodiscard]] double physical_estimate(const Staged& staged, const Config& config, const Geometry& geometry,
                                       const Hardware& hardware);

[[nodiscard]] inline double estimate(const Staged& staged, const Config& config, const Geometry& geometry,
                                     const Hardware& hardware) {
  return hardware.has_wgmma() ? fitted_estimate(staged, config, geometry, hardware)
                              : physical_estimate(staged, config, geometry, hardware);
}

/// Limits that overlap, though never perfectly. Roots round alike in every C library, so plans do too.
[[nodiscard]] double overlapped(double a, double b);

/// What memory must move if each element is read or written once.
[[nodiscard]] double memory_bytes(const Product& product);

/// What the copies write in each run. Filters are taken to be prepared once.
[[nodiscard]] double copied_bytes(const Staged& staged);

/// What the CTAs write to their slots.
[[nodiscard]] double partial_traffic(const Product& product, const Config& config, const Geometry& geometry);

constexpr double real(int64_t value) { return static_cast<double>(value); }

}  // namespace barecuda::builtin
