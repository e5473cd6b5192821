#pragma once

#include <barecuda/tuning_store.hpp>

#include <set>
#include <string>
#include <vector>

namespace barecuda::detail {

/// By key, field by field, which keeps all the records of one problem together.
struct RecordOrder {
  bool operator()(const TuningRecord& a, const TuningRecord& b) const;
};

using RecordSet = std::set<TuningRecord, RecordOrder>;

/// Adds the record, or replaces the one that has its key.
void put_record(RecordSet& records, TuningRecord record);

/// Throws unless the record would read back from a file unchanged, and could match a key.
void check_record(const TuningRecord& record);

struct RecordMatches {
  std::vector<TuningRecord> covering;  ///< The narrowest range first, then the latest release.
  std::vector<std::string> nearest;    ///< If there are none: how the problem's closest record differs.
};

RecordMatches match_records(const RecordSet& records, const TuningKey& key, bool cubins_across_releases);

}  // namespace barecuda::detail
