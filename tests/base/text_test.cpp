#include "base/text.hpp"

#include <random>

#include "base/file.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

using namespace barecuda;
using detail::Json;

namespace {

Json random_json(std::mt19937& random, int depth) {
  constexpr std::array texts{
      "",  "a\"b\\c", "// not a comment", "/* nor this */ #", "\n\t\x01", "caf\xc3\xa9 \xf0\x9f\x90\x88",
      ",]"};
  switch (random() % (depth == 0 ? 5 : 7)) {
    case 0: return {};
    case 1: return random() % 2 == 0;
    case 2: return static_cast<std::int64_t>(random()) - (1LL << 31);
    case 3: return static_cast<double>(random()) / 64;
    case 4: return texts[random() % texts.size()];
    default: break;
  }
  Json::Array array;
  Json::Object object;
  for (std::size_t i = random() % 4; i > 0; --i) {
    array.push_back(random_json(random, depth - 1));
    object.emplace_back(texts[i], array.back());
  }
  return random() % 2 == 0 ? Json(array) : Json(object);
}

Json parsed(std::string_view text) { return Json::parse(text, "x.json", ErrorKind::invalid_file); }

}  // namespace

TEST_CASE("random JSON reads back as it was written") {
  std::mt19937 random(9);
  for (int i = 0; i < 300; ++i) {
    const Json value = random_json(random, 4);
    CHECK(parsed(value.dump(i % 4)) == value);
  }
}

TEST_CASE("broken JSON is refused with its place or its limit") {
  CHECK_REFUSED(parsed("/* a\nb */ [1,\n,]"), invalid_file, "x.json", "line 3");
  CHECK_REFUSED(parsed("[,]"), invalid_file, "line 1");
  CHECK_REFUSED(parsed(R"({"a": 1, "a": 2})"), invalid_file, "duplicate key \"a\"");
  CHECK_REFUSED(parsed(std::string(100000, '[')), invalid_file, "64 levels");
  CHECK_REFUSED(parsed("\"open\\"), invalid_file, "not valid JSON");
}

TEST_CASE("text is decoded from what editors save") {
  CHECK_EQ(detail::decode_text("caf\xe9"), "caf\xc3\xa9");
  CHECK_EQ(detail::decode_text(std::string("\xfe\xff\x00\xe9\xd8\x3d\xdc\x08", 8)),
           "\xc3\xa9\xf0\x9f\x90\x88");
  CHECK_EQ(detail::in_quotes("a\xff"), "\"a\xef\xbf\xbd\"");
}

TEST_CASE("SHA-256 agrees with sha256sum at every kind of length") {
  const test::TempDir folder;
  CHECK_EQ(detail::sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  if (test::is_windows) return;  // It has no sha256sum.
  std::mt19937 random(1);
  for (const std::size_t length : {0U, 3U, 55U, 56U, 63U, 64U, 65U, 119U, 120U, 100000U}) {
    std::string bytes(length, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    CHECK_EQ(detail::sha256(bytes),
             test::run({"sha256sum", folder.write("bytes", bytes)}).output.substr(0, 64));
  }
}

TEST_CASE("a file is replaced whole, and a failure leaves nothing behind") {
  const test::TempDir folder;
  const auto file = folder.write("file", "old");
  detail::replace_file(file, "newer");
  CHECK_EQ(detail::read_file(file), "newer");
  CHECK_REFUSED(detail::read_file(file, 4), invalid_file, "limit of 4 B");
  CHECK_REFUSED(detail::read_file(folder.path()), io, "Is a directory");
  CHECK_REFUSED(detail::replace_file(folder.write("taken/inside", "").parent_path(), "x"), io, "taken");
  CHECK_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}
