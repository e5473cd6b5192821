#include <barecuda/tuning_store.hpp>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/os/environment.hpp"
#include "base/os/system.hpp"
#include "store/format.hpp"
#include "store/locked_file.hpp"

namespace barecuda {
namespace detail {
namespace {

RecordSet read_shipped(const ShippedTuning& shipped) {
  if (shipped.file.empty()) return parse_records(shipped.content, "the shipped tuning store");
  if (!shipped.content.empty()) {
    fail(ErrorKind::invalid_argument, "a shipped tuning store has both a file and content; give one");
  }
  return parse_records(read_file(shipped.file), path_text(shipped.file));
}

RecordSet read_own(const std::filesystem::path& file) {
  try {
    return parse_records(read_if_present(file), path_text(file));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_file) throw;
    fail(ErrorKind::invalid_file, "the tuning file is damaged: ", error.what(), "; mend it or move it away");
  }
}

}  // namespace

class StoreState {
 public:
  StoreState(std::filesystem::path file, const ShippedTuning& from)
      : path(std::move(file)),
        shipped(read_shipped(from)),
        cubins_across_releases(from.cubins_across_releases) {}

  /// Takes what is now on disk as the whole truth.
  void publish(RecordSet written) {
    unsaved.clear();
    const std::scoped_lock lock(mutex);
    own.swap(written);
    file_error.reset();
    ++revision;
  }

  const std::filesystem::path path;
  const RecordSet shipped;
  const bool cubins_across_releases;

  std::mutex writing;  // Held across file work, which lookups must not wait for.
  RecordSet unsaved;

  std::mutex mutex;  // Changing what follows takes both locks; reading it takes either.
  RecordSet own;
  std::optional<Error> file_error;
  std::atomic<std::uint64_t> revision{0};
};

}  // namespace detail

using detail::cat;
using detail::fail;
using detail::RecordSet;

std::filesystem::path TuningStore::default_path() {
  const auto folder_in = [](const char* variable) {
    return detail::path_from_text(detail::os::variable(variable).value_or(""));
  };
  std::filesystem::path cache = folder_in(detail::os::is_windows ? "LOCALAPPDATA" : "XDG_CACHE_HOME");
  if (!cache.is_absolute() && !detail::os::is_windows) cache = folder_in("HOME") / ".cache";
  if (!cache.is_absolute()) {
    fail(ErrorKind::io, detail::os::is_windows ? "LOCALAPPDATA is not" : "neither XDG_CACHE_HOME nor HOME is",
         " an absolute path; set one, or name a tuning file");
  }
  return cache / "barecuda" / "tuning.json";
}

TuningStore TuningStore::open(const std::filesystem::path& file, const ShippedTuning& shipped) {
  if (file.empty())
    fail(ErrorKind::invalid_argument, "the tuning file's path is empty; use in_memory() for none");
  auto state = std::make_shared<detail::StoreState>(std::filesystem::absolute(file), shipped);
  try {
    state->own = detail::read_own(state->path);
  } catch (const Error& error) {
    state->file_error = error;
  }
  return TuningStore(std::move(state));
}

TuningStore TuningStore::in_memory(const ShippedTuning& shipped) {
  return TuningStore(std::make_shared<detail::StoreState>("", shipped));
}

TuningLookup TuningStore::find(const TuningKey& key,
                               detail::FunctionRef<bool(const std::string&)> usable) const {
  if (!key.driver.known()) return {.reason = "the driver release is unknown, so no record can match"};
  std::unique_lock lock(state_->mutex);
  const auto own = detail::match_records(state_->own, key, false);
  lock.unlock();
  const auto shipped = detail::match_records(state_->shipped, key, state_->cubins_across_releases);

  std::vector<std::string> reasons;
  if (const auto error = file_error()) reasons.emplace_back(error->what());
  for (const auto& [matches, kind] : {std::pair(&own, "stored"), std::pair(&shipped, "shipped")}) {
    for (const TuningRecord& record : matches->covering) {
      if (usable(record.choice)) return {record, cat("a ", kind, " record for driver ", record.key.driver)};
      reasons.push_back(cat("the ", kind, " choice ", detail::in_quotes(record.choice), " cannot be used"));
    }
    if (matches->nearest.empty()) continue;
    reasons.push_back(
        cat("the nearest ", kind, " record differs in ", detail::join(matches->nearest, " and ")));
  }
  return {.reason = reasons.empty() ? "no record for this problem" : detail::join(reasons, "; ")};
}

void TuningStore::save(std::span<const TuningRecord> records) const {
  for (const TuningRecord& record : records) detail::check_record(record);
  if (records.empty()) return;
  detail::StoreState& state = *state_;
  const std::scoped_lock writing(state.writing);
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  for (TuningRecord record : records) {
    if (record.saved == std::chrono::sys_seconds()) record.saved = now;
    if (!state.path.empty()) detail::put_record(state.unsaved, record);
    const std::scoped_lock lock(state.mutex);
    detail::put_record(state.own, std::move(record));
    ++state.revision;
  }
  if (state.path.empty()) return;

  const detail::LockedFile file(state.path);
  RecordSet merged;
  try {
    merged = detail::read_own(state.path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_file) throw;
    detail::log(cat("kept a damaged tuning file as ", file.set_aside(), " (", error.what(), ')'));
    merged = state.own;
  }
  for (const TuningRecord& record : state.unsaved) detail::put_record(merged, record);
  file.replace(detail::format_records(merged));
  state.publish(std::move(merged));
}

std::size_t TuningStore::prune(detail::FunctionRef<bool(const TuningRecord&)> unwanted) const {
  detail::StoreState& state = *state_;
  const std::scoped_lock writing(state.writing);
  std::optional<detail::LockedFile> file;
  if (!state.path.empty()) file.emplace(state.path);
  RecordSet kept = file ? detail::read_own(state.path) : state.own;
  for (const TuningRecord& record : state.unsaved) detail::put_record(kept, record);
  const std::size_t removed = std::erase_if(kept, unwanted);
  if (file && (removed != 0 || !state.unsaved.empty())) file->replace(detail::format_records(kept));
  state.publish(std::move(kept));
  return removed;
}

std::vector<TuningRecord> TuningStore::records() const {
  const std::scoped_lock lock(state_->mutex);
  return {state_->own.begin(), state_->own.end()};
}

const std::filesystem::path& TuningStore::path() const noexcept { return state_->path; }

std::optional<Error> TuningStore::file_error() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->file_error;
}

std::uint64_t TuningStore::revision() const noexcept { return state_->revision; }

}  // namespace barecuda
