#include <barecuda/options.hpp>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/os/environment.hpp"

namespace barecuda {
namespace {

using detail::fail;
using detail::fold;

bool read_switch(std::string_view name, std::string_view value) {
  const std::string word = fold(value);
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  fail(ErrorKind::invalid_argument, name, " is '", value, "'; set it to 1 or 0");
}

Tracing read_tracing(std::string_view value) {
  constexpr std::array<std::string_view, 4> names{"wait", "time", "allocations", "poison"};
  constexpr std::array fields{&Tracing::wait_after_launch, &Tracing::time_work, &Tracing::allocations,
                              &Tracing::poison_memory};
  Tracing tracing;
  for (const std::string_view word : detail::split(value, ',')) {
    const auto found = std::ranges::find(names, fold(word));
    if (found == names.end()) {
      fail(ErrorKind::invalid_argument, "BARECUDA_TRACE lists '", word, "'; ", detail::suggest(word, names));
    }
    tracing.*fields[static_cast<std::size_t>(found - names.begin())] = true;
  }
  return tracing;
}

void read_variable(Options& options, std::string_view name, std::string_view value) {
  if (name == "BARECUDA_DRIVER") {
    options.driver_path = detail::path_from_text(value);
  } else if (name == "BARECUDA_TIER") {
    options.tier_limit = Tier::parse(value);
    if (!options.tier_limit)
      fail(ErrorKind::invalid_argument, name, " is '", value, "'; name a tier such as sm80");
  } else if (name == "BARECUDA_FORCE_JIT") {
    options.force_jit = read_switch(name, value);
  } else if (name == "BARECUDA_PLAIN_MEMORY") {
    options.plain_memory = read_switch(name, value);
  } else if (name == "BARECUDA_SLEEPING_WAITS") {
    options.sleeping_waits = read_switch(name, value);
  } else if (name == "BARECUDA_TRACE") {
    options.tracing = read_tracing(value);
  } else {
    for (const Library library : all_libraries()) {
      if (fold(name) == fold(detail::cat("barecuda", library)))
        options.library_paths.push_back({library, detail::path_from_text(value)});
    }
  }
}

}  // namespace

Options Options::from_environment() {
  Options options;
  for (const auto& [name, value] : detail::os::environment()) {
    if (name.starts_with("BARECUDA_") && !value.empty()) read_variable(options, name, value);
  }
  return options;
}

}  // namespace barecuda
