#include "core/ordering.hpp"

#include <algorithm>
#include <bit>

namespace barecuda::detail {
namespace {
constexpr std::size_t shared_bit = 63;
}

Ordering::~Ordering() {
  for (const auto& lane : lanes_) {
    for (const Lane::Fence& fence : lane->fences) OwnedEvent(context_, fence.event);
  }
}

Lane& Ordering::open(raw::Stream stream, bool foreign) {
  // Histories may still point to a closed lane, which is harmless once its work has finished.
  auto spare =
      std::ranges::find_if(lanes_, [&](auto& lane) { return !lane->open && finished(*lane, lane->last); });
  if (spare == lanes_.end()) {
    const std::size_t index = lanes_.size();
    for (const auto& lane : lanes_) lane->seen.resize(index + 1);
    const std::uint64_t bit = std::uint64_t{1} << std::min(index, shared_bit);
    lanes_.push_back(std::make_unique<Lane>(Lane{.index = static_cast<std::uint32_t>(index),
                                                 .bit = bit,
                                                 .own_bit = index < shared_bit ? bit : 0,
                                                 .seen = std::vector<Tick>(index + 1)}));
    spare = lanes_.end() - 1;
  }
  Lane& lane = **spare;
  std::ranges::fill(lane.seen, 0);
  lane.stream = stream;
  lane.foreign = foreign;
  lane.open = true;
  return lane;
}

void Ordering::fence_last(Lane& lane) {
  if (lane.done < lane.last) fence_after(lane, lane.last);
}

void Ordering::resolve(Lane& lane, History& history, bool write) {
  for_each_use(history, write, [&](Lane& other, Tick tick) {
    if (&other == &lane) return;
    history.contended = history.contended || (write && !history.fresh);
    follow(lane, other, tick);
  });
}

void Ordering::follow(Lane& lane, Lane& other, Tick tick) {
  Tick& seen = lane.seen[other.index];
  if (&other == &lane || seen >= tick) return;
  if (other.done >= tick) {
    seen = other.done;
    return;
  }
  const Binding binding(context_);
  const Lane::Fence& fence = fence_after(other, tick);
  context_.call(context_.api.stream_wait_event, lane.stream, fence.event, 0);
  seen = fence.tick;
}

const Lane::Fence& Ordering::fence_after(Lane& lane, Tick tick) {
  const std::size_t capacity = lane.fences.size();
  const Lane::Fence* earliest = nullptr;
  for (std::size_t back = 1; back <= std::min(lane.fence_count, capacity); ++back) {
    const Lane::Fence& fence = lane.fences[(lane.fence_count - back) % capacity];
    if (fence.tick < tick) break;
    earliest = &fence;
  }
  if (earliest != nullptr) return *earliest;

  Lane::Fence& fence = lane.fences[lane.fence_count % capacity];
  const Binding binding(context_);
  if (fence.event == nullptr) fence.event = make_event(context_).disown();
  context_.call(context_.api.event_record, fence.event, lane.stream);
  fence.tick = lane.last;
  ++lane.fence_count;
  return fence;
}

bool Ordering::finished(Lane& lane, Tick tick) {
  if (lane.done >= tick) return true;
  const Lane::Fence& fence = fence_after(lane, tick);
  const raw::Result result = context_.attempt(context_.api.event_query, fence.event);
  if (result == raw::Result::not_ready) return false;
  context_.check(result, context_.api.event_query.name);
  lane.done = fence.tick;
  return true;
}

void Ordering::for_each_use(const History& history, bool reads_too,
                            FunctionRef<void(Lane&, Tick)> visit) const {
  if (history.writer != nullptr) visit(*history.writer, history.write_tick);
  for (std::uint64_t rest = reads_too ? history.readers : 0; rest != 0; rest &= rest - 1) {
    const auto first = static_cast<std::size_t>(std::countr_zero(rest));
    const std::size_t end = first < shared_bit ? first + 1 : lanes_.size();
    for (std::size_t i = first; i < end; ++i) visit(*lanes_[i], std::min(history.read_tick, lanes_[i]->last));
  }
}

}  // namespace barecuda::detail
