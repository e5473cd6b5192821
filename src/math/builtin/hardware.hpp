// What the rule knows of a GPU, in physical units.
#pragma once

#include <barecuda/device_info.hpp>
#include <barecuda/tier.hpp>

#include <cstdint>

namespace barecuda::builtin {

/// The defaults describe the H100 that the Hopper rule was fitted on.
struct Hardware {
  Tier tier = Tier::sm90a;  ///< Of the kernels, which may be below the GPU's.
  int sm_count = 132;
  int shared_per_cta = 227 * 1024;
  int shared_per_sm = 228 * 1024;  ///< The difference is what the system reserves for each CTA.
  std::int64_t l2_bytes = std::int64_t{50} << 20U;
  double cycles_per_microsecond = 1980;
  double memory_bytes_per_cycle = 1693;  ///< Of the whole GPU.
  int tensor_products_per_cycle = 1300;  ///< Of one SM, through `mma.sync`, in FP16 with FP32 sums.
  int fma_products_per_cycle = 128;

  [[nodiscard]] bool has_wgmma() const { return tier == Tier::sm90a; }
  [[nodiscard]] bool has_async_copies() const { return tier != Tier::sm75; }
  [[nodiscard]] bool has_dependent_launch() const { return tier == Tier::sm90 || has_wgmma(); }
  /// What each may have, if so many CTAs are to fit on an SM.
  [[nodiscard]] int shared_budget(int ctas) const {
    return shared_per_sm / ctas - (shared_per_sm - shared_per_cta);
  }
};

/// The driver's figures that `DeviceInfo` lacks. Some integrated GPUs report 0 for the memory's.
struct Clocks {
  int sm_kilohertz = 0;
  int memory_kilohertz = 0;
  int bus_bits = 0;
};

[[nodiscard]] Hardware describe_hardware(const DeviceInfo& device, Clocks clocks, Tier tier);

}  // namespace barecuda::builtin
