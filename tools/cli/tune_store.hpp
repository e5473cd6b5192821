#pragma once

#include <barecuda/tuning_store.hpp>

#include "base/json.hpp"
#include "cli/command.hpp"

namespace barecuda::cli {

/// The flags that every `tune` command has.
struct StoreFlags {
  std::filesystem::path file{};
  bool json = false;

  /// `others`, followed by --store and --json.
  std::vector<Parameter> parameters(std::vector<Parameter> others);
  /// Throws if the file is damaged or of a newer format, which leaves it untouched.
  [[nodiscard]] TuningStore open() const;
};

detail::Json::Object record_members(const TuningRecord& record);
/// The key, the times and the choice, on one line.
std::string record_line(const TuningRecord& record);

Command tune_list_command();
Command tune_prune_command();

}  // namespace barecuda::cli
