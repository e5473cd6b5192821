#include "copy/stage_pool.hpp"

namespace barecuda::detail {

Stage StagePool::take_oldest(Busy::iterator stream) {
  Stage stage = std::move(stream->second.front());
  stream->second.pop_front();
  if (stream->second.empty()) busy_.erase(stream);
  return stage;
}

Stage StagePool::take(const Stream& stream) {
  std::unique_lock guard(lock_);
  if (!idle_.empty()) {
    Stage stage = std::move(idle_.back());
    idle_.pop_back();
    return stage;
  }
  const auto own = busy_.find(index_of(stream));
  if (own != busy_.end() && (own->second.size() >= stages_per_stream || own->second.front()->idle(true))) {
    Stage stage = take_oldest(own);
    guard.unlock();
    stage->wait(true);
    return stage;
  }
  // Other streams are asked in turn, and only a few, so that the cost does not grow with their number.
  for (std::size_t asked = 0; asked < std::min<std::size_t>(busy_.size(), 4); ++asked) {
    auto other = busy_.lower_bound(next_asked_);
    if (other == busy_.end()) other = busy_.begin();
    if (other != own && other->second.front()->idle(true)) return take_oldest(other);
    next_asked_ = other->first + 1;
  }
  guard.unlock();
  return std::make_shared<PinnedBlock>(state_of(stream), stage_bytes);
}

void StagePool::give_busy(const Stream& stream, Stage stage) {
  std::list<Stage> added{std::move(stage)};
  const std::scoped_lock guard(lock_);
  std::list<Stage>& own = busy_[index_of(stream)];
  own.splice(own.end(), added);
}

void StagePool::give_idle(Stage stage) {
  const std::scoped_lock guard(lock_);
  if (idle_.size() < stages_per_stream) idle_.push_back(std::move(stage));
}

void StagePool::trim() {
  std::vector<Stage> idle;
  Busy busy;
  const std::scoped_lock guard(lock_);
  idle.swap(idle_);
  busy.swap(busy_);
}

}  // namespace barecuda::detail
