#include "math/builtin/hardware.hpp"

namespace barecuda::builtin {
namespace {

/// The driver does not report this, so it comes from NVIDIA's papers on each architecture. GeForce cards add
/// in FP32 at half the rate of their professional twins. Hopper's figure is measured.
int tensor_rate(const DeviceInfo& device) {
  const auto [major, minor] = device.capability;
  if (major == 9 || major == 10) return Hardware{}.tensor_products_per_cycle;
  if (major == 8 && (minor == 0 || minor == 7)) return 1024;
  return device.name.find("GeForce") == std::string::npos ? 512 : 256;
}

}  // namespace

Hardware describe_hardware(const DeviceInfo& device, Clocks clocks, Tier tier) {
  constexpr double usual_kilohertz = 1.5e6;
  constexpr double usual_bytes_per_sm = 6;
  const double kilohertz = clocks.sm_kilohertz > 0 ? clocks.sm_kilohertz : usual_kilohertz;
  // Memory moves data on both edges of the clock that the driver reports.
  const double memory = 2.0 * clocks.memory_kilohertz * clocks.bus_bits / 8 / kilohertz;
  return {.tier = tier,
          .sm_count = device.sm_count,
          .shared_per_cta = static_cast<int>(device.shared_bytes_per_block),
          .shared_per_sm = static_cast<int>(device.shared_bytes_per_sm),
          .l2_bytes = static_cast<std::int64_t>(device.l2_bytes),
          .cycles_per_microsecond = kilohertz / 1000,
          .memory_bytes_per_cycle = memory > 0 ? memory : usual_bytes_per_sm * device.sm_count,
          .tensor_products_per_cycle = tensor_rate(device),
          .fma_products_per_cycle = device.capability <= ComputeCapability{8, 0} ? 64 : 128};
}

}  // namespace barecuda::builtin
