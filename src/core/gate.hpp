#pragma once

#include <barecuda/counters.hpp>
#include <barecuda/stream.hpp>

#include <optional>
#include <span>

#include "base/fail.hpp"
#include "core/internals.hpp"

namespace barecuda::detail {

/// What a piece of work is, for the counters and traces.
struct Work {
  enum class Kind { launch, library_call, replay, upload, download, device_copy, fill, callback, ordering };
  Kind kind = Kind::ordering;
  std::string_view label{};
  std::size_t bytes = 0;
  bool continuation = false;  ///< A later piece of one transfer.
};

void count(Counters& counters, const Work& work) noexcept;
/// Adds what a graph recorded.
void count(Counters& counters, const Counters& recorded) noexcept;

using Submit = FunctionRef<void(NativeStream)>;

/// The one gate; see `Stream::enqueue`.
void pass_gate(Device& device, Lane& lane, Tracer* tracer, std::span<const Use> uses, const Work& work,
               Submit submit);

inline void pass_gate(const Stream& stream, std::span<const Use> uses, const Work& work, Submit submit) {
  GpuState& gpu = state_of(stream);
  pass_gate(*gpu.device, Internals::lane(stream), gpu.tracer.get(), uses, work, submit);
}
inline void pass_gate(const Stream& stream, std::initializer_list<Use> uses, const Work& work,
                      Submit submit) {
  pass_gate(stream, std::span(uses.begin(), uses.size()), work, submit);
}

/// The gate's short way, for a launch that has nothing to wait for and nobody watching: most of them.
/// `launch` gives the driver's result, which is handed back. Anything else gives nothing, untouched, and must
/// take `pass_gate`.
template <class Launcher>
[[gnu::always_inline]] inline std::optional<raw::Result> pass_gate_at_once(const Stream& stream,
                                                                           std::span<const Use> uses,
                                                                           Launcher launch) {
  const GpuState& gpu = state_of(stream);
  Device& device = *gpu.device;
  Lane& lane = Internals::lane(stream);
  if (this_thread.capture != nullptr || this_thread.in_callback || gpu.tracer || lane.foreign) [[unlikely]]
    return std::nullopt;
  gpu.context.require_usable();
  const std::scoped_lock guard(device.lock);
  for (const Use& use : uses) {
    const auto [resource, written] = ResourceUse::of(use);
    if (resource == nullptr) continue;
    if (resource->device.get() != &device || resource->history.contended ||
        Ordering::conflicts(lane, resource->history, written)) [[unlikely]]
      return std::nullopt;
  }
  const Binding binding(gpu.context, Binding::When::if_foreign);
  const raw::Result result = launch(lane.stream);
  if (result != raw::Result::success) [[unlikely]]
    return result;
  device.ordering.advance(lane);
  for (const Use& use : uses) {
    const auto [resource, written] = ResourceUse::of(use);
    if (resource != nullptr) Ordering::note(lane, resource->history, written);
  }
  ++device.counters.launches;
  return result;
}

/// Throws if the lane is a borrowed stream that its owner is capturing.
void require_uncaptured(const Context& context, const Lane& lane);

/// Orders `lane` after conflicting uses, submits, and notes the uses. `history_of` maps a resource to its
/// history.
template <class HistoryOf>
void submit_in_order(Ordering& ordering, Lane& lane, std::span<const Use> uses, HistoryOf history_of,
                     Submit submit) {
  for (const Use& use : uses) {
    const auto [resource, written] = ResourceUse::of(use);
    if (resource == nullptr) continue;
    History& history = history_of(*resource);
    if (Ordering::conflicts(lane, history, written)) [[unlikely]]
      ordering.resolve(lane, history, written);
  }
  // The tick is taken afterwards, so that a fence recorded by a nested enqueue cannot claim this work.
  const auto note_uses = [&] {
    ordering.advance(lane);
    bool fence = lane.foreign;
    for (const Use& use : uses) {
      const auto [resource, written] = ResourceUse::of(use);
      if (resource == nullptr) continue;
      History& history = history_of(*resource);
      Ordering::note(lane, history, written);
      fence |= history.contended;
    }
    if (fence) [[unlikely]]
      ordering.fence_after(lane, lane.last);
  };
  try {
    submit(lane.stream);
  } catch (...) {
    try {
      note_uses();            // Some of the work may have been enqueued.
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error wins
    }
    throw;
  }
  note_uses();
}

}  // namespace barecuda::detail
