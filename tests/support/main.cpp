#define DOCTEST_CONFIG_IMPLEMENT
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

bool gpu_requested = false;
std::string skip_reason;  ///< Of the running case.
std::vector<std::string> skipped_cases;
bool any_case_ran = false;

/// doctest can skip a case only before it starts. This listener, which hears of each event before the console
/// does, moves the cases that found out later from the count of passes to the count of skips.
class SkipCounter : public doctest::IReporter {
 public:
  explicit SkipCounter(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& started) override { name_ = started.m_name; }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    std::string reason = std::exchange(skip_reason, {});
    if (reason.empty() && stats.numAssertsCurrentTest == 0) reason = "it made no assertion";
    if (reason.empty() || stats.failure_flags != 0) {
      any_case_ran = true;
      return;
    }
    std::ranges::replace(reason, '\n', ' ');
    skipped_cases.push_back(detail::cat(name_, ": ", reason));
  }
  void test_run_end(const doctest::TestRunStats& stats) override {
    for (const std::string& line : skipped_cases) std::cout << skip_mark << line << '\n';
    const_cast<doctest::TestRunStats&>(stats).numTestCasesPassingFilters -=
        static_cast<unsigned>(skipped_cases.size());
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData& /*reentered*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*filtered_out*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}

 private:
  std::string name_;
};

REGISTER_LISTENER("skips", 1, SkipCounter);

void write_skip_log(const std::filesystem::path& file) {
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
  std::ofstream log(file);
  for (const std::string& line : skipped_cases) log << line << '\n';
}

}  // namespace

void skip(std::string_view reason) { skip_reason = reason; }

bool on_gpu() noexcept { return gpu_requested; }

std::string refusal_problem(detail::FunctionRef<void()> action, ErrorKind kind,
                            std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.kind() != kind) return detail::cat("threw ", error.kind(), ", not ", kind, ": ", message);
    for (const std::string_view phrase : phrases) {
      if (message.find(phrase) == std::string_view::npos)
        return detail::cat("no '", phrase, "' in: ", message);
    }
    return "";
  }
  return "nothing was thrown";
}

}  // namespace barecuda::test

int main(int argc, char** argv) {
  using namespace barecuda::test;
  std::string_view skip_log;
  for (const std::string_view argument : std::span(argv, argv + argc)) {
    if (argument == "--gpu") gpu_requested = true;
    if (argument.starts_with("--skip-log=")) skip_log = argument.substr(argument.find('=') + 1);
  }
  doctest::Context context(argc, argv);
  context.addFilter("test-suite-exclude", gpu_requested ? "simulator" : "gpu");
  const int status = context.run();
  if (!skip_log.empty()) write_skip_log(skip_log);
  return skipped_cases.empty() || any_case_ran ? status : all_skipped;
}
