#include <string>
#include <utility>

#include "support/check.hpp"
#include "support/paths.hpp"

using namespace barecuda::test;

TEST_CASE("the suites of the norms, softmax and LSTM pass their own checks" * simulator_only()) {
  const TempDir folder;
  const auto shapes = folder.write("shapes.json", R"({
    "norm": {"columns": ["rows", "columns"], "rows": [[3, 40]]},
    "softmax": {"columns": ["rows", "columns"], "rows": [[2, 9000]]},
    "lstm": {"columns": ["batch", "steps", "inputs", "hidden", "layers", "directions"], "rows": [[2, 5, 6, 8, 2, 2]]}
  })");
  for (const auto& [suite, shape] :
       {std::pair{"norm", "3x40"}, {"softmax", "2x9000"}, {"lstm", "2x5x6x8x2x2"}}) {
    const Outcome outcome = run_cli({"bench", suite, "--simulate", "--json", "--shapes", shapes});
    INFO(outcome.output);
    CHECK_EQ(outcome.status, 0);
    CHECK(outcome.says(shape));
  }
}
