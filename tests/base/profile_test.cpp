#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>

#include <cstdlib>

#include "base/policy.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

using namespace barecuda;

namespace {

Profile profile_from(std::string_view text) {
  const test::TempDir folder;
  return Profile::from_file(folder.write("app.json", text));
}

}  // namespace

TEST_CASE("the stock profile files are the stock profiles") {
  const auto folder = test::source_dir() / "profiles";
  CHECK(Profile::from_file(folder / "driver-only.json") == Profile::driver_only());
  CHECK(Profile::from_file(folder / "with-libraries.json") == Profile::with_libraries());
  CHECK(Profile::from_file(folder / "strict.json") == Profile::strict());
}

TEST_CASE("libraries are allowed one by one, and cuDNN implies cuBLASLt") {
  const Profile profile{.consumer = "asr", .libraries = {Library::cudnn}};
  CHECK(profile.allows(Library::cublas_lt));
  CHECK_FALSE(profile.allows(Library::cublas));
  CHECK_REFUSED(detail::require_allowed(profile, Library::nvrtc), forbidden, "'asr'", "nvrtc");
}

TEST_CASE("a profile reads the same however it was saved") {
  const std::string clean = R"({"libraries": ["cublasLt"], "engine": "vendor", "images": {"jit": false}})";
  const Profile expected = profile_from(clean);
  CHECK_EQ(expected.consumer, "app");
  CHECK_FALSE(expected.images.jit);

  std::string utf16 = "\xff\xfe";
  for (const char c : clean) utf16 += {c, '\0'};
  CHECK(profile_from(utf16) == expected);
  CHECK(profile_from(utf16.substr(2)) == expected);
  CHECK(profile_from("\xef\xbb\xbf" + clean + "\r\n") == expected);
  CHECK(profile_from("// ours\r\n{\"Libraries\": [\"cuBLAS_Lt\",], /* x */ \"ENGINE\": \"Vendor\",\r\n"
                     "\"images\": {\"JIT\": false},}") == expected);
}

TEST_CASE("search folders start at the profile's own folder") {
  const test::TempDir folder;
  const Profile profile =
      Profile::from_file(folder.write("etc/p.json", R"({"search_folders": ["../lib", " /opt/x "]})"));
  const std::filesystem::path rooted =
      folder.path().root_name() / "/opt/x";  // On Windows, on the same drive.
  CHECK(profile.search_folders == std::vector{folder.path() / "lib", rooted});
}

TEST_CASE("a bad profile is refused with its cause") {
  CHECK_REFUSED(profile_from(R"({"libaries": []})"), invalid_profile, "app.json", "libaries",
                "did you mean 'libraries'");
  CHECK_REFUSED(profile_from(R"({"libraries": ["cudn"]})"), invalid_profile, "libraries[0]",
                "did you mean 'cudnn'");
  CHECK_REFUSED(profile_from(R"({"images": {"jit": "no"}})"), invalid_profile, "images.jit", "true or false");
  CHECK_REFUSED(profile_from("{\n\"engine\":\n}"), invalid_profile, "line 3");
  CHECK_REFUSED(profile_from(R"({"engine": "builtin", "Engine": "vendor"})"), invalid_profile, "duplicate");
  CHECK_REFUSED(profile_from(R"({"engine": "vendor"})"), invalid_profile, "app.json", "allows neither");
  CHECK_REFUSED(profile_from(R"({"symbols": {"cudnn": ["f"]}})"), invalid_profile, "'cudnn'");
  CHECK_REFUSED(profile_from(R"({"format": 2, "novelty": 1})"), invalid_profile, "upgrade");
  CHECK_REFUSED(profile_from(""), invalid_profile, "empty");
  CHECK_REFUSED(profile_from(std::string(2 << 20, ' ')), invalid_profile, "limit of 1 MiB");
  for (const std::string folder : {"~/lib", "$CUDA_HOME/lib64"}) {
    CHECK_REFUSED(profile_from(R"({"search_folders": [")" + folder + "\"]}"), invalid_profile,
                  "search_folders[0]", "not expanded");
  }
  CHECK_REFUSED(Profile::from_file("/nonexistent/p.json"), io, "/nonexistent/p.json", "No such file");
  CHECK_REFUSED(detail::check_policy({.search_folders = {"lib"}}), invalid_profile, "relative");
}

TEST_CASE("options cannot widen a profile") {
  CHECK_REFUSED(detail::check_policy(Profile::strict(), {.force_jit = true}), forbidden, "force_jit",
                "strict");
}

TEST_CASE("options come from the environment only when asked") {
  test::set_variable("BARECUDA_TIER", "SM_80");
  test::set_variable("BARECUDA_CUBLASLT", "/opt/libcublasLt.so.13");
  test::set_variable("BARECUDA_TRACE", "wait, poison");
  const Options options = Options::from_environment();
  CHECK(options.tier_limit == Tier::sm80);
  CHECK(options.library_paths.at(0).library == Library::cublas_lt);
  CHECK(options.tracing.poison_memory);
  CHECK_FALSE(options.tracing.time_work);

  test::set_variable("BARECUDA_FORCE_JIT", "maybe");
  CHECK_REFUSED(Options::from_environment(), invalid_argument, "BARECUDA_FORCE_JIT", "1 or 0");
  for (const char* name : {"BARECUDA_TIER", "BARECUDA_CUBLASLT", "BARECUDA_TRACE", "BARECUDA_FORCE_JIT"})
    test::set_variable(name, std::nullopt);
}
