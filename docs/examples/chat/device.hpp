#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/testing/simulator.hpp>
#include <cstdio>

namespace chat {

inline barecuda::Gpu open_gpu(int device, bool simulate) {
  const auto profile = barecuda::Profile::driver_only();
  if (!simulate) return barecuda::Gpu::open(device, profile, barecuda::Options::from_environment());
  const barecuda::testing::Simulator simulator;
  std::fputs("chat: running on the simulator, not a GPU\n", stderr);
  return barecuda::Gpu::open(device, profile, simulator.options());
}

}  // namespace chat
