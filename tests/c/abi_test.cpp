// What a built program relies on. tests/c/exports.txt and the sizes here may gain lines, but never change
// one.
#include <fstream>
#include <regex>
#include <set>
#include <sstream>

#include "base/os/library.hpp"
#include "c/caller.hpp"
#include "support/paths.hpp"

using namespace barecuda;
using namespace barecuda::test;

static_assert(sizeof(barecuda_options) == 40 && sizeof(barecuda_driver_info) == 40);
static_assert(sizeof(barecuda_device_info) == 80 && sizeof(barecuda_tensor_info) == 168);
static_assert(sizeof(barecuda_foreign_memory) == 64 && sizeof(barecuda_geometry) == 96);
static_assert(sizeof(barecuda_parameter) == 16 && sizeof(barecuda_argument) == 24);
static_assert(sizeof(barecuda_matmul_options) == 48 && sizeof(barecuda_conv_options) == 96);
static_assert(sizeof(barecuda_plan_info) == 112 && sizeof(barecuda_linear_options) == 80);
static_assert(sizeof(barecuda_attention_options) == 48 && sizeof(barecuda_norm_options) == 24);
static_assert(sizeof(barecuda_group_norm_options) == 24 && sizeof(barecuda_rope_options) == 24);
static_assert(sizeof(barecuda_lstm_weights) == 40 && sizeof(barecuda_lstm_options) == 48);
static_assert(sizeof(barecuda_pool_options) == 72 && sizeof(barecuda_pad_options) == 48);
static_assert(sizeof(barecuda_seed) == 40 && sizeof(barecuda_advance_options) == 40);
static_assert(sizeof(barecuda_stored_tensor) == 120);

namespace {

std::string source_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(source_dir() / file).rdbuf();
  return text.str();
}

std::set<std::string> names_in(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

}  // namespace

TEST_CASE("the header declares, the library exports and the tests call every listed function" *
          simulator_only()) {
  const auto listed = names_in(source_text("tests/c/exports.txt"), R"((\w+))");
  CHECK_GT(listed.size(), 100);
  CHECK(listed == names_in(source_text("include/barecuda/barecuda.h"), R"([ \n](barecuda_\w+)\()"));
  std::string tests;
  for (const auto& entry : std::filesystem::directory_iterator(source_dir() / "tests/c")) {
    if (entry.is_regular_file() && entry.path().extension() != ".txt") tests += source_text(entry.path());
  }
  const auto called = names_in(tests, R"((barecuda_\w+))");
  void* library = detail::os::open_library(C_LIBRARY);
  for (const std::string& name : listed) {
    CAPTURE(name);
    CHECK(detail::os::find_export(library, name.c_str()) != nullptr);
    CHECK(called.contains(name));
  }
  CHECK(detail::os::find_export(library, "_ZN8barecuda7versionEv") == nullptr);
}

TEST_CASE("the statuses and the element types have the names that C++ gives their values" *
          simulator_only()) {
  const std::string header = source_text("include/barecuda/barecuda.h");
  const auto declares = [&](std::string name, int value) {
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    return std::regex_search(header,
                             std::regex("BARECUDA_" + name + " = " + std::to_string(value) + R"(\b)"));
  };
  for (int status = BARECUDA_OK; status <= BARECUDA_LIBRARY; ++status)
    CHECK(declares(barecuda_status_name(status), status));
  for (const int status : {BARECUDA_OUT_OF_HOST_MEMORY, BARECUDA_INTERNAL})
    CHECK(declares(barecuda_status_name(status), status));
  for (const DType type : {DType::f32, DType::bf16, DType::i8, DType::u64, DType::opaque, DType::f8_e5m2})
    CHECK(declares(std::string(to_string(type)), static_cast<int>(type)));
  CHECK_EQ(std::string(barecuda_status_name(-1)), "unknown");
  CHECK_EQ(barecuda_version(), version());
}

TEST_CASE_FIXTURE(Caller, "a struct of a later release is taken unless it sets what this one lacks") {
  struct {
    barecuda_seed seed = sized<barecuda_seed>();
    std::int64_t later = 0;
  } in;
  in.seed.struct_size = sizeof(in);
  const SharedTensor out = empty(DType::f32, {4});
  expect_status(barecuda_random_uniform(stream, 0, 1, &in.seed, out), BARECUDA_OK);
  in.later = 1;
  expect_status(barecuda_random_uniform(stream, 0, 1, &in.seed, out), BARECUDA_UNSUPPORTED, "sets a field");

  struct {
    barecuda_tensor_info info{};
    std::int64_t later = 7;
  } described;
  described.info.struct_size = sizeof(described);
  expect_status(barecuda_tensor_describe(out, &described.info), BARECUDA_OK);
  CHECK_EQ(described.info.struct_size, sizeof(described));
  CHECK_EQ(described.later, 0);

  auto linear = sized<barecuda_linear_options>();
  linear.reserved = 1;
  expect_status(barecuda_linear(stream, out, out, out, &linear), BARECUDA_INVALID_ARGUMENT, "reserved");
  expect_status(barecuda_unary(stream, 99, out, out), BARECUDA_INVALID_ARGUMENT,
                "barecuda_unary: function is 99");
  std::array<std::uint64_t, 8> no_handle{};
  expect_status(barecuda_release(no_handle.data()), BARECUDA_INVALID_ARGUMENT, "not a handle");
  expect_status(barecuda_release(nullptr), BARECUDA_OK);
}

TEST_CASE("a long message is cut between characters, and a failure gives a null handle" * simulator_only()) {
  std::string name;
  while (name.size() < 20000) name += "é";
  for (const char* start : {"", "x"}) {
    const std::string tier = start + name;
    auto options = sized<barecuda_options>();
    options.tier_limit = tier.c_str();
    auto* diagnosis = reinterpret_cast<barecuda_diagnosis*>(&options);
    expect_status(barecuda_probe(&options, &diagnosis), BARECUDA_INVALID_ARGUMENT, "tier_limit");
    CHECK(diagnosis == nullptr);
    CHECK(std::string_view(barecuda_last_message()).ends_with("é"));
  }
}
