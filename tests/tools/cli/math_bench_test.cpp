#include "base/json.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {
namespace {

constexpr std::string_view kSmallGemm =
    R"({"gemm": {"columns": ["m", "n", "k"], "rows": [[20, 24, 64], [1, 9, 33]]}})";
constexpr std::string_view kSmallConv = R"({"conv": {
  "columns": ["n", "c", "h", "w", "k", "r", "s", "stride", "pad_h", "pad_w"],
  "rows": [[2, 3, 9, 7, 8, 3, 3, 2, 1, 1]]}})";

Outcome bench_math(std::string_view shapes, std::vector<std::string> arguments) {
  const TempDir folder;
  arguments.insert(arguments.begin(), "bench");
  arguments.insert(arguments.end(), {"--simulate", "--shapes", folder.write("shapes.json", shapes).string()});
  return run_cli(arguments);
}

TEST_CASE("bench gemm checks and reports every mode" * simulator_only()) {
  const Outcome outcome = bench_math(kSmallGemm, {"gemm"});
  CHECK_EQ(outcome.status, 0);
  for (const char* phrase :
       {"(simulator)", "fp32", "tf32x3", "bf16", "20x24x64", "1x9x33", "geometric mean"}) {
    CHECK_MESSAGE(outcome.says(phrase), phrase);
  }
}

TEST_CASE("bench conv prints the chosen modes as JSON" * simulator_only()) {
  const Outcome outcome = bench_math(kSmallConv, {"conv", "--json", "--mode", "fp16"});
  CHECK_EQ(outcome.status, 0);
  CHECK_NOTHROW(detail::Json::parse(outcome.output, "output", ErrorKind::invalid_file));
  CHECK(outcome.says(R"("provider": "simulator")"));
  CHECK(outcome.says(R"("case": "2x3x9x7-8x3x3-s2", "mode": "fp16", "ours_us")"));
  CHECK_FALSE(outcome.says("tf32"));
}

TEST_CASE("the math suites refuse an unknown mode, shapes of the other suite, and a profile with no peer" *
          simulator_only()) {
  CHECK_EQ(bench_math(kSmallGemm, {"gemm", "--mode", "fp8"}).status, 2);
  const Outcome other = bench_math(kSmallGemm, {"conv"});
  CHECK_EQ(other.status, 1);
  CHECK(other.says("has no \"conv\" shapes"));
  const Outcome alone = bench_math(kSmallGemm, {"gemm", "--profile", "driver-only"});
  CHECK_EQ(alone.status, 1);
  CHECK(alone.says("driver-only"));
}

}  // namespace
}  // namespace barecuda::test
