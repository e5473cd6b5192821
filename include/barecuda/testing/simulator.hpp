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
#define BARECUDA_SIMULATOR_PATH ""  // barecuda::testing defines it.
#endif

namespace barecuda::detail {
class SimulatorControl;
}

namespace barecuda::testing {

struct SimulatedDevice {
  std::string name = "Simulated GPU";
  ComputeCapability capability{8, 0};
  int sm_count = 4;
  std::size_t memory_bytes = std::size_t{4} << 30U;
  bool memory_pools = true;
  /// Like a Jetson, it then shares the host's memory, and cannot use managed memory while the host does.
  bool integrated = false;
};

struct SimulatedMachine {
  std::vector<SimulatedDevice> devices{1};
  Version cuda{13, 0};
  DriverRelease release{580, 0};
  /// With 0, work runs as late as it legally can: only what a wait needs, which exposes missing ordering.
  /// Any other value seeds a random legal order.
  std::uint64_t schedule_seed = 0;
  /// Runs the PTX of entries that have no stand-in. Without it, launching one is a device fault, unless it is
  /// one of barecuda's own kernels.
  bool run_ptx = false;
};

/// What the simulated driver has handed out and not had back.
struct Census {
  std::size_t device_bytes = 0;
  std::size_t pinned_bytes = 0;
  std::size_t handles = 0;  ///< Context retains, streams, events, pools, modules and graphs.
  std::size_t capturing_streams = 0;
  friend bool operator==(const Census&, const Census&) = default;
};

/// Loads the simulator and makes it a fresh machine. It is one per process, so drop every `Gpu` of an
/// earlier `Simulator` first. Its results say `provider == "simulator"` wherever they are kept.
class Simulator {
 public:
  /// Throws `library_not_found` if `library` is not the simulator.
  explicit Simulator(const SimulatedMachine& machine = {},
                     const std::filesystem::path& library = BARECUDA_SIMULATOR_PATH);

  /// Pass these to `open`.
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
  [[nodiscard]] Census census() const;

 private:
  void install(std::string_view name, detail::StandIn stand_in) const;

  std::filesystem::path library_;
  detail::SimulatorControl* control_;
};

}  // namespace barecuda::testing
