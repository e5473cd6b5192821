#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model.hpp"

namespace embed {

struct Flags {
  std::filesystem::path model{};
  std::filesystem::path text = "-";
  std::vector<std::string> queries{};
  std::size_t top = 5;
  std::size_t timed_requests = 0;
  std::size_t batch = 1;
  std::size_t threads = 1;
  Precision precision{};
  std::string profile = "driver-only";
  std::optional<std::filesystem::path> store{};
  bool tokens = false;
  bool tune = false;
  bool simulate = false;

  /// Gives no value after printing the help. Throws `std::invalid_argument` for bad usage.
  static std::optional<Flags> parse(int argc, char** argv);
};

}  // namespace embed
