#include "core/trace/tracer.hpp"

#include "base/fail.hpp"
#include "base/labels.hpp"
#include "core/core.hpp"

namespace barecuda {
namespace detail {

std::unique_ptr<Tracer> Tracer::create(Device& device, const Timeline& timeline, const Tracing& tracing) {
  const bool any =
      tracing.wait_after_launch || tracing.time_work || tracing.allocations || tracing.poison_memory;
  return any ? std::make_unique<Tracer>(device, timeline, tracing) : nullptr;
}

Tracer::Tracer(Device& device, const Timeline& timeline, const Tracing& tracing)
    : device_(device), tracing_(tracing), origin_(make_event(device.context, true)) {
  const DriverScope scope(device.context);
  device.context.call(device.context.api.event_record, origin_.get(), timeline.stream());
}

void Tracer::submit(const Timeline& timeline, const Work& work, Submit submit) {
  if (!tracing_.time_work || work.kind == Work::Kind::ordering) return submit(timeline.stream());
  const Context& context = device_.context;
  const Binding binding(context);
  Labels labels = Labels::of_this_thread();
  Trace::Work piece{.name = std::string(work.label),
                    .stream = static_cast<int>(timeline.index),
                    .range = std::move(labels.range),
                    .operation = std::move(labels.operation),
                    .shape = std::move(labels.shape)};
  Pending timed{std::move(piece), make_event(context, true), make_event(context, true)};
  context.call(context.api.event_record, timed.start.get(), timeline.stream());
  submit(timeline.stream());
  context.call(context.api.event_record, timed.end.get(), timeline.stream());
  const std::scoped_lock guard(lock_);
  if (pending_.size() >= 256) read_finished();
  pending_.push_back(std::move(timed));
}

void Tracer::after_submit(const Timeline& timeline, const Work& work) const {
  if (!tracing_.wait_after_launch) return;
  const Context& context = device_.context;
  const DriverScope scope(context);
  const raw::Result result = context.attempt(context.api.stream_synchronize, timeline.stream());
  if (result != raw::Result::success)
    context.raise(result, context.api.stream_synchronize.name, cat("in '", work.label, "'"));
}

void Tracer::note_allocation(const std::shared_ptr<Resource>& buffer, std::size_t bytes, CallSite site) {
  if (!tracing_.allocations) return;
  const std::scoped_lock guard(lock_);
  allocated_.push_back(buffer);
  trace_.allocations.push_back({bytes, site});
}

void Tracer::read_finished() {
  const Context& context = device_.context;
  const auto microseconds = [&](const OwnedEvent& from, const OwnedEvent& to) {
    float milliseconds = 0;
    context.call(context.api.event_elapsed_time, &milliseconds, from.get(), to.get());
    return 1e3 * milliseconds;
  };
  const auto reached = [&](const OwnedEvent& event) {
    return context.api.event_query(event.get()) == raw::Result::success;
  };
  const DriverScope scope(context);
  for (; !pending_.empty() && reached(origin_) && reached(pending_.front().end); pending_.pop_front()) {
    Pending& timed = pending_.front();
    timed.work.start_us = microseconds(origin_, timed.start);
    timed.work.duration_us = microseconds(timed.start, timed.end);
    trace_.work.push_back(std::move(timed.work));
  }
}

Trace Tracer::take() {
  wait_for_event(device_.context, origin_.get(), Waiting::spin);
  device_.wait_for_all();
  const std::scoped_lock guard(lock_);
  read_finished();
  for (std::size_t i = 0; i < trace_.allocations.size(); ++i)
    trace_.allocations[i].live = !allocated_[i].expired();
  allocated_.clear();
  if (!trace_.work.empty()) {
    trace_.notes.emplace_back(
        "These times come from a pair of events around each piece of work. That inflates short kernels by "
        "several microseconds each, and a replay is one piece. A CuptiSession gives each kernel's own time.");
  }
  return std::exchange(trace_, {});
}

}  // namespace detail

Trace Trace::take(const Gpu& gpu) {
  detail::GpuState& state = detail::state_of(gpu);
  if (!state.tracer)
    detail::fail(ErrorKind::invalid_argument,
                 "this Gpu is not tracing; set Options::tracing when opening it");
  detail::begin_wait(*state.device, "taking a trace");
  return state.tracer->take();
}

}  // namespace barecuda
