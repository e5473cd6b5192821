#pragma once

#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace barecuda::cli {

/// The flags of every command that opens a GPU.
struct GpuFlags {
  bool simulate = false;
  std::filesystem::path driver{};
  std::string profile_name = "driver-only";  ///< A command may set another default.
  std::int64_t device = 0;

  /// --simulate, --driver, --profile and --device, followed by `more`.
  std::vector<Parameter> parameters(const std::vector<Parameter>& more = {});
  [[nodiscard]] Profile profile() const;
  /// The environment's options, under the flags.
  [[nodiscard]] Options options() const;
};

/// The simulator that was built or installed with this program.
std::filesystem::path simulator_path();

}  // namespace barecuda::cli
