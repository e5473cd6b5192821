#include <algorithm>
#include <chrono>
#include <cstdio>

#include "sim/driver/api.hpp"

namespace barecuda::sim {
namespace {

/// A real queue is finite too. A call that finds it this full blocks until the stream has caught up.
constexpr std::size_t longest_backlog = 2048;

/// False if the work is stalled.
bool execute(Task& task) {
  if (std::exchange(task.running, true)) return false;
  auto work = std::move(task.work);
  try {
    if (work && task.device->fault == Result::success) work();
  } catch (const Stalled&) {
    task.work = std::move(work);
    task.running = false;
    return false;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "barecuda simulator: device fault: %s\n", error.what());
    task.device->fault = Result::illegal_address;
  }
  task.done = true;
  task.finished_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
  return true;
}

bool run_quietly(const TaskRef& task) {
  std::vector<TaskRef> stack{task};
  while (!stack.empty()) {
    const TaskRef top = stack.back();
    if (!top || top->done) {
      stack.pop_back();
    } else if (top->after.empty()) {
      if (!execute(*top)) return false;
    } else if (!top->after.back() || top->after.back()->done) {
      top->after.pop_back();
    } else {
      if (machine().config.schedule_seed != 0) std::ranges::shuffle(top->after, machine().random);
      stack.push_back(top->after.back());
    }
  }
  return true;
}

/// Runs a task. If it stalls, every other stream gets a turn, since one of them holds what it waits for.
bool try_to_finish(const TaskRef& task) {
  if (run_quietly(task)) return true;
  for (Device& device : machine().devices) run_everything(device);
  return run_quietly(task);
}

/// Lets other threads call the driver for as long as it lives.
class Unlocked {
 public:
  Unlocked() { lock().unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock().lock(); }
};

void finish(const TaskRef& task) {
  while (!try_to_finish(task)) {
    const Unlocked unlocked;  // Another thread has yet to enqueue its part, or is in a host function.
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

void maybe_run_a_random_stream() {
  Machine& state = machine();
  if (state.config.schedule_seed == 0 || state.streams.all().empty() || state.random() % 4 != 0) return;
  const auto skipped = static_cast<std::ptrdiff_t>(state.random() % state.streams.all().size());
  run_quietly(std::next(state.streams.all().begin(), skipped)->second->last);
}

TaskRef append(Stream& stream, std::function<void()> work, const TaskRef& also_after = nullptr) {
  stream.backlog = stream.last && !stream.last->done ? stream.backlog + 1 : 0;
  stream.last = std::make_shared<Task>(Task{.device = stream.device,
                                            .after = {also_after, stream.last},
                                            .work = std::move(work),
                                            .serial = ++machine().tasks_made});
  TaskRef appended = stream.last;
  if (stream.backlog > longest_backlog) finish(appended);
  maybe_run_a_random_stream();
  return appended;
}

/// Unfinished work is reported as such once, and has finished when asked again. Work from long ago has
/// finished the first time, as it would have on a GPU.
void poll(const TaskRef& task) {
  if (task && !task->done && machine().tasks_made - task->serial < longest_backlog)
    require(std::exchange(task->asked, true), Result::not_ready);
  require(try_to_finish(task), Result::not_ready);
  run(task);
}

Event& settled_event(raw::Event handle) {
  Event& event = *machine().events.at(handle);
  healthy(*event.device);
  forbid_unsafe_call();
  require(!event.captured, Result::captured_event);
  return event;
}

void wait_inside_capture(Stream& stream, const Event& event) {
  const auto capture = event.capture.lock();
  if (!capture || (stream.capture && stream.capture != capture)) {
    if (stream.capture) stream.capture->invalidated = true;
    throw Status(stream.capture ? Result::stream_capture_isolation : Result::invalid_value);
  }
  require(!capture->invalidated, Result::stream_capture_invalidated);
  stream.capture = capture;
  stream.frontier.insert(stream.frontier.end(), event.frontier.begin(), event.frontier.end());
}

}  // namespace

void crash(const char* reason) {
  std::fprintf(stderr, "barecuda simulator: the real driver would crash here: %s\n", reason);
  std::abort();
}

Stream& stream_at(raw::Stream handle) {
  // 0 and 1 both name the legacy default stream.
  const bool legacy = reinterpret_cast<std::uintptr_t>(handle) <= 1;
  Stream& stream =
      legacy ? machine().default_streams[static_cast<std::size_t>(&current() - machine().devices.data())]
             : *machine().streams.at(handle);
  healthy(*stream.device);
  return stream;
}

Node* enqueue(Stream& stream, std::function<void()> work) {
  if (!stream.capture) {
    append(stream, std::move(work));
    return nullptr;
  }
  require(!stream.capture->invalidated, Result::stream_capture_invalidated);
  Node& node = add_node(*stream.capture->graph, stream.frontier, std::move(work));
  stream.frontier = {reinterpret_cast<raw::Node>(&node)};
  return &node;
}

void run(const TaskRef& task) {
  finish(task);
  if (task) healthy(*task->device);
}

void run_everything(Device& device) {
  Machine& state = machine();
  std::vector<TaskRef> ends = state.orphans;
  for (const auto& [handle, stream] : state.streams.all()) ends.push_back(stream->last);
  for (const Stream& stream : state.default_streams) ends.push_back(stream.last);
  for (const TaskRef& end : ends) {
    if (end && end->device == &device) run_quietly(end);
  }
}

Result submit(raw::Stream stream, std::function<void()> work) {
  try {
    const api::Guard guard;
    enqueue(stream_at(stream), std::move(work));
    return Result::success;
  } catch (const Status& status) {
    return static_cast<Result>(status.code);
  }
}

bool stream_exists(raw::Stream stream) {
  const std::scoped_lock guard(lock());
  return machine().streams.all().contains(stream);
}

void api::stream_create(Stream* stream, unsigned /*flags*/, int /*priority*/) {
  *stream = machine().streams.add(std::make_shared<sim::Stream>(sim::Stream{.device = &current()}));
}

void api::stream_destroy(Stream stream) {
  const auto destroyed = machine().streams.at(stream);
  abandon_capture(*destroyed);
  std::erase_if(machine().orphans, [](const TaskRef& task) { return !task || task->done; });
  machine().orphans.push_back(destroyed->last);
  machine().streams.remove(stream);
  healthy(*destroyed->device);
}

void api::stream_synchronize(Stream stream) {
  forbid_in_capture(stream_at(stream));
  forbid_unsafe_call();
  Device& device = *stream_at(stream).device;
  run(TaskRef(stream_at(stream).last));
  trim_pool(device, device.pool_threshold);
}

void api::stream_query(Stream stream) {
  forbid_in_capture(stream_at(stream));
  poll(TaskRef(stream_at(stream).last));
}

void api::stream_wait_event(Stream stream, Event event, unsigned /*flags*/) {
  sim::Stream& waiter = stream_at(stream);
  const sim::Event& awaited = *machine().events.at(event);
  if (awaited.captured || (waiter.capture && awaited.task)) return wait_inside_capture(waiter, awaited);
  if (!waiter.capture) append(waiter, nullptr, awaited.task);
}

void api::stream_get_ctx(Stream stream, Context* context) {
  *context = reinterpret_cast<Context>(stream_at(stream).device);
}

void api::launch_host_func(Stream stream, HostFunction function, void* data) {
  // As on a GPU, a host function that takes long holds up its own stream and nothing else.
  sim::Node* node = enqueue(stream_at(stream), [=] {
    const Unlocked unlocked;
    function(data);
  });
  if (node != nullptr) node->host_function = true;
}

void api::event_create(Event* event, unsigned /*flags*/) {
  *event = machine().events.add(std::make_shared<sim::Event>(sim::Event{.device = &current()}));
}

void api::event_destroy(Event event) { machine().events.remove(event); }

void api::event_record(Event event, Stream stream) {
  sim::Stream& on = stream_at(stream);
  const auto kept = machine().events.at(event);
  sim::Event& recorded = *kept;
  require(recorded.device == on.device, Result::invalid_handle);
  if (on.capture) {
    require(!on.capture->invalidated, Result::stream_capture_invalidated);
    recorded = {.device = on.device, .capture = on.capture, .captured = true, .frontier = on.frontier};
  } else {
    recorded = {.device = on.device, .task = append(on, nullptr)};
  }
}

void api::event_query(Event event) { poll(TaskRef(settled_event(event).task)); }

void api::event_synchronize(Event event) {
  Device& device = *settled_event(event).device;
  run(TaskRef(settled_event(event).task));
  trim_pool(device, device.pool_threshold);
}

void api::event_elapsed_time(float* milliseconds, Event start, Event end) {
  const TaskRef first = settled_event(start).task;
  const TaskRef last = settled_event(end).task;
  require(first && last, Result::invalid_handle);
  require(first->done && last->done, Result::not_ready);
  *milliseconds = static_cast<float>(last->finished_ms - first->finished_ms);
}

}  // namespace barecuda::sim
