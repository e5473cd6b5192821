#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>
#include <cstdlib>
#include <future>
#include <thread>

#include "base/file.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "store/sample.hpp"
#include "support/alone.hpp"

using namespace barecuda;
using detail::cat;
using detail::read_file;
using test::answer;
using test::sample_key;
namespace fs = std::filesystem;

namespace {

std::string logged;

/// Ends this process 100 bytes into a save, with the lock held.
void die_while_saving(const TuningStore& store) {
#ifdef _WIN32
  // Windows has no limit on the size of files that would stop a real save, so this leaves what one would.
  const detail::os::FileLock lock(fs::path(store.path()) += ".lock");
  detail::replace_file(fs::path(store.path()) += ".tmp1-0", read_file(store.path()).substr(0, 100));
  std::_Exit(128 + 9);
#else
  const rlimit limit{100, 100};
  std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
  ::setrlimit(RLIMIT_FSIZE, &limit);
  store.save({sample_key(999, 999), "unfinished"});
#endif
}

std::size_t file_count(const fs::path& folder) {
  return static_cast<std::size_t>(std::distance(fs::directory_iterator(folder), {}));
}

}  // namespace

// Never regenerate the fixture: it stands for the files that users already have.
TEST_CASE("a format-1 file opens, and is what its records are saved as") {
  const auto fixture = TuningStore::open(test::format_1_fixture());
  REQUIRE_FALSE(fixture.file_error());
  const std::chrono::sys_seconds saved(std::chrono::seconds(1700000001));
  CHECK(fixture.records().at(0) == TuningRecord{sample_key(1, 64), "small", 2.5, 4, saved});
  CHECK_EQ(answer(fixture, sample_key(201, 201)), "large");

  const test::TempDir folder;
  const auto file = folder.path() / "new/folders/tuning.json";
  const auto store = TuningStore::open(file);
  CHECK_EQ(file_count(folder.path()), 0);
  store.save(fixture.records());
  CHECK_EQ(read_file(file), read_file(test::format_1_fixture()));
}

TEST_CASE("any text and any time survive the file") {
  const test::TempDir folder;
  const auto store = TuningStore::open(folder.write("empty.json", ""));
  store.save({sample_key(0, INT64_MAX), std::string("a\"\\\n\0 // # é 漢", 17), 0.1 + 0.2, 1e300});
  CHECK(TuningStore::open(store.path()).records() == store.records());
  CHECK(store.records()[0].saved != std::chrono::sys_seconds());
}

TEST_CASE("the default path follows XDG_CACHE_HOME, then HOME, or on Windows LOCALAPPDATA") {
  if (test::ran_alone()) return;
  test::set_variable("HOME", "/home/u");
  test::set_variable("XDG_CACHE_HOME", "/cache");
  test::set_variable("LOCALAPPDATA", R"(C:\Users\Zoë 李\AppData\Local)");
  if (test::is_windows) {
    CHECK_EQ(TuningStore::default_path(), fs::path(u8"C:/Users/Zoë 李/AppData/Local/barecuda/tuning.json"));
    test::set_variable("LOCALAPPDATA", "relative");
  } else {
    CHECK_EQ(TuningStore::default_path(), "/cache/barecuda/tuning.json");
    test::set_variable("XDG_CACHE_HOME", "relative");
    CHECK_EQ(TuningStore::default_path(), "/home/u/.cache/barecuda/tuning.json");
    test::set_variable("HOME", std::nullopt);
  }
  CHECK_REFUSED(TuningStore::default_path(), io, "set one");
}

TEST_CASE("eight processes save at once, one is killed mid-write, and no finished record is lost") {
  constexpr int each = 6;
  if (const auto given = detail::os::variable("STORE_WRITER")) {
    const int writer = std::stoi(*given);
    const fs::path file = detail::path_from_text(detail::os::variable("STORE_FILE").value());
    for (int row = writer * each; row < (writer + 1) * each; ++row) {
      const auto store = TuningStore::open(file);  // It reads while others replace the file.
      CHECK_FALSE(store.file_error());
      store.save({sample_key(row, row), cat(row)});
    }
    if (writer == 3) die_while_saving(TuningStore::open(file));
    return;
  }

  const test::TempDir folder;
  const auto file = folder.path() / "tuning.json";
  std::array<std::future<test::Outcome>, 8> writers;
  for (std::size_t writer = 0; writer < writers.size(); ++writer) {
    writers[writer] =
        std::async(std::launch::async, test::run_case,
                   std::vector{cat("STORE_WRITER=", writer), cat("STORE_FILE=", file)}, "eight processes*");
  }
  for (std::size_t writer = 0; writer < writers.size(); ++writer) {
    const test::Outcome outcome = writers[writer].get();
    CHECK_MESSAGE(outcome.status == (writer == 3 ? 128 + 9 : 0), outcome.output);
  }

  const auto store = TuningStore::open(file);
  CHECK_EQ(store.records().size(), 8 * each);
  for (int row = 0; row < 8 * each; ++row) CHECK_EQ(answer(store, sample_key(row, row)), cat(row));
  store.save({sample_key(), "next"});
  CHECK_EQ(file_count(folder.path()), 2);  // The store and its lock; the half-written copy is gone.
}

