#include "cli/tune_store.hpp"

#include <barecuda/gpu.hpp>

#include <array>
#include <cstdio>
#include <map>
#include <memory>

#include "base/fail.hpp"
#include "cli/gpu_flags.hpp"

namespace barecuda::cli {

using detail::cat;
using detail::Json;

std::vector<Parameter> StoreFlags::parameters(std::vector<Parameter> others) {
  others.push_back(
      {"--store", &file, "The tuning file (default: barecuda/tuning.json in your cache folder)"});
  others.push_back({"--json", &json, "Report as JSON"});
  return others;
}

TuningStore StoreFlags::open() const {
  const TuningStore store = TuningStore::open(file.empty() ? TuningStore::default_path() : file);
  if (const auto error = store.file_error()) throw Error(*error);
  return store;
}

Json::Object record_members(const TuningRecord& record) {
  const TuningKey& key = record.key;
  return {{"operation", key.operation},
          {"problem", key.problem},
          {"precision", key.precision},
          {"rows", Json::Array{key.min_rows.value(), key.max_rows.value()}},
          {"provider", key.provider},
          {"gpu", key.gpu},
          {"sm_count", key.sm_count},
          {"driver", to_string(key.driver)},
          {"dependencies", Json::Object(key.dependencies.begin(), key.dependencies.end())},
          {"choice", record.choice},
          {"chosen_us", record.chosen_us},
          {"default_us", record.default_us}};
}

std::string record_line(const TuningRecord& record) {
  std::array<char, 64> times{};
  if (record.chosen_us > 0)
    std::snprintf(times.data(), times.size(), "%.1f -> %.1f us, ", record.default_us, record.chosen_us);
  return cat(record.key, ": ", times.data(), record.choice);
}

namespace {

/// Twelve digits of an image's digest are enough to tell it by.
std::string short_version(const std::string& version) {
  const bool digest =
      version.size() > 64 && version.find_last_not_of("0123456789abcdef") == version.size() - 65;
  return digest ? version.substr(0, version.size() - 52) : version;
}

void print_records(const TuningStore& store, const std::vector<TuningRecord>& records, bool json,
                   std::string_view state) {
  if (json) {
    Json::Array rows;
    for (const TuningRecord& record : records) rows.emplace_back(record_members(record));
    Json::Object report{{"store", store.path().string()}};
    report.emplace_back("records", std::move(rows));
    std::puts(Json(std::move(report)).dump(2).c_str());
    return;
  }
  std::map<std::string, std::string> by_machine;
  for (const TuningRecord& record : records) {
    const TuningKey& key = record.key;
    std::string machine = cat(key.gpu, " (", key.provider, ", ", key.sm_count, " SMs), driver ", key.driver);
    for (const auto& [name, version] : key.dependencies)
      machine += cat(", ", name, ' ', short_version(version));
    by_machine[machine] += cat("  ", record_line(record), '\n');
  }
  for (const auto& [machine, lines] : by_machine) std::printf("%s\n%s", machine.c_str(), lines.c_str());
  std::puts(
      cat(records.size(), records.size() == 1 ? " record " : " records ", state, ' ', store.path()).c_str());
}

struct PruneFlags {
  StoreFlags store;
  GpuFlags gpu;
  std::string release;
  std::int64_t days = INT64_MIN;
  bool dry_run = false;
};

using RecordTest = std::function<bool(const TuningRecord&)>;

/// Other GPUs' records stay: a home folder may be shared by machines whose drivers differ.
RecordTest left_by_other_drivers(const GpuFlags& flags) {
  const TuningKey here = TuningKey::of(Gpu::open(flags.device, flags.profile(), flags.options()), "", "");
  if (!here.driver.known()) {
    detail::fail(ErrorKind::unsupported,
                 "this driver's release is unknown; say what to remove with --release");
  }
  return [here](const TuningRecord& record) {
    return record.key.provider == here.provider && record.key.gpu == here.gpu &&
           record.key.driver != here.driver;
  };
}

Exit prune_records(const PruneFlags& flags) {
  const auto release = DriverRelease::parse(flags.release);
  const bool by_age = flags.days != INT64_MIN;
  if ((!flags.release.empty() && !release) || (by_age && (flags.days < 0 || flags.days > 100'000))) {
    std::fputs("barecuda: --release takes a release such as 580.105.08, and --older-than 0 to 100000 days\n",
               stderr);
    return Exit::bad_usage;
  }
  const TuningStore store = flags.store.open();
  const auto cutoff = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) -
                      std::chrono::days(by_age ? flags.days : 0);
  RecordTest unwanted = [&](const TuningRecord& record) {
    return (!release || record.key.driver == *release) && (!by_age || record.saved <= cutoff);
  };
  if (!release && !by_age) unwanted = left_by_other_drivers(flags.gpu);

  std::vector<TuningRecord> removed = store.records();
  std::erase_if(removed, std::not_fn(unwanted));
  if (!flags.dry_run && !removed.empty()) {
    removed.clear();  // Another process may have written since the store was opened.
    store.prune([&](const TuningRecord& record) {
      if (unwanted(record)) removed.push_back(record);
      return unwanted(record);
    });
  }
  print_records(store, removed, flags.store.json, flags.dry_run ? "would be removed from" : "removed from");
  return Exit::fine;
}

}  // namespace

Command tune_list_command() {
  const auto flags = std::make_shared<StoreFlags>();
  return {
      .name = "list", .help = "Show the stored records", .parameters = flags->parameters({}), .run = [flags] {
        const TuningStore store = flags->open();
        print_records(store, store.records(), flags->json, "in");
        return Exit::fine;
      }};
}

Command tune_prune_command() {
  const auto flags = std::make_shared<PruneFlags>();
  return {
      .name = "prune",
      .help = "Remove this GPU's records for other driver releases, or the records that the options name",
      .parameters = flags->store.parameters(flags->gpu.parameters({
          {"--release", &flags->release, "Remove the records of this driver release instead; needs no GPU"},
          {"--older-than", &flags->days, "Remove records older than this many days instead; needs no GPU"},
          {"--dry-run", &flags->dry_run, "Only show what would be removed"},
      })),
      .run = [flags] { return prune_records(*flags); }};
}

}  // namespace barecuda::cli
