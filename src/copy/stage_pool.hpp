#pragma once

#include <list>
#include <map>
#include <vector>

#include "core/core.hpp"

namespace barecuda::detail {

using Stage = std::shared_ptr<PinnedBlock>;

/// The pinned stages that no thread is filling or emptying. A transfer waits only for stages that its own
/// stream has yet to copy, so a stream that is far behind holds up no other.
class StagePool : public Slot {
 public:
  static constexpr std::size_t stage_bytes = std::size_t{2} << 20U;
  static constexpr std::size_t stages_per_stream = 24;

  /// An idle stage.
  Stage take(const Stream& stream);
  /// For a stage that the stream has yet to copy from.
  void give_busy(const Stream& stream, Stage stage);
  /// It is the next to be taken, while it is still in the CPU's caches.
  void give_idle(Stage stage);
  void trim() override;

 private:
  using Busy = std::map<std::uint32_t, std::list<Stage>>;

  Stage take_oldest(Busy::iterator stream);

  CacheLock lock_;
  std::vector<Stage> idle_;
  Busy busy_;  ///< By stream, oldest first. None is empty.
  std::uint32_t next_asked_ = 0;
};

}  // namespace barecuda::detail