TEST_CASE("threads save through one store, and pruning by another is not undone") {
  const test::TempDir folder;
  const auto store = TuningStore::open(folder.path() / "tuning.json");
  {
    std::vector<std::jthread> threads(4);
    for (int row = 0; auto& thread : threads) {
      thread = std::jthread([&store, key = sample_key(row, row)] { store.save({key, answer(store, key)}); });
      ++row;
    }
  }
  CHECK_EQ(TuningStore::open(store.path()).prune([](const auto& record) { return record.key.min_rows > 0; }),
           3);
  store.save({sample_key(), "tile"});
  CHECK_EQ(store.records().size(), 2);
}

TEST_CASE("a damaged file is a reported miss, and a save keeps it aside") {
  const test::TempDir folder;
  const std::string half = read_file(test::format_1_fixture()).substr(0, 400);
  const auto store = TuningStore::open(folder.write("tuning.json", half));
  CHECK_REFUSED(throw *store.file_error(), invalid_file, "damaged", "tuning.json", "line 13");
  CHECK(answer(store, sample_key()).starts_with("the tuning file is damaged"));
  CHECK_REFUSED(store.prune([](const auto&) { return true; }), invalid_file, "damaged");

  const LogHook hook = set_log_hook([](std::string_view message) noexcept { logged = message; });
  store.save({sample_key(), "tile"});
  folder.write("tuning.json", "[]");
  store.save({sample_key(9, 9), "tile"});
  set_log_hook(hook);
  CHECK(logged.find("tuning.json.damaged-2") != std::string::npos);
  CHECK_EQ(read_file(folder.path() / "tuning.json.damaged-1"), half);
  CHECK_FALSE(store.file_error());
  CHECK_EQ(TuningStore::open(store.path()).records().size(), 2);
}

TEST_CASE("a file of a newer format is never rewritten") {
  const test::TempDir folder;
  const std::string newer = R"({"format": 2, "shards": []})";
  const auto store = TuningStore::open(folder.write("tuning.json", newer));
  CHECK_REFUSED(throw *store.file_error(), unsupported, "format 2", "upgrade");
  CHECK_REFUSED(store.save({sample_key(), "tile"}), unsupported, "format 2");
  CHECK_REFUSED(store.prune([](const auto&) { return true; }), unsupported, "format 2");
  CHECK_EQ(read_file(store.path()), newer);
  CHECK_EQ(answer(store, sample_key()), "tile");
}

TEST_CASE("a read-only place is never written, and the records wait for the next save") {
  const test::TempDir folder;
  const std::string content = read_file(test::format_1_fixture());
  const auto store = TuningStore::open(folder.write("tuning.json", content));
  for (const fs::path& locked : {store.path(), folder.path()}) {
    if (test::is_windows && locked == folder.path()) continue;  // There it would not protect the folder.
    fs::permissions(locked, fs::perms::owner_read | fs::perms::owner_exec);
    CHECK_REFUSED(store.save({sample_key(), "waiting"}), io, "tuning.json", "read-only");
    fs::permissions(locked, fs::perms::owner_all);
  }
  CHECK_EQ(read_file(store.path()), content);
  CHECK_EQ(file_count(folder.path()), 1);
  store.save({sample_key(9, 9), "tile"});
  CHECK_EQ(answer(TuningStore::open(store.path()), sample_key()), "waiting");
  if (!test::is_windows) CHECK(fs::status(store.path()).permissions() == fs::perms::owner_all);
  CHECK_REFUSED(TuningStore::open(folder.path()).save({sample_key(), "tile"}), io, "not a regular file");
}

TEST_CASE("saving through a link keeps the link") {
  const test::TempDir folder;
  if (test::is_windows) return test::skip("only an administrator may make a link on Windows");
  fs::create_symlink("real.json", folder.path() / "link.json");
  TuningStore::open(folder.path() / "link.json").save({sample_key(), "tile"});
  CHECK(fs::is_symlink(folder.path() / "link.json"));
  CHECK_EQ(answer(TuningStore::open(folder.path() / "real.json"), sample_key()), "tile");
}

TEST_CASE("a store's memory is linear in its records") {
  const test::TempDir folder;
  const auto bytes_for = [&](int count) {
    std::string text =
        R"({"format":1,"groups":[{"provider":"","gpu":"","sm_count":1,"driver":"580.1","records":[)";
    for (int row = 0; row < count; ++row) {
      text += cat(row == 0 ? "" : ",", R"({"operation":"o","problem":"p","choice":"c","rows":[)", row, ',',
                  row, "]}");
    }
    const auto file = folder.write("tuning.json", text + "]}]}");
    const std::size_t before = test::heap_bytes();
    const auto store = TuningStore::open(file);
    const std::size_t held = test::heap_bytes() - before;
    CHECK_EQ(store.records().size(), count);
    return held;
  };
  CHECK_LE(bytes_for(10'000), 12 * bytes_for(1000));
}
