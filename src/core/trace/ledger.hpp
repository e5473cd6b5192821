#pragma once

#include <array>
#include <set>
#include <string>

#include "core/device/gpu_state.hpp"

namespace barecuda::detail {

/// What a `Gpu` has loaded and planned, kept for its `Receipt`.
class Ledger : public Slot {
 public:
  enum class List { libraries, artifacts, plans };
  struct Entry {
    std::string subject;
    std::string choice;    ///< A version, an identity or a configuration.
    std::string source{};  ///< A path or an area's name, which the fingerprint leaves out.
    friend auto operator<=>(const Entry&, const Entry&) = default;
  };
  struct Contents {
    std::array<std::set<Entry>, 3> lists;
    bool complete = true;
  };

  static void note(GpuState& gpu, List list, Entry entry) {
    auto& ledger = gpu.slot<Ledger>();
    const std::scoped_lock guard(ledger.lock_);
    auto& entries = ledger.contents_.lists[static_cast<std::size_t>(list)];
    if (entries.size() < longest_list) {
      entries.insert(std::move(entry));
    } else if (!entries.contains(entry)) {
      ledger.contents_.complete = false;
    }
  }

  static Contents read(GpuState& gpu) {
    auto& ledger = gpu.slot<Ledger>();
    const std::scoped_lock guard(ledger.lock_);
    return ledger.contents_;
  }

 private:
  /// A server may plan for ever more shapes.
  static constexpr std::size_t longest_list = 4096;
  CacheLock lock_;
  Contents contents_;
};

}  // namespace barecuda::detail
