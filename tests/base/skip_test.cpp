#include <cstdlib>

#include "support/alone.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

TEST_CASE("a case that cannot run is named and counted as skipped, unless it fails") {
  if (const char* variable = std::getenv("SKIP_EXAMPLE")) {
    const std::string_view example = variable;
    if (example == "alone" && ran_alone()) return;
    if (example == "silent") return;
    CHECK_NE(example, "failing");
    return skip("no such GPU");
  }
  const auto run_example = [](const std::string& example) {
    return run_case({"SKIP_EXAMPLE=" + example}, "a case that cannot run*");
  };
  for (const std::string example : {"plain", "alone", "silent"}) {
    const Outcome outcome = run_example(example);
    INFO(outcome.output);
    CHECK_EQ(outcome.status, all_skipped);
    CHECK(outcome.says("test cases: 0 | 0 passed | 0 failed"));
    CHECK(outcome.says(example == "silent" ? "it fails: it made no assertion\n" : "it fails: no such GPU\n"));
  }
  const Outcome failing = run_example("failing");
  CHECK_EQ(failing.status, 1);
  CHECK_FALSE(failing.says(skip_mark));
}

}  // namespace
}  // namespace barecuda::test
