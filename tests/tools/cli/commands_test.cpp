#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

using namespace barecuda;
using detail::Json;
using detail::JsonReader;

namespace {

test::Outcome on_this_machine(std::vector<std::string> arguments) {
  if (!test::on_gpu()) arguments.emplace_back("--simulate");
  return test::run_cli(arguments);
}

Json json_of(const test::Outcome& outcome) {
  return Json::parse(outcome.output, "output", ErrorKind::invalid_file);
}

}  // namespace

TEST_CASE("exit codes tell bad usage, failure and no GPU apart") {
  CHECK_EQ(test::run_cli({"--help"}).status, 0);
  CHECK_EQ(test::run_cli({}).status, 2);
  CHECK_EQ(test::run_cli({"doctor", "--nonsense"}).status, 2);
  CHECK_EQ(test::run_cli({"bench", "launch", "--driver", "/nonexistent"}).status, 3);
  CHECK_EQ(on_this_machine({"bench", "launch", "--device", "99"}).status, 3);
  const test::Outcome outcome = on_this_machine({"doctor", "--profile", "stricter"});
  CHECK_EQ(outcome.status, 1);
  CHECK(outcome.says("neither a file nor one of"));
}

TEST_CASE("doctor reports the driver, the GPUs and each library") {
  const test::Outcome outcome = on_this_machine({"doctor", "--json", "--profile", "driver-only"});
  CHECK_EQ(outcome.status, 0);
  const Json json = json_of(outcome);
  const JsonReader report(json, "doctor", ErrorKind::invalid_file);
  CHECK_EQ(report["driver"]["provider"].string(), test::on_gpu() ? "nvidia" : "simulator");
  CHECK(report["devices"].items().at(0)["usable"].boolean());
  for (const JsonReader& library : report["libraries"].items())
    CHECK_EQ(library["error"]["kind"].string(), "forbidden");
}

TEST_CASE("doctor runs without a driver, and says what to do") {
  const test::Outcome outcome = test::run_cli({"doctor", "--driver", "/nonexistent/libcuda.so.1"});
  CHECK_EQ(outcome.status, 3);
  CHECK(outcome.says("/nonexistent/libcuda.so.1"));
  CHECK(outcome.says("cudnn"));
  CHECK(outcome.says("--simulate"));
}

TEST_CASE("the host benchmarks check their results and carry the provider" * test::simulator_only()) {
  for (const auto& [suite, first_case] :
       {std::pair("launch", "kernel"), std::pair("transfer", "upload-4KiB")}) {
    const Json json = json_of(on_this_machine({"bench", suite, "--json"}));
    const JsonReader report(json, suite, ErrorKind::invalid_file);
    CHECK_EQ(report["provider"].string(), "simulator");
    CHECK_EQ(report["rows"].items().at(0)["case"].string(), first_case);
  }
}

TEST_CASE("the launch suite reports each of its cases, under any profile") {
  for (const char* profile : {"driver-only", "with-libraries", "strict"}) {
    const Json json = json_of(on_this_machine({"bench", "launch", "--profile", profile, "--json"}));
    std::vector<std::string> names;
    const JsonReader rows = JsonReader(json, "launch", ErrorKind::invalid_file)["rows"];
    for (const JsonReader& row : rows.items()) names.emplace_back(row["case"].string());
    CHECK_EQ(detail::join(names),
             "kernel, shared, graph, alloc, math, threads, replays, backlog, backlog-99.9, backlog-worst");
    if (test::on_gpu()) break;  // One run checks its kernels, and each takes several seconds there.
  }
}

TEST_CASE("the command links no NVIDIA library") {
  const test::Outcome audit = test::run_cli({"audit", test::built_program("barecuda")});
  CHECK_MESSAGE(audit.status == 0, audit.output);
  CHECK(audit.says(test::is_windows ? "KERNEL32.dll" : "Needs glibc: 2."));
  if (test::is_windows) return;
  const test::Outcome outcome = test::run({"readelf", "-d", test::binary_dir() / "bin/barecuda"});
  CHECK(outcome.says("[libc.so"));
  CHECK_FALSE(outcome.says("[libcu"));
  CHECK_FALSE(outcome.says("[libnv"));
}

TEST_CASE("the demo agrees with the CPU, and under driver-only maps no library but the driver's own") {
  const test::Outcome vendor = on_this_machine({"demo", "--profile", "with-libraries"});
  CHECK_MESSAGE(vendor.status == 0, vendor.output);
  CHECK_EQ(vendor.says("SIMULATOR"), !test::on_gpu());

  const test::Outcome alone = on_this_machine({"demo"});
  CHECK_MESSAGE(alone.status == 0, alone.output);
  for (const char* library : {"libcublas", "libcudnn", "libcudart", "libnvrtc"})
    CHECK_FALSE(alone.says(library));
}
