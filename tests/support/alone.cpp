#include "support/alone.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {

bool ran_alone() {
  if (std::getenv("TEST_RUNS_ALONE") != nullptr) return false;
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace(name, ',', '?');  // A comma would end the filter.
  std::vector<std::string> command{"env", "TEST_RUNS_ALONE=1",
                                   std::filesystem::read_symlink("/proc/self/exe"), "--test-case=" + name};
  if (const char* emulator = std::getenv("TEST_EMULATOR")) command.insert(command.begin() + 2, emulator);
  if (on_gpu()) command.emplace_back("--gpu");
  const Outcome outcome = run(command);
  const bool clean =
      outcome.status == 0 && outcome.says(" 1 passed | 0 failed") && !outcome.says("barecuda: ");
  CHECK_MESSAGE(clean, outcome.output);
  return true;
}

}  // namespace barecuda::test
