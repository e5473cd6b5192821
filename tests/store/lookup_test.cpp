#include <random>

#include "base/file.hpp"
#include "store/sample.hpp"

using namespace barecuda;
using test::answer;
using test::sample_key;

TEST_CASE("a miss says which field of the key differs") {
  const auto store = TuningStore::in_memory();
  CHECK_EQ(answer(store, sample_key()), "no record for this problem");
  store.save({sample_key(), "tile"});
  CHECK_EQ(answer(store, sample_key()), "tile");

  const auto miss = [&](const auto& change) {
    TuningKey key = sample_key();
    change(key);
    return answer(store, key);
  };
  const std::string start = "the nearest stored record differs in ";
  CHECK_EQ(miss([](auto& key) { key.driver = {590, 1}; }),
           start + "driver release (580.105.08 there, 590.01 here)");
  CHECK_EQ(miss([](auto& key) { key.provider = "simulator"; }),
           start + "provider (nvidia there, simulator here)");
  CHECK_EQ(miss([](auto& key) { key.precision = "bf16"; }), start + "precision (fp16 there, bf16 here)");
  CHECK_EQ(miss([](auto& key) { key.gpu = "B", key.sm_count = 7; }),
           start + "GPU (Example GPU there, B here) and SM count (132 there, 7 here)");
  CHECK_EQ(miss([](auto& key) { key.dependencies["cublasLt"] = "13.2"; }),
           start + "cublasLt (13.1 there, 13.2 here)");
  CHECK_EQ(miss([](auto& key) { key.dependencies = {{"cudnn", "9"}}; }),
           start + "cublasLt (13.1 there, unused here) and cudnn (unused there, 9 here)");
  CHECK_EQ(miss([](auto& key) { key.max_rows = 9; }), start + "greatest row count (8 there, 9 here)");
}

TEST_CASE("releases live side by side, so a rollback finds its old records") {
  const auto store = TuningStore::in_memory();
  TuningKey wsl = sample_key();
  wsl.driver = *DriverRelease::parse("573.24");
  store.save({wsl, "old"});
  store.save({sample_key(), "first"});
  store.save({sample_key(), "new"});
  CHECK_EQ(store.records().size(), 2);
  CHECK_EQ(answer(store, wsl), "old");
  CHECK_EQ(answer(store, sample_key()), "new");
}

TEST_CASE("an unknown release matches no record and is never saved") {
  const auto store = TuningStore::in_memory();
  TuningKey key = sample_key();
  store.save({key, "tile"});
  key.driver = {};
  CHECK_EQ(answer(store, key), "the driver release is unknown, so no record can match");
  CHECK_REFUSED(store.save({key, "tile"}), invalid_argument, "unknown driver release");
}

TEST_CASE("the narrowest range that covers the key wins") {
  std::mt19937 random(7);
  const auto random_key = [&] {
    const auto low = static_cast<std::int64_t>(random() % 60);
    return sample_key(low, low + static_cast<std::int64_t>(random() % 12));
  };
  const auto store = TuningStore::in_memory();
  for (int i = 0; i < 25; ++i) store.save({random_key(), "tile"});
  for (int i = 0; i < 200; ++i) {
    const TuningKey key = random_key();
    std::int64_t narrowest = 100;
    for (const auto& record : store.records()) {
      if (record.key.min_rows > key.min_rows || record.key.max_rows < key.max_rows) continue;
      narrowest = std::min(narrowest, record.key.max_rows - record.key.min_rows);
    }
    const auto found = store.find(key, [](const std::string&) { return true; }).record;
    CHECK_EQ(found ? found->key.max_rows - found->key.min_rows : 100, narrowest);
  }
}

TEST_CASE("a choice that fails its check is passed over") {
  const auto store = TuningStore::in_memory();
  store.save({sample_key(), "retired"});
  CHECK_EQ(answer(store, sample_key()), "the stored choice \"retired\" cannot be used");
  store.save({sample_key(1, 16), "wide"});
  CHECK_EQ(answer(store, sample_key()), "wide");
}

TEST_CASE("a shipped store lies under the user's own") {
  const std::string content = detail::read_file(test::format_1_fixture());
  for (const ShippedTuning& shipped :
       {ShippedTuning{.file = test::format_1_fixture()}, {.content = content}}) {
    const auto store = TuningStore::in_memory(shipped);
    CHECK_EQ(answer(store, sample_key()), "small");
    store.save({sample_key(1, 500), "mine"});
    CHECK_EQ(answer(store, sample_key()), "mine");
    CHECK_EQ(store.prune([](const TuningRecord&) { return true; }), 1);
    CHECK_EQ(answer(store, sample_key()), "small");
  }
  CHECK_REFUSED(TuningStore::in_memory({.content = "{"}), invalid_file, "shipped");
  CHECK_REFUSED(TuningStore::in_memory({.file = "x", .content = "{}"}), invalid_argument, "give one");
}

TEST_CASE("shipped records cross releases only when asked, and only for cubins") {
  TuningKey cubin = TuningStore::open(test::format_1_fixture()).records().back().key;
  TuningKey library = sample_key();
  cubin.driver = library.driver = {600, 1};
  CHECK(answer(TuningStore::in_memory({.file = test::format_1_fixture()}), cubin).ends_with("600.01 here)"));

  const auto store =
      TuningStore::in_memory({.file = test::format_1_fixture(), .cubins_across_releases = true});
  CHECK_EQ(answer(store, cubin), "warp per row");
  CHECK(answer(store, library).ends_with("600.01 here)"));
  cubin.dependencies["encoder"] = "cubin 1234";
  CHECK(answer(store, cubin).ends_with("cubin 1234 here)"));
}

TEST_CASE("a record that could not be read back is refused") {
  const auto store = TuningStore::in_memory();
  CHECK_REFUSED(store.save({sample_key(9, 8), "x"}), invalid_argument, "min_rows above max_rows");
  CHECK_REFUSED(store.save({sample_key(), "\xff"}), invalid_argument, "not UTF-8");
  CHECK_REFUSED(store.save({sample_key(), "x", -1}), invalid_argument, "negative");
  CHECK_REFUSED(store.save(TuningRecord()), invalid_argument, "no operation");
  CHECK_REFUSED(TuningStore::open(""), invalid_argument, "in_memory");
  CHECK_EQ(store.revision(), 0);
}
