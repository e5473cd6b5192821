#include "store/records.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/fail.hpp"

namespace barecuda::detail {
namespace {

auto ordered_fields(const TuningKey& key) {
  return std::tuple_cat(std::tie(key.operation, key.problem, key.precision, key.provider, key.gpu,
                                 key.sm_count, key.driver, key.dependencies),
                        std::tuple(key.min_rows.value(), key.max_rows.value()));
}

void require_utf8(std::string_view text) {
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(utf8_length(rest))) {
    if (utf8_length(rest) == 0) {
      fail(ErrorKind::invalid_argument, "a tuning record holds ", in_quotes(text),
           ", which is not UTF-8; write binary data as hex");
    }
  }
}

bool depends_only_on_cubins(const TuningKey& key) {
  const auto is_cubin = [](const auto& dependency) { return dependency.second.starts_with("cubin "); };
  return !key.dependencies.empty() && std::ranges::all_of(key.dependencies, is_cubin);
}

/// Calls `differs(field, stored, wanted)` for each field of one problem's keys that rules the record out.
template <class F>
void for_each_difference(const TuningKey& stored, const TuningKey& wanted, bool any_release,
                         const F& differs) {
  const auto compare = [&](std::string_view field, const auto& have, const auto& want) {
    if (have != want) differs(field, have, want);
  };
  compare("precision", stored.precision, wanted.precision);
  compare("provider", stored.provider, wanted.provider);
  compare("GPU", stored.gpu, wanted.gpu);
  compare("SM count", stored.sm_count, wanted.sm_count);
  if (!any_release) compare("driver release", stored.driver, wanted.driver);
  for (const auto& [name, version] : stored.dependencies) {
    const auto other = wanted.dependencies.find(name);
    compare(name, version, other == wanted.dependencies.end() ? "unused" : std::string_view(other->second));
  }
  for (const auto& [name, version] : wanted.dependencies) {
    if (!stored.dependencies.contains(name)) differs(name, "unused", version);
  }
  if (wanted.min_rows < stored.min_rows) {
    differs("least row count", stored.min_rows, wanted.min_rows);
  } else if (wanted.max_rows > stored.max_rows) {
    differs("greatest row count", stored.max_rows, wanted.max_rows);
  }
}

}  // namespace

bool RecordOrder::operator()(const TuningRecord& a, const TuningRecord& b) const {
  return ordered_fields(a.key) < ordered_fields(b.key);
}

void put_record(RecordSet& records, TuningRecord record) {
  auto place = records.lower_bound(record);
  if (place != records.end() && place->key == record.key) place = records.erase(place);
  records.insert(place, std::move(record));
}

void check_record(const TuningRecord& record) {
  const TuningKey& key = record.key;
  const auto require = [&](bool condition, std::string_view problem) {
    if (!condition) fail(ErrorKind::invalid_argument, "the tuning record for '", key, "' ", problem);
  };
  require(!key.operation.empty(), "has no operation; name one");
  require(key.min_rows <= key.max_rows, "has min_rows above max_rows; swap them");
  require(key.sm_count >= 0, "has a negative SM count; make its key with TuningKey::of");
  for (const double time : {record.chosen_us, record.default_us}) {
    require(std::isfinite(time) && time >= 0, "has a time that is negative or not finite; leave it 0");
  }
  for (const std::string* text :
       {&key.operation, &key.problem, &key.precision, &key.provider, &key.gpu, &record.choice}) {
    require_utf8(*text);
  }
  for (const auto& [name, version] : key.dependencies) require_utf8(cat(name, ' ', version));
  require(key.driver.known() && DriverRelease::parse(to_string(key.driver)) == key.driver,
          "has an unknown driver release, so it could never match; `barecuda doctor` shows the release");
}

RecordMatches match_records(const RecordSet& records, const TuningKey& key, bool cubins_across_releases) {
  const bool any_release = cubins_across_releases && depends_only_on_cubins(key);
  RecordMatches matches;
  const TuningKey* nearest = nullptr;
  std::pair<bool, int> least_distance;
  for (auto at = records.lower_bound({.key = {.operation = key.operation, .problem = key.problem}});
       at != records.end() && at->key.operation == key.operation && at->key.problem == key.problem; ++at) {
    int count = 0;
    for_each_difference(at->key, key, any_release, [&](const auto&...) { ++count; });
    if (count == 0) matches.covering.push_back(*at);
    // The record that a driver upgrade left behind says more than one for other rows or another precision.
    const bool other_work = at->key.precision != key.precision || key.min_rows < at->key.min_rows ||
                            key.max_rows > at->key.max_rows;
    if (const std::pair distance(other_work, count); nearest == nullptr || distance <= least_distance) {
      nearest = &at->key;
      least_distance = distance;
    }
  }
  std::ranges::sort(matches.covering, [&](const TuningRecord& a, const TuningRecord& b) {
    return std::tuple(a.key.max_rows - a.key.min_rows, a.key.driver != key.driver, b.key.driver,
                      a.key.min_rows.value()) < std::tuple(b.key.max_rows - b.key.min_rows,
                                                           b.key.driver != key.driver, a.key.driver,
                                                           b.key.min_rows.value());
  });
  if (matches.covering.empty() && nearest != nullptr) {
    for_each_difference(*nearest, key, any_release,
                        [&](std::string_view field, const auto& have, const auto& want) {
                          matches.nearest.push_back(cat(field, " (", have, " there, ", want, " here)"));
                        });
  }
  return matches;
}

}  // namespace barecuda::detail
