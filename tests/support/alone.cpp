#include "support/alone.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/os/process.hpp"
#include "support/check.hpp"

namespace barecuda::test {

Outcome run_case(std::vector<std::string> variables, const std::string& pattern) {
  std::vector<std::string> command = std::move(variables);
  command.insert(command.begin(), "env");
  if (const char* emulator = std::getenv("TEST_EMULATOR")) command.emplace_back(emulator);
  command.insert(command.end(), {detail::os::program_path().string(), "--test-case=" + pattern});
  if (on_gpu()) command.emplace_back("--gpu");
  return run(command);
}

bool ran_alone() {
  if (std::getenv("TEST_RUNS_ALONE") != nullptr) return false;
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace(name, ',', '?');  // A comma would end the filter.
  const Outcome outcome = run_case({"TEST_RUNS_ALONE=1"}, name);
  if (outcome.status == all_skipped) {
    const std::string rest =
        outcome.output.substr(outcome.output.find(skip_mark) + skip_mark.size() + name.size() + 2);
    skip(rest.substr(0, rest.find('\n')));
    return true;
  }
  const bool clean =
      outcome.status == 0 && outcome.says(" 1 passed | 0 failed") && !outcome.says("barecuda: ");
  CHECK_MESSAGE(clean, outcome.output);
  return true;
}

}  // namespace barecuda::test
