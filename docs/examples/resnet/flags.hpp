#pragma once

#include <filesystem>
#include <span>
#include <stdexcept>
#include <string_view>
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
  bool eager = false, plans = false, stats = false, time = false, simulate = false, help = false;
};

extern const std::string_view usage;

/// Throws `UsageError`.
Flags parse_flags(std::span<char* const> arguments);

}  // namespace resnet
