// The clocks, bus and cache of some common GPUs, from their data sheets.
#pragma once

#include <barecuda/testing/simulator.hpp>

#include <array>
#include <string_view>

namespace barecuda::sim {

struct GpuModel {
  std::string_view name;
  int megahertz;
  int memory_megahertz;
  int bus_bits;
  int l2_kib;
};

/// The model that ends the device's name. Any other has a small cache, and a bus in proportion to its SMs.
inline GpuModel model_of(const testing::SimulatedDevice& device) {
  constexpr auto models = std::to_array<GpuModel>({{"T4", 1590, 5001, 256, 4 * 1024},
                                                   {"RTX 3060", 1777, 7501, 192, 3 * 1024},
                                                   {"L4", 2040, 6251, 192, 48 * 1024},
                                                   {"RTX 4090", 2520, 10501, 384, 72 * 1024},
                                                   {"RTX 5090", 2407, 14001, 512, 96 * 1024}});
  for (const GpuModel& model : models) {
    if (device.name.ends_with(model.name)) return model;
  }
  return {device.name, 1500, 1500, 32 * device.sm_count, 1024};
}

}  // namespace barecuda::sim
