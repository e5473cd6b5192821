// Facts about the driver and each GPU, from `probe` or an open `Gpu`.
#pragma once

#include <barecuda/version.hpp>

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>

namespace barecuda {

/// Which driver is in use.
struct DriverInfo {
  std::string provider{};        ///< "nvidia" or "simulator".
  std::filesystem::path path{};  ///< The file that was loaded.
  Version cuda{};                ///< The newest CUDA level that it runs.
  DriverRelease release{};       ///< Such as 580.178.04. It may be unknown.
};

/// One GPU's properties, as the driver reports them.
struct DeviceInfo {
  int ordinal = 0;                 ///< Its number for `Gpu::open`, among the GPUs that this process can see.
  std::string name{};              ///< The model, such as "NVIDIA H100 80GB HBM3".
  ComputeCapability capability{};  ///< Its generation, such as 9.0.
  int sm_count = 0;                ///< The number of streaming multiprocessors (SMs).
  std::size_t memory_bytes = 0;    ///< All of its memory. `Gpu::memory` tells how much is free.
  std::size_t l2_bytes = 0;        ///< The size of the L2 cache.
  /// The most shared memory that one block can have. Launches make the opt-in above 48 KiB for you.
  std::size_t shared_bytes_per_block = 0;
  std::size_t shared_bytes_per_sm = 0;  ///< The shared memory that the blocks on one SM divide among them.
  int threads_per_block = 0;            ///< The largest block.
  int threads_per_sm = 0;               ///< The most threads that can be resident on one SM.
  std::array<int, 3> max_grid{};        ///< The largest grid along x, y and z, in blocks.
  std::array<int, 3> max_block{};       ///< The largest block along x, y and z, in threads.
  bool memory_pools = false;  ///< Whether allocation is stream-ordered; otherwise it is plain `cuMemAlloc`.
  bool cooperative_launch = false;  ///< Whether it can run a launch with `Launch::cooperative`.
  bool clusters = false;            ///< Whether it can run a launch with `Launch::cluster`.
  /// As `nvidia-smi -L` prints it: "GPU-" and 32 hex digits in five groups. A MIG instance has one of its
  /// own.
  std::string uuid{};
  std::string pci_address{};  ///< Domain, bus, device and function, as in "0000:3b:00.0".
  bool integrated = false;    ///< Whether its memory is the host's, as on a Jetson.
};

}  // namespace barecuda
