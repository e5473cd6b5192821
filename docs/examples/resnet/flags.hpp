#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <vector>

#include "network.hpp"

namespace resnet {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Flags {
  std::filesystem::path weights, labels, tensor, logits;
  std::vector<std::filesystem::path> images;
  bc::Profile profile = bc::Profile::driver_only();
  Precision precision;
  int batch = 1;
  int size = 224;
  bool eager = false, plans = false, stats = false, time = false, simulate = false;
};

/// Gives no value after printing the help. Throws `UsageError`.
std::optional<Flags> parse_flags(int argc, char** argv);

}  // namespace resnet
