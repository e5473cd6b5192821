#pragma once

#include <barecuda/version.hpp>

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>

namespace barecuda {

struct DriverInfo {
  std::string provider{};  ///< "nvidia" or "simulator".
  std::filesystem::path path{};
  Version cuda{};  ///< The newest CUDA level that it runs.
  DriverRelease release{};
};

struct DeviceInfo {
  int ordinal = 0;
  std::string name{};
  ComputeCapability capability{};
  int sm_count = 0;
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  std::size_t shared_bytes_per_block = 0;  ///< With the opt-in, which launches make for you.
  std::size_t shared_bytes_per_sm = 0;
  int threads_per_block = 0;
  int threads_per_sm = 0;
  std::array<int, 3> max_grid{};
  std::array<int, 3> max_block{};
  bool memory_pools = false;  ///< Whether allocation is stream-ordered; otherwise it is plain `cuMemAlloc`.
  bool cooperative_launch = false;
  bool clusters = false;
  /// As `nvidia-smi -L` prints it: "GPU-" and 32 hex digits in five groups. A MIG instance has one of its
  /// own.
  std::string uuid{};
  std::string pci_address{};  ///< Domain, bus, device and function, as in "0000:3b:00.0".
  bool integrated = false;    ///< Whether its memory is the host's, as on a Jetson.
};

}  // namespace barecuda
