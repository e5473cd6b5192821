// Testing a program with no GPU, on a stand-in for the driver. Link the CMake target `barecuda::testing`.
#pragma once

#include <barecuda/detail/stand_in.hpp>
#include <barecuda/options.hpp>
#include <barecuda/testing/grid.hpp>
#include <barecuda/version.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#ifndef BARECUDA_SIMULATOR_PATH
/// The simulator's file. Linking the CMake target `barecuda::testing` defines it.
#define BARECUDA_SIMULATOR_PATH ""
#endif

namespace barecuda::detail {
class SimulatorControl;
}

namespace barecuda::testing {

/// One GPU of a `SimulatedMachine`.
struct SimulatedDevice {
  std::string name = "Simulated GPU";                ///< What `DeviceInfo::name` reports.
  ComputeCapability capability{8, 0};                ///< It decides which tier's images run.
  int sm_count = 4;                                  ///< What `DeviceInfo::sm_count` reports.
  std::size_t memory_bytes = std::size_t{4} << 30U;  ///< Allocating past this throws `out_of_memory`.
  bool memory_pools = true;                          ///< Whether it has stream-ordered allocation.
  /// If true, it shares the host's memory as a Jetson does, and cannot use managed memory while the host
  /// does.
  bool integrated = false;
};

/// The GPUs and the driver that a `Simulator` pretends to have.
struct SimulatedMachine {
  /// The default is one GPU. Leave it empty to test a machine with none.
  std::vector<SimulatedDevice> devices{1};
  Version cuda{13, 0};            ///< The CUDA level that the driver reports.
  DriverRelease release{580, 0};  ///< The driver's release, which tuning keys include.
  /// With 0, work runs as late as it legally can: only what a wait needs, which exposes missing ordering.
  /// Any other value seeds a random legal order.
  std::uint64_t schedule_seed = 0;
  /// Runs the PTX of entries that have no stand-in. Without it, launching one is a device fault, unless it is
  /// one of barecuda's own kernels.
  bool run_ptx = false;
};

/// What the simulated driver has handed out and not had back.
struct Census {
  std::size_t device_bytes = 0;       ///< Device memory that has not been freed.
  std::size_t pinned_bytes = 0;       ///< Page-locked host memory that has not been freed.
  std::size_t handles = 0;            ///< Context retains, streams, events, pools, modules and graphs.
  std::size_t capturing_streams = 0;  ///< Streams whose capture has not ended.
  friend bool operator==(const Census&, const Census&) = default;
};

/// Loads the simulator and makes it a fresh machine. It is one per process, so drop every `Gpu` of an
/// earlier `Simulator` first. Its results say `provider == "simulator"` wherever they are kept.
class Simulator {
 public:
  /// Throws `library_not_found` if `library` is not the simulator.
  explicit Simulator(const SimulatedMachine& machine = {},
                     const std::filesystem::path& library = BARECUDA_SIMULATOR_PATH);

  /// The options that select the simulator. Pass them to `Gpu::open` or `Runtime::open`.
  [[nodiscard]] Options options() const { return {.driver_path = library_}; }

  /// Runs `body(const Grid&, Params...)` for launches of the entry `name`. It takes the place of the entry's
  /// PTX. Writing through a `const` pointer or past a buffer's end, and throwing are device faults.
  template <class Signature, class Body>
  void define(std::string_view name, Body body) const {
    install(name, detail::stand_in<Signature>(std::move(body)));
  }

  /// Makes one later call return `status`: the next of `symbol`, or of any symbol if that is empty, after
  /// `skip` of them have passed.
  void fail(std::string_view symbol, int status, std::uint64_t skip = 0) const;
  /// Withdraws failures that have not happened, and says whether there were any.
  bool cancel_failures() const;  // NOLINT(modernize-use-nodiscard)
  /// How often `symbol`, or with none any symbol, has been called. Which calls barecuda makes, and how
  /// many, may change between releases.
  [[nodiscard]] std::uint64_t calls(std::string_view symbol = {}) const;
  /// What is outstanding now. Compare two of them to find a leak.
  [[nodiscard]] Census census() const;

 private:
  void install(std::string_view name, detail::StandIn stand_in) const;

  std::filesystem::path library_;
  detail::SimulatorControl* control_;
};

}  // namespace barecuda::testing
