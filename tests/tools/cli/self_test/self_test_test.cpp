#include <map>

#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {
namespace {

using detail::JsonReader;

Outcome self_test(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"doctor", "--self-test"});
  return run_cli(std::move(flags));
}

/// The report, which follows whatever went to standard error.
class Report {
 public:
  explicit Report(const Outcome& outcome)
      : json_(detail::Json::parse(outcome.output.substr(outcome.output.find("{\n")), "the report",
                                  ErrorKind::invalid_file)) {}
  [[nodiscard]] JsonReader root() const { return {json_, "the report", ErrorKind::invalid_file}; }
  /// By tier and name.
  [[nodiscard]] std::map<std::string, JsonReader> checks() const {
    std::map<std::string, JsonReader> all;
    for (const JsonReader& check : root()["checks"].items())
      all.emplace(detail::cat(check["tier"].string(), ' ', check["check"].string()), check);
    return all;
  }

 private:
  detail::Json json_;
};

TEST_CASE("the self-test passes, and its report has each check's error, limit and images, and no path") {
  const Outcome outcome = on_gpu() ? self_test({"--json"}) : self_test({"--json", "--simulate"});
  INFO(outcome.output);
  REQUIRE_EQ(outcome.status, 0);
  const Report report(outcome);
  CHECK(report.root()["passed"].boolean());
  CHECK_EQ(report.root()["driver"]["provider"].string(), on_gpu() ? "nvidia" : "simulator");
  const auto checks = report.checks();
  CHECK_EQ(checks.at("sm75 matmul_tf32")["result"].string(), "skipped");
  CHECK_GT(checks.at("sm75 conv2d_fp16")["error"].number(), 0);
  for (const auto& [name, check] : checks) {
    const auto error = check.find("error");
    if (!error) continue;
    CHECK_MESSAGE(error->number() <= check["limit"].number(), name);
    CHECK_MESSAGE(!check["images"].items().empty(), name);
  }
  const JsonReader image = checks.at("sm75 softmax")["images"].items().back();
  CHECK(image["image"].string().starts_with("sm75 "));
  CHECK_EQ(image["sha256"].string().size(), 64);
  CHECK_EQ(outcome.output.find_first_of("/\\"), std::string::npos);
}

constexpr std::string_view needs_elf =
    "the faulty driver inherits the simulator's exports, which a DLL cannot";

TEST_CASE("a wrong answer fails the self-test" * simulator_only()) {
  if (is_windows) return skip(needs_elf);
  const Outcome outcome = self_test({"--driver", FAULTY_DRIVER, "--check", "advance", "rope"});
  INFO(outcome.output);
  CHECK_EQ(outcome.status, 1);
  CHECK(outcome.says("FAILED: in tensor"));
  CHECK(outcome.says("2 passed, 2 failed and 0 skipped"));
}

TEST_CASE("a wrong answer, a fault, a crash and a hang each fail one check, and hide no other" *
          simulator_only()) {
  if (is_windows) return skip(needs_elf);
  const Outcome outcome = self_test({"--driver", FAULTY_DRIVER, "--json", "--tier", "sm80", "--timeout", "4",
                                     "--check", "random", "rope", "pad", "pool2d", "advance", "device_loop"});
  INFO(outcome.output);
  CHECK_EQ(outcome.status, 1);
  const Report report(outcome);
  CHECK_FALSE(report.root()["passed"].boolean());
  const auto checks = report.checks();
  CHECK_EQ(checks.size(), 6);
  for (const auto& [name, reason] :
       std::map<std::string, std::string>{{"sm80 random", "ended with status 70"},
                                          {"sm80 pad", "ILLEGAL_ADDRESS"},
                                          {"sm80 pool2d", "not finished after 4 s"},
                                          {"sm80 advance", "element"}}) {
    CHECK_EQ(checks.at(name)["result"].string(), "failed");
    CHECK_NE(checks.at(name)["reason"].string().find(reason), std::string::npos);
  }
  CHECK_GE(checks.at("sm80 advance")["error"].number(), 1);
  CHECK_EQ(checks.at("sm80 advance")["limit"].number(), 0);
  CHECK_EQ(checks.at("sm80 rope")["result"].string(), "passed");
  CHECK_EQ(checks.at("sm80 device_loop")["result"].string(), "passed");
}

TEST_CASE("the self-test refuses what it cannot do" * simulator_only()) {
  CHECK_EQ(self_test({"--simulate", "--check", "nothing"}).status, 2);
  CHECK_EQ(run_cli({"doctor", "--tier", "sm80"}).status, 2);
  CHECK(self_test({"--simulate", "--tier", "sm90a"}).says("cannot run the tier sm90a"));
  CHECK(self_test({"--simulate", "--timeout", "0"}).says("--timeout is 0"));
  CHECK(self_test({"--simulate", "--device", "5"}).says("no GPU 5"));
}

}  // namespace
}  // namespace barecuda::test
