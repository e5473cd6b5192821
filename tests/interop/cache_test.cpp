#include <future>

#include "base/file.hpp"
#include "interop/code_cache.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {
namespace {

using detail::CodeKey;

const std::string image_bytes("an\0image", 8);
int cache_complaints = 0;

Compiled through_cache(const std::filesystem::path& folder, std::string_view key = "key") {
  return detail::cached_code(folder, CodeKey().add(key), "name",
                             [] { return Compiled{{"name", image_bytes}, "log"}; });
}

TEST_CASE("the cache gives back the bytes and the log of the same key") {
  const TempDir folder;
  CHECK_FALSE(through_cache(folder.path() / "new").from_cache);
  const Compiled again = through_cache(folder.path() / "new");
  CHECK(again.from_cache);
  CHECK_EQ(again.code.bytes, image_bytes);
  CHECK_EQ(again.log, "log");
  CHECK_FALSE(through_cache(folder.path() / "new", "other").from_cache);
  CHECK_FALSE(through_cache({}).from_cache);
}

TEST_CASE("a damaged entry or an unusable folder is logged, and costs only a compilation") {
  const TempDir folder;
  const LogHook old = set_log_hook([](std::string_view) noexcept { ++cache_complaints; });
  through_cache(folder.path());
  const auto file = std::filesystem::directory_iterator(folder.path())->path();
  const std::string whole = detail::read_file(file);
  for (const std::string& damaged :
       {std::string(), whole.substr(0, 30), whole.substr(0, whole.size() - 1), whole + '!'}) {
    folder.write(file, damaged);
    CHECK_FALSE(through_cache(folder.path()).from_cache);
    CHECK(through_cache(folder.path()).from_cache);
  }
  CHECK_EQ(through_cache(file / "below a file").code.bytes, image_bytes);
  CHECK_EQ(cache_complaints, 5);
  set_log_hook(old);
}

TEST_CASE("writers of one entry never show a reader part of it") {
  const TempDir folder;
  std::vector<std::future<int>> writers(4);
  for (auto& writer : writers) {
    writer = std::async(std::launch::async, [&] {
      int wrong = 0;
      for (int i = 0; i < 10; ++i)
        wrong += through_cache(folder.path(), std::to_string(i)).code.bytes != image_bytes ? 1 : 0;
      return wrong;
    });
  }
  for (auto& writer : writers) CHECK_EQ(writer.get(), 0);
  CHECK_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 10);
}

TEST_CASE("a key tells its parts, its compiler and the state of its folders apart") {
  CHECK_NE(CodeKey().add("ab").add("c").digest(), CodeKey().add("a").add("bc").digest());
  const TempDir folder;
  const auto file = folder.write("deep/a.h", "1");
  CHECK_NE(CodeKey().add_compiler({file, {12, 4}}).digest(),
           CodeKey().add_compiler({file, {12, 5}}).digest());
  const std::string before = CodeKey().add_folder(folder.path()).digest();
  CHECK_EQ(CodeKey().add_folder(folder.path()).digest(), before);
  folder.write(file, "22");
  CHECK_NE(CodeKey().add_folder(folder.path()).digest(), before);
  CHECK_REFUSED(CodeKey().add_folder(folder.path() / "absent"), io, "include folder", "absent");
}

}  // namespace
}  // namespace barecuda::test
