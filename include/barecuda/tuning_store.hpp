// The file in which tuned choices are kept between runs.
#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/error.hpp>
#include <barecuda/export.hpp>
#include <barecuda/tuning_key.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

namespace detail {
class StoreState;
}

/// One tuned choice, and the times that justified it.
struct TuningRecord {
  TuningKey key{};        ///< The problem, and the GPU and driver that it was timed on.
  std::string choice{};   ///< A name or a configuration in full, never a place in a list.
  double chosen_us = 0;   ///< The choice's device time in microseconds, or 0 if it was not measured.
  double default_us = 0;  ///< The same for what would have run without it.
  std::chrono::sys_seconds saved{};  ///< `save` puts the present time, unless one is given.
  friend bool operator==(const TuningRecord&, const TuningRecord&) = default;
};

/// What `TuningStore::find` returns.
struct TuningLookup {
  std::optional<TuningRecord> record{};  ///< It has no value if no usable record covers the key.
  std::string reason{};                  ///< Where the record came from, or why there is none.
};

/// A tuning file that comes with a program. It is never written, and the user's own records come first.
struct ShippedTuning {
  std::filesystem::path file{};  ///< Its path. Leave this and `content` empty for no shipped file.
  std::string_view content{};    ///< Its text, in place of `file`. It is not needed once the store is open.
  /// Also matches under other driver releases, for keys that depend on cubins and nothing else.
  bool cubins_across_releases = false;
};

/// Tuned choices, for any number of GPUs and drivers, in a JSON file that processes may share. Lookups see
/// the file as of the opening or the last write. A shared handle that is never null, usable from any thread.
class BARECUDA_API TuningStore {
 public:
  /// barecuda/tuning.json under `$XDG_CACHE_HOME`, or else under `~/.cache`. On Windows it is under
  /// `%LOCALAPPDATA%`.
  static std::filesystem::path default_path();
  /// Writes nothing, and the file need not exist. If it cannot be used the store opens empty: see
  /// `file_error`. Only a bad shipped store throws.
  static TuningStore open(const std::filesystem::path& file = default_path(),
                          const ShippedTuning& shipped = {});
  /// A store with no file of its own, whose records last as long as it does.
  static TuningStore in_memory(const ShippedTuning& shipped = {});

  TuningStore(const TuningStore&) = default;
  TuningStore& operator=(const TuningStore&) = default;
  ~TuningStore() = default;

  /// The narrowest record that covers the key and whose choice is `usable`. The file is outside your
  /// control, so check the choice. A key with an unknown driver release matches nothing.
  [[nodiscard]] TuningLookup find(const TuningKey& key,
                                  detail::FunctionRef<bool(const std::string& choice)> usable) const;

  /// @{
  /// Adds or replaces records, merging with what other processes have saved, and returns once they are on
  /// disk. A damaged file is first renamed to FILE.damaged-N, and the log hook is told. A read-only file
  /// (`io`) or one of a newer format (`unsupported`) is left as it is; the records then serve this store
  /// alone.
  void save(std::span<const TuningRecord> records) const;
  void save(const TuningRecord& record) const { save(std::span(&record, 1)); }
  /// @}
  /// Removes the user's records that are `unwanted`, and returns how many. A damaged file is refused.
  /// `unwanted` runs under the file's lock, and must not write to the store.
  std::size_t prune(  // NOLINT(modernize-use-nodiscard)
      detail::FunctionRef<bool(const TuningRecord&)> unwanted) const;

  /// The user's records, in the order of their keys.
  [[nodiscard]] std::vector<TuningRecord> records() const;
  /// The user's file. It is empty for a store in memory.
  [[nodiscard]] const std::filesystem::path& path() const noexcept;
  /// Why the file could not be read: `invalid_file` (damaged), `unsupported` (a newer format) or `io`.
  [[nodiscard]] std::optional<Error> file_error() const;
  /// Grows with each `save` and `prune`, so that a cache of choices can tell when it is stale.
  [[nodiscard]] std::uint64_t revision() const noexcept;

 private:
  explicit TuningStore(std::shared_ptr<detail::StoreState> state) noexcept : state_(std::move(state)) {}
  std::shared_ptr<detail::StoreState> state_;
};

}  // namespace barecuda
