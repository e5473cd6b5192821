#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace barecuda::cli {

enum class Exit { fine = 0, failed = 1, bad_usage = 2, no_gpu = 3 };

/// A flag ("--json", "-j,--jobs") or, without dashes, a positional argument ("FILE").
struct Parameter {
  std::string name{};
  std::variant<bool*, std::int64_t*, std::string*, std::filesystem::path*, std::vector<std::string>*>
      target{};
  std::string help{};
  bool required = false;
  std::vector<std::string> choices{};
  std::string excludes{};  ///< An earlier flag that cannot be given with this one.
  std::string needs{};     ///< An earlier flag that must be given with this one.
};

/// A command as plain data, which confines CLI11 to one file. `run` owns what the targets point to.
/// An `Error` that it throws is printed, and exits 3 if it means "no usable GPU", else 1.
struct Command {
  std::string name{};
  std::string help{};
  std::vector<Parameter> parameters{};
  std::function<Exit()> run{};
  std::vector<Command> subcommands{};
};

/// Parses the arguments and runs the command that they choose.
Exit dispatch(const Command& root, int argc, const char* const* argv);

}  // namespace barecuda::cli
