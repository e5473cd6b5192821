#pragma once

#include <barecuda/dtype.hpp>
#include <barecuda/math.hpp>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace embed {

inline constexpr const char* usage = R"(usage: embed MODEL_FOLDER [TEXT_FILE] [options]

Prints one vector for each line of TEXT_FILE, or of standard input.

  --query TEXT       print the lines nearest to TEXT instead; may be repeated
  --top N            how many of them (5)
  --tokens           print each line's token ids instead; needs no GPU
  --time N           print each line's token count and median microseconds over N requests instead
  --precision NAME   fp32 (the default), tf32, tf32x3 or fp16
  --profile NAME     driver-only (the default), with-libraries, strict, or a profile file
  --batch N          lines in one request (1)
  --threads N        request threads (1)
  --store FILE       use the tuned plans in FILE
  --tune             afterwards, tune the plans that the store lacked
  --simulate         run on the simulator, slowly
)";

struct Flags {
  std::filesystem::path model{};
  std::filesystem::path text = "-";
  std::vector<std::string> queries{};
  std::size_t top = 5;
  std::size_t timed_requests = 0;
  std::size_t batch = 1;
  std::size_t threads = 1;
  barecuda::DType type = barecuda::DType::f32;
  barecuda::Math math = barecuda::Math::fp32;
  std::string profile = "driver-only";
  std::optional<std::filesystem::path> store{};
  bool tokens = false;
  bool tune = false;
  bool simulate = false;
  bool help = false;

  /// Throws `std::invalid_argument` for bad usage.
  static Flags parse(std::span<char* const> arguments);
};

}  // namespace embed
