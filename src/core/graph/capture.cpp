#include "core/graph/capture.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/labels.hpp"
#include "core/memory/buffer.hpp"

namespace barecuda::detail {

void refuse_in_capture(const Device& device, std::string_view what, std::string_view cure) {
  if (Capture::on(device) != nullptr)
    fail(ErrorKind::capture, what, " is not allowed inside a capture; ", cure);
}

Capture::Capture(std::shared_ptr<Device> device, ScratchPool& scratch)
    : Capture(std::move(device), scratch, nullptr, nullptr) {}

Capture::Capture(std::shared_ptr<Device> device, ScratchPool& scratch, Capture* parent, raw::Graph into)
    : device_(std::move(device)), context_(device_->context), scratch_(scratch), parent_(parent) {
  if (!context_.api.stream_end_capture) refuse_missing_export(context_.api.stream_end_capture.name);
  scratch_.forget_branches();
  add_branch();
  try {
    begin({into});
  } catch (...) {
    abandon();
    throw;
  }
  this_thread.capture = this;
  entered_ = true;
}

Capture::~Capture() {
  abandon();
  if (entered_) this_thread.capture = outer_;
}

void Capture::begin(const Frontier& from) {
  const raw::Driver& api = context_.api;
  Branch& origin = branches_.front();
  const Binding binding(context_);
  extending_ = from.graph != nullptr;
  if (extending_) {
    context_.call(api.stream_begin_capture_to_graph, origin.stream.get(), from.graph, from.nodes.data(),
                  nullptr, from.nodes.size(), raw::CaptureMode::local);
  } else {
    context_.call(api.stream_begin_capture, origin.stream.get(), raw::CaptureMode::local);
  }
  origin.capturing = true;
  context_.call(api.event_record, start_.get(), origin.stream.get());
}

void Capture::end() {
  ordering_.join(branches_.front().timeline);
  end_unjoined();
}

void Capture::end_unjoined() {
  for (Branch& branch : branches_) {
    branch.capturing = false;
    // All later nodes follow these, and the events of an ended capture cannot be waited for.
    branch.timeline.mark_finished(ordering_.latest(branch.timeline));
  }
  const Binding binding(context_);
  raw::Graph made = nullptr;
  const raw::Result result = context_.api.stream_end_capture(branches_.front().stream.get(), &made);
  if (result == raw::Result::success && !extending_) graph_ = OwnedGraph(context_, made);
  if (result != raw::Result::success && extending_) leak_graph();
  context_.check(result, context_.api.stream_end_capture.name,
                 "something outside barecuda broke the capture, such as cuCtxSynchronize or cublasDestroy on "
                 "any thread");
}

void Capture::abandon() noexcept {
  if (!branches_.front().capturing || !driver_is_reachable()) return;
  // NOLINTBEGIN(bugprone-empty-catch): the error that led here is the one to report
  try {
    ordering_.join(branches_.front().timeline);  // So that it can still end without an error.
  } catch (...) {
  }
  try {
    end_unjoined();
  } catch (...) {
  }
  // NOLINTEND(bugprone-empty-catch)
}

// When a capture into an existing graph ends with an error, the driver frees that graph, though it is not the
// driver's. Destroying it again, or the graph that holds it as a body, would crash the process.
void Capture::leak_graph() noexcept {
  if (parent_ != nullptr) return parent_->leak_graph();
  if (graph_.disown() != nullptr && !context_.faulted())
    log("a capture with run_if or run_while was broken, and its graph can no longer be destroyed safely");
}

void Capture::poison() noexcept {
  if (!first_error_) first_error_ = std::current_exception();
}

Capture::Branch& Capture::add_branch() {
  OwnedStream stream = make_stream(context_);
  // As a borrowed stream it is fenced after each step, so that an edge comes from just the step that it
  // needs.
  Timeline& timeline = ordering_.open(stream.get(), true);
  return branches_.emplace_back(Branch{std::move(stream), timeline});
}

Capture::Branch& Capture::branch_for(const Timeline& named) {
  // A conditional node has failed, and its error was caught. The private streams would now run work.
  if (!branches_.front().capturing) std::rethrow_exception(first_error_);
  auto known = by_named_.find(&named);
  if (known == by_named_.end())
    known = by_named_.emplace(&named, by_named_.empty() ? &branches_.front() : &add_branch()).first;
  Branch& branch = *known->second;
  if (!branch.capturing) {
    context_.call(context_.api.stream_wait_event, branch.stream.get(), start_.get(), 0);
    branch.capturing = true;
  }
  return branch;
}

Capture::Entry& Capture::hold(Resource& resource) {
  if (const auto known = entries_.find(&resource); known != entries_.end()) return known->second;
  recording_.resources.push_back(resource.shared_from_this());
  recording_.uses.push_back(reads(resource));
  return entries_.try_emplace(&resource, resource, recording_.uses.size() - 1).first->second;
}

std::vector<std::size_t> Capture::edges_into(Branch& branch, const Uses& shadows) const {
  std::vector<std::size_t> after;
  if (branch.last_step) after.push_back(*branch.last_step);
  shadows.for_each([&](const Resource& shadow, bool written) {
    shadow.history.for_each_hazard(written, [&](const Point& use) {
      if (use.timeline == &branch.timeline || use.tick >= step_of_tick_.size()) return;
      Tick& drawn = branch.drawn[use.timeline];
      if (drawn < use.tick) after.push_back(step_of_tick_[drawn = use.tick]);
    });
  });
  return after;
}

void Capture::record(const Timeline& named, const Uses& uses, const Work& work, Submit submit) {
  // First, since misuse that the driver never sees leaves the capture valid.
  uses.for_each([&](const Resource& resource, bool) { require_same_device(context_, resource, work); });
  try {
    std::vector<Use> shadows;
    uses.for_each([&](Resource& resource, bool written) {
      Entry& entry = hold(resource);
      if (written) recording_.uses[entry.index] = writes(resource);
      shadows.push_back(ResourceUse{&entry.shadow, written}.use());
    });
    Branch& branch = branch_for(named);
    Recording::Step step{std::string(work.label), edges_into(branch, {shadows}),
                         Labels::range_of_this_thread()};
    ordering_.submit(branch.timeline, {shadows}, work, submit);
    branch.last_step = recording_.steps.size();
    step_of_tick_.resize(ordering_.latest(branch.timeline) + 1, *branch.last_step);
    recording_.steps.push_back(std::move(step));
  } catch (...) {
    poison();
    throw;
  }
}

std::shared_ptr<Buffer> Capture::allocate(const Stream& stream, std::size_t bytes, CallSite site) {
  context_.require_usable();
  const auto user_of = [&](const Buffer& block) {
    ScratchPool::Branch user = nullptr;
    if (const auto entry = entries_.find(&block); entry != entries_.end()) {
      // A block that several branches have read is left to none of them.
      entry->second.shadow.history.for_each_hazard(
          true, [&](const Point& use) { user = user == nullptr ? ScratchPool::Branch{use.timeline} : this; });
    }
    return user;
  };
  const auto known = by_named_.find(&timeline_of(stream));
  auto lease = scratch_.reuse(bytes, known == by_named_.end() ? nullptr : &known->second->timeline, user_of);
  if (!lease) lease = scratch_.adopt(Buffer::allocate(stream, bytes, site));
  leases_.push_back(lease);
  if (!std::exchange(hold(*lease).allocated, true)) recording_.allocated_bytes += lease->bytes();
  return lease;
}

bool Capture::has_recorded(const Resource& resource) const {
  return entries_.contains(&resource) || (parent_ != nullptr && parent_->has_recorded(resource));
}

bool Capture::has_live_allocation() const noexcept {
  return std::ranges::any_of(leases_, [](const auto& lease) { return !lease.expired(); });
}

std::pair<OwnedGraph, Recording> Capture::finish() {
  // Work that failed is missing from the graph, even if the body caught the error and went on.
  if (first_error_) std::rethrow_exception(first_error_);
  context_.require_usable();
  end();
  entered_ = false;
  this_thread.capture = outer_;
  recording_.tally = ordering_.tally();
  return {std::move(graph_), std::move(recording_)};
}

}  // namespace barecuda::detail
