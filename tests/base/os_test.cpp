#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>
#include <thread>

#include "base/file.hpp"
#include "base/os/environment.hpp"
#include "base/os/file.hpp"
#include "base/os/library.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {
namespace {

namespace os = detail::os;

TEST_CASE("a replaced file reads and maps as it was written, at any size") {
  const TempDir folder;
  const auto file = folder.path() / "data";
  std::mt19937 random(1);
  for (const std::size_t size : {0U, 1U, 4095U, 4096U, 70001U}) {
    std::string content(size, '\0');
    std::ranges::generate(content, [&] { return static_cast<char>(random()); });
    os::replace_file(file, content);
    CHECK(os::InputFile(file).size() == size);
    CHECK(detail::read_file(file) == content);
    CHECK(os::MappedFile(file).content() == content);
  }
  CHECK_REFUSED(os::MappedFile(folder.path()), io, "it is a folder");
  CHECK_REFUSED(detail::read_file(folder.path()), io, "cannot read", "Is a directory");
  if (!is_windows)
    CHECK_REFUSED(detail::read_file("/dev/zero", 20000), invalid_file, "larger than the limit");
  CHECK_REFUSED(os::FileLock(folder.path() / "absent/lock"), io, "cannot create", "absent/lock");
}

TEST_CASE("a file of any name is replaced while it is being read") {
  const TempDir folder;
  const auto file = folder.path() / detail::path_from_text("Ελληνικά 日本語 🎧.json");
  CHECK(detail::path_text(file).ends_with("Ελληνικά 日本語 🎧.json"));
  CHECK(std::filesystem::path(file.string()) == file);  // On Windows, barecuda::utf8 sees to this.
  os::replace_file(file, "old");
  auto reader = std::make_unique<os::InputFile>(file);
  const std::jthread closer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    reader.reset();
  });
  os::replace_file(file, "new");
  CHECK_EQ(detail::read_file(file), "new");
  CHECK(os::has_trusted_owner(file));
  CHECK_FALSE(os::has_trusted_owner(folder.path() / "absent"));
}

TEST_CASE("a program gets any word and any variable back") {
  const std::string word = R"(é 漢 "quoted\" 'x' $y %z% \)";
  if (const auto given = os::variable("OS_TEST_WORD")) {
    CHECK_EQ(*given, word);
    CHECK_EQ(doctest::getContextOptions()->order_by, word.c_str());
    return;
  }
  if (os::variable("TEST_EMULATOR")) return skip("the emulator does not start programs");
  const Outcome outcome = run({"env", "OS_TEST_WORD=" + word, os::program_path(), "--order-by=" + word,
                               "-tc=a program gets any word*"});
  CHECK_MESSAGE(outcome.says("2 passed | 0 failed"), outcome.output);
}

TEST_CASE("a program gets its words, variables and folder as they are, and nothing else") {
  if (is_windows) return skip("it needs sh");
  const TempDir folder;
  const auto output = folder.path() / "output";
  const char* script = R"(echo "$0|$GIVEN|$HOME"; pwd >&2; exit 3)";
  CHECK_EQ(os::run_program({{"sh", "-c", script, "a 'b' $c"}, {{"GIVEN", "x=y z"}}, folder.path(), output}),
           3);
  CHECK_EQ(detail::read_file(output), "a 'b' $c|x=y z|\n" + folder.path().string() + '\n');
  CHECK_EQ(os::run_program({{"sh", "-c", "kill -9 $$"}, {}, ".", output}), 128 + 9);
  CHECK_EQ(detail::read_file(output), "");
}

TEST_CASE("the environment keeps an equals sign in a value, and splits a list of paths") {
  const std::string list = is_windows ? "/a=b;/c" : "/a=b:/c";
  set_variable("OS_TEST_PATHS", list);
  const auto variables = os::environment();
  const auto found = std::ranges::find(variables, "OS_TEST_PATHS", &os::Variable::name);
  REQUIRE(found != variables.end());
  CHECK_EQ(found->value, list);
  CHECK(os::paths_in_variable("OS_TEST_PATHS") == std::vector<std::filesystem::path>{"/a=b", "/c"});
  set_variable("OS_TEST_PATHS", std::nullopt);
  CHECK(os::paths_in_variable("OS_TEST_PATHS").empty());
}

TEST_CASE("a library has one handle, however it is found") {
  const char* name = is_windows ? "kernel32.dll" : "libc.so.6";
  void* libc = os::find_open_library(name);
  REQUIRE(libc != nullptr);
  CHECK_EQ(os::open_library(os::library_path(libc)), libc);
  CHECK(os::find_export(libc, is_windows ? "GetCurrentProcessId" : "getpid") != nullptr);
  CHECK(os::find_export(libc, "cuInit") == nullptr);
  CHECK_EQ(std::ranges::count(os::open_libraries(), std::filesystem::canonical(os::library_path(libc))), 1);
  CHECK_REFUSED(os::open_library(name), library_not_found, "cannot load");  // It never searches.
}

}  // namespace
}  // namespace barecuda::test
