#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/file.hpp"
#include "base/os/environment.hpp"
#include "base/os/file.hpp"
#include "base/os/library.hpp"
#include "base/os/process.hpp"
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
  CHECK_REFUSED(detail::read_file("/dev/zero", 20000), invalid_file, "larger than the limit");
  CHECK_REFUSED(os::FileLock(folder.path() / "absent/lock"), io, "cannot create", "absent/lock");
}

TEST_CASE("a program gets its words, variables and folder as they are, and nothing else") {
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
  ::setenv("OS_TEST_PATHS", "/a=b:/c", 1);
  const auto variables = os::environment();
  const auto found = std::ranges::find(variables, "OS_TEST_PATHS", &os::Variable::name);
  REQUIRE(found != variables.end());
  CHECK_EQ(found->value, "/a=b:/c");
  CHECK(os::paths_in_variable("OS_TEST_PATHS") == std::vector<std::filesystem::path>{"/a=b", "/c"});
  ::unsetenv("OS_TEST_PATHS");
  CHECK(os::paths_in_variable("OS_TEST_PATHS").empty());
}

TEST_CASE("a library has one handle, however it is found") {
  void* libc = os::find_open_library("libc.so.6");
  REQUIRE(libc != nullptr);
  CHECK_EQ(os::open_library(os::library_path(libc)), libc);
  CHECK(os::find_export(libc, "getpid") != nullptr);
  CHECK(os::find_export(libc, "cuInit") == nullptr);
  CHECK_EQ(std::ranges::count(os::open_libraries(), std::filesystem::canonical(os::library_path(libc))), 1);
  CHECK_REFUSED(os::open_library("libc.so.6"), library_not_found, "cannot load");  // It never searches.
}

}  // namespace
}  // namespace barecuda::test
