#pragma once

#include <barecuda/tuning_store.hpp>

#include <string>

#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {

inline TuningKey sample_key(std::int64_t min_rows = 8, std::int64_t max_rows = 8) {
  return {.operation = "app/linear",
          .problem = "384x384",
          .precision = "fp16",
          .provider = "nvidia",
          .gpu = "Example GPU",
          .sm_count = 132,
          .driver = {580, 105, 8},
          .dependencies = {{"cublasLt", "13.1"}},
          .min_rows = min_rows,
          .max_rows = max_rows};
}

/// The choice, or else why there is none.
inline std::string answer(const TuningStore& store, const TuningKey& key) {
  const TuningLookup found = store.find(key, [](const std::string& choice) { return choice != "retired"; });
  return found.record ? found.record->choice : found.reason;
}

inline std::filesystem::path format_1_fixture() { return source_dir() / "tests/store/format-1.json"; }

}  // namespace barecuda::test
