#include "cli/toolchain/process.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "base/os/file.hpp"
#include "base/os/process.hpp"

namespace barecuda::toolchain {
namespace {

std::vector<detail::os::Variable> plain_environment(const fs::path& temporary_folder) {
  std::vector<detail::os::Variable> variables{{"LC_ALL", "C"}, {"TMPDIR", temporary_folder.string()}};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "HOME"}) {
    if (const char* value = std::getenv(name)) variables.push_back({name, value});
  }
  return variables;
}

}  // namespace

Finished run_process(const std::vector<std::string>& command, const fs::path& folder) {
  const Scratch scratch;
  const fs::path log = scratch.path() / "output";
  int status = 0;
  try {
    status = detail::os::run_program({command, plain_environment(scratch.path()), folder, log});
  } catch (const Error& error) {
    return {127, error.what()};
  }
  return {status, read_file(log)};
}

void parallel_for(std::size_t count, std::size_t threads, detail::FunctionRef<void(std::size_t)> task) {
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) helpers.emplace_back(work);
  work();
}

Scratch::Scratch() : path_(detail::os::make_temporary_folder("barecuda-")) {}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace barecuda::toolchain
