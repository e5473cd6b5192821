#pragma once

#include <barecuda/device_info.hpp>
#include <barecuda/error.hpp>
#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>
#include <barecuda/raw/driver.hpp>

#include <atomic>
#include <string_view>

#include "loader/driver_errors.hpp"
#include "loader/search.hpp"
#include "loader/shared_object.hpp"

namespace barecuda::detail {

inline constexpr Version oldest_driver{12, 4};

struct LoadedDriver {
  SharedObject object;
  raw::Driver api;
  DriverInfo info;

  [[nodiscard]] bool simulated() const noexcept { return info.provider != "nvidia"; }
};

const LibrarySpec& driver_spec();

/// Opens and preflights the driver without starting it.
LoadedDriver load_driver(const Profile& profile, const Options& options);

/// `cuInit`, with advice for each way that it fails.
void start_driver(const LoadedDriver& driver);

/// Once this leaves `running`, the driver must be left alone. Unloading a plugin does not change it:
/// the driver stays, so the plugin's objects wait for their work and give everything back as usual.
enum class ProcessState : unsigned char { running, exiting, forked };
extern constinit std::atomic<ProcessState> process_state;

inline bool driver_is_reachable() noexcept {
  return process_state.load(std::memory_order_relaxed) == ProcessState::running;
}

[[noreturn]] void refuse_forked();

}  // namespace barecuda::detail
