#include "flags.hpp"

#include <charconv>
#include <stdexcept>

namespace embed {
namespace {

std::size_t count_of(const std::string& flag, const std::string& text, std::size_t most) {
  std::size_t count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > most) {
    throw std::invalid_argument(flag + " takes a number from 1 to " + std::to_string(most) + ", not '" +
                                text + "'");
  }
  return count;
}

void set_precision(Flags& flags, const std::string& name) {
  using barecuda::Math;
  flags.type = name == "fp16" ? barecuda::DType::f16 : barecuda::DType::f32;
  for (const Math math : {Math::fp32, Math::tf32, Math::tf32x3}) {
    flags.math = math;
    if (name == to_string(math) || name == "fp16") return;
  }
  throw std::invalid_argument("--precision takes fp32, tf32, tf32x3 or fp16, not '" + name + "'");
}

}  // namespace

Flags Flags::parse(std::span<char* const> arguments) {
  Flags flags;
  std::vector<std::string> paths;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string word = *next++;
    const auto value = [&]() -> std::string {
      if (next == arguments.end()) throw std::invalid_argument(word + " needs a value");
      return *next++;
    };
    // clang-format off
    if (word == "--query") flags.queries.push_back(value());
    else if (word == "--top") flags.top = count_of(word, value(), 1'000'000);
    else if (word == "--time") flags.timed_requests = count_of(word, value(), 1'000'000);
    else if (word == "--batch") flags.batch = count_of(word, value(), 1024);
    else if (word == "--threads") flags.threads = count_of(word, value(), 256);
    else if (word == "--precision") set_precision(flags, value());
    else if (word == "--profile") flags.profile = value();
    else if (word == "--store") flags.store = value();
    else if (word == "--tokens") flags.tokens = true;
    else if (word == "--tune") flags.tune = true;
    else if (word == "--simulate") flags.simulate = true;
    else if (word == "--help" || word == "-h") return {.help = true};
    else if (word.starts_with('-') && word != "-") throw std::invalid_argument("unknown option " + word);
    else paths.push_back(word);
    // clang-format on
  }
  if (paths.empty() || paths.size() > 2)
    throw std::invalid_argument("name a model folder, and at most one text file");
  if (flags.tune && !flags.store) throw std::invalid_argument("--tune needs --store FILE");
  flags.model = paths[0];
  if (paths.size() == 2) flags.text = paths[1];
  return flags;
}

}  // namespace embed
