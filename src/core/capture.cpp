#include "core/capture.hpp"

#include <algorithm>

#include "core/buffer.hpp"
#include "core/thread_state.hpp"

namespace barecuda::detail {

void refuse_in_capture(const Device& device, std::string_view what, std::string_view cure) {
  if (Capture::on(device) != nullptr)
    fail(ErrorKind::capture, what, " is not allowed inside a capture; ", cure);
}

void begin_wait(Device& device, std::string_view what) {
  refuse_in_capture(device, what, "nothing runs until the graph is launched, so wait after the replay");
  device.count_wait();
}

Capture* Capture::on(const Device& device) noexcept {
  Capture* capture = this_thread.capture;
  while (capture != nullptr && capture->device_.get() != &device) capture = capture->outer_;
  return capture;
}

Capture::Capture(std::shared_ptr<Device> device, ScratchPool& scratch, raw::Graph into)
    : device_(std::move(device)),
      context_(device_->context),
      scratch_(scratch),
      outer_(this_thread.capture),
      owns_graph_(into == nullptr),
      start_(make_event(context_)),
      ordering_(context_) {
  const raw::Driver& api = context_.api;
  if (!api.stream_end_capture) refuse_missing_export(api.stream_end_capture.name);
  const raw::Stream origin = streams_.emplace_back(make_stream(context_)).get();
  ordering_.open(origin, true);

  const Binding binding(context_);
  if (owns_graph_) {
    context_.call(api.stream_begin_capture, origin, raw::CaptureMode::local);
  } else {
    context_.call(api.stream_begin_capture_to_graph, origin, into, nullptr, nullptr, 0,
                  raw::CaptureMode::local);
  }
  this_thread.capture = this;
  active_ = true;
  if (const raw::Result result = api.event_record(start_.get(), origin); result != raw::Result::success) {
    OwnedGraph discarded(context_);
    end(discarded);
    context_.raise(result, api.event_record.name);
  }
}

Capture::~Capture() {
  OwnedGraph discarded(context_);
  end(discarded);
}

raw::Result Capture::end(OwnedGraph& graph) noexcept {
  if (!std::exchange(active_, false)) return raw::Result::success;
  this_thread.capture = outer_;
  if (!driver_is_reachable()) return raw::Result::not_initialized;
  const Binding binding(context_);
  const raw::Result result = context_.api.stream_end_capture(streams_.front().get(), graph.out());
  if (!owns_graph_ || result != raw::Result::success) graph.disown();
  return result;
}

Lane& Capture::branch(const Lane& named) {
  if (const auto known = branches_.find(&named); known != branches_.end()) return *known->second;
  Lane* lane = ordering_.lanes().front().get();
  if (!branches_.empty()) {
    lane = &ordering_.open(streams_.emplace_back(make_stream(context_)).get(), true);
    context_.call(context_.api.stream_wait_event, lane->stream, start_.get(), 0);
  }
  branches_.emplace(&named, lane);
  return *lane;
}

Capture::Entry& Capture::hold(Resource& resource) {
  if (const auto known = entries_.find(&resource); known != entries_.end()) return known->second;
  recording_.resources.push_back(resource.shared_from_this());
  recording_.uses.push_back(reads(resource));
  return entries_.emplace(&resource, Entry{recording_.uses.size() - 1, {}}).first->second;
}

void Capture::record(const Lane& named, std::span<const Use> uses, const Work& work, Submit submit) {
  try {
    for (const Use& use : uses) {
      const auto [resource, written] = ResourceUse::of(use);
      if (resource == nullptr) continue;
      const std::size_t index = hold(*resource).index;
      if (written) recording_.uses[index] = use;
    }
    Lane& lane = branch(named);
    const Tick previous = lane.last;
    const std::vector<Tick> seen_before = lane.seen;
    submit_in_order(
        ordering_, lane, uses, [&](Resource& resource) -> History& { return hold(resource).history; },
        submit);

    // Steps are numbered by their ticks, from 1.
    recording_.steps.resize(lane.last);
    Recording::Step& step = recording_.steps.back();
    step.label = work.label;
    if (previous != 0) step.after.push_back(previous - 1);
    for (std::size_t other = 0; other < seen_before.size(); ++other) {
      if (lane.seen[other] != seen_before[other]) step.after.push_back(lane.seen[other] - 1);
    }
    count(recording_.counters, work);
  } catch (...) {
    poison();
    throw;
  }
}

void Capture::poison() noexcept {
  if (!first_error_) first_error_ = std::current_exception();
}

std::shared_ptr<Buffer> Capture::allocate(const Stream& stream, std::size_t bytes, CallSite site) {
  context_.require_usable();
  // A block that another branch has touched would chain the two branches together.
  const auto known = branches_.find(&Internals::lane(stream));
  auto lease = scratch_.reuse(bytes, [&](Resource& block) {
    const auto entry = entries_.find(&block);
    if (block.device != device_) return false;
    if (entry == entries_.end()) return true;
    const History& history = entry->second.history;
    if (known == branches_.end()) return history.writer == nullptr && history.readers == 0;
    return !Ordering::conflicts(*known->second, history, true);
  });
  if (!lease) lease = scratch_.adopt(Buffer::allocate(stream, bytes, site));
  leases_.push_back(lease);
  if (!std::exchange(hold(*lease).allocated, true)) recording_.allocated_bytes += lease->bytes();
  return lease;
}

bool Capture::has_recorded(const Resource& resource) const {
  return entries_.contains(&resource) || (!owns_graph_ && outer_->has_recorded(resource));
}

bool Capture::has_live_allocation() const noexcept {
  return std::ranges::any_of(leases_, [](const auto& lease) { return !lease.expired(); });
}

void Capture::join(Lane& into) {
  for (const auto& other : ordering_.lanes()) ordering_.follow(into, *other, other->last);
}

NativeStream Capture::join_into(const Lane& named) {
  Lane& lane = branch(named);
  join(lane);
  return lane.stream;
}

void Capture::absorb(const Lane& named, const char* label, const Recording& body) {
  record(named, body.uses, {.label = label}, [](NativeStream) {});
  count(recording_.counters, body.counters);
  recording_.allocated_bytes += body.allocated_bytes;
}

std::pair<OwnedGraph, Recording> Capture::finish() {
  // Work that failed is missing from the graph, even if the body caught the error and went on.
  if (first_error_) std::rethrow_exception(first_error_);
  context_.require_usable();
  join(*ordering_.lanes().front());
  OwnedGraph graph(context_);
  context_.check(end(graph), context_.api.stream_end_capture.name,
                 "something outside barecuda broke the capture, such as cuCtxSynchronize or cublasDestroy on "
                 "any thread");
  return {std::move(graph), std::move(recording_)};
}

}  // namespace barecuda::detail
