#include "store/format.hpp"

#include <limits>
#include <map>
#include <tuple>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/json_reader.hpp"

namespace barecuda::detail {
namespace {

// Any new key needs a new format: an older release would drop it when it rewrites the file.
constexpr std::int64_t store_format = 1;

TuningKey read_machine(const JsonReader& group) {
  group.allow_keys({"provider", "gpu", "sm_count", "driver", "dependencies", "records"});
  const auto release = DriverRelease::parse(group["driver"].string());
  if (!release || !release->known()) group["driver"].fail("expected a release such as \"580.105.08\"");
  TuningKey key{.provider = group["provider"].string(),
                .gpu = group["gpu"].string(),
                .sm_count = static_cast<int>(group["sm_count"].integer(0, std::numeric_limits<int>::max())),
                .driver = *release};
  if (const auto dependencies = group.find("dependencies")) {
    for (const auto& [name, version] : dependencies->members()) key.dependencies[name] = version.string();
  }
  return key;
}

TuningRecord read_record(const JsonReader& entry, const TuningKey& machine) {
  entry.allow_keys(
      {"operation", "problem", "precision", "rows", "choice", "chosen_us", "default_us", "saved"});
  TuningRecord record{.key = machine, .choice = entry["choice"].string()};
  record.key.operation = entry["operation"].string();
  record.key.problem = entry["problem"].string();
  if (const auto precision = entry.find("precision")) record.key.precision = precision->string();
  if (const auto rows = entry.find("rows")) {
    const auto bounds = rows->items();
    if (bounds.size() != 2) rows->fail("expected the least and the greatest row count");
    record.key.min_rows = bounds[0].integer();
    record.key.max_rows = bounds[1].integer(record.key.min_rows);
  }
  if (const auto time = entry.find("chosen_us")) record.chosen_us = time->number();
  if (const auto time = entry.find("default_us")) record.default_us = time->number();
  if (const auto time = entry.find("saved")) {
    record.saved += std::chrono::seconds(time->integer(std::numeric_limits<std::int64_t>::min()));
  }
  return record;
}

Json record_json(const TuningRecord& record) {
  const TuningKey& key = record.key;
  return Json::Object{
      {"operation", key.operation},      {"problem", key.problem},
      {"precision", key.precision},      {"rows", Json::Array{key.min_rows.value(), key.max_rows.value()}},
      {"choice", record.choice},         {"chosen_us", record.chosen_us},
      {"default_us", record.default_us}, {"saved", record.saved.time_since_epoch().count()}};
}

struct MachineOrder {
  bool operator()(const TuningKey* a, const TuningKey* b) const {
    return std::tie(a->provider, a->gpu, a->sm_count, a->driver, a->dependencies) <
           std::tie(b->provider, b->gpu, b->sm_count, b->driver, b->dependencies);
  }
};

}  // namespace

RecordSet parse_records(std::string_view content, const std::string& source) {
  if (content.empty()) return {};  // As `mktemp` and `touch` leave it.
  const Json json = Json::parse(decode_text(content), source, ErrorKind::invalid_file);
  const JsonReader root(json, source, ErrorKind::invalid_file);
  if (const std::int64_t format = root["format"].integer(1); format > store_format) {
    fail(ErrorKind::unsupported, source, " is a tuning file of format ", format,
         " and this barecuda reads up to ", store_format, "; upgrade barecuda, or use another file");
  }
  root.allow_keys({"format", "groups"});
  RecordSet records;
  for (const JsonReader& group : root["groups"].items()) {
    const TuningKey machine = read_machine(group);
    for (const JsonReader& entry : group["records"].items()) put_record(records, read_record(entry, machine));
  }
  return records;
}

std::string format_records(const RecordSet& records) {
  std::map<const TuningKey*, Json::Array, MachineOrder> by_machine;
  for (const TuningRecord& record : records) by_machine[&record.key].push_back(record_json(record));

  Json::Array groups;
  for (auto& [key, entries] : by_machine) {
    Json::Object group{{"provider", key->provider},
                       {"gpu", key->gpu},
                       {"sm_count", key->sm_count},
                       {"driver", to_string(key->driver)},
                       {"dependencies", Json::Object(key->dependencies.begin(), key->dependencies.end())}};
    group.emplace_back("records", std::move(entries));
    groups.emplace_back(std::move(group));
  }
  Json::Object root{{"format", store_format}};
  root.emplace_back("groups", std::move(groups));
  return Json(std::move(root)).dump(4) + '\n';
}

}  // namespace barecuda::detail
