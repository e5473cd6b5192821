// CUPTI's callbacks and activity records. The times are those that the CPU took to simulate the work.
#include <algorithm>
#include <barecuda/raw/cupti.hpp>
#include <cstring>
#include <mutex>
#include <set>
#include <vector>

#include "sim/exports.hpp"
#include "sim/observer.hpp"

struct CUpti_Subscriber_st {};

namespace barecuda::sim::cupti {
namespace {

using namespace raw::cupti;
using Code = raw::cupti::Status;

struct Guard {};

/// Every record takes this much of a buffer, which is more than barecuda declares, as with the real ones.
constexpr std::size_t record_bytes = 216;

class Profiler final : public Observer, public CUpti_Subscriber_st {
 public:
  void call(const char* function, bool entering, std::uint32_t correlation) override {
    const CallData data{.phase = entering ? CallPhase::enter : CallPhase::exit,
                        .function = function,
                        .correlation = correlation};
    tell(Domain::driver_api, 0, &data);
  }
  void node_created(raw::Graph graph, raw::Node node) override {
    tell(ResourceEvent::node_created, {.graph = graph, .node = node});
  }
  void node_cloned(raw::Node node, raw::Node original) override {
    tell(ResourceEvent::node_created, {.node = node});
    tell(ResourceEvent::node_cloned, {.node = node, .original_node = original});
  }
  void ran(const Activity& activity) override {
    const std::scoped_lock guard(lock);
    if (kinds.contains(kind_of(activity))) finished.push_back(activity);
  }

  static ActivityKind kind_of(const Activity& activity) {
    if (activity.kind == Activity::Kind::kernel) return ActivityKind::kernel;
    return activity.kind == Activity::Kind::fill ? ActivityKind::fill : ActivityKind::copy;
  }

  std::recursive_mutex lock;  ///< Guards what follows.
  Callback callback = nullptr;
  void* user = nullptr;
  std::set<Domain> domains;
  BufferRequested request = nullptr;
  BufferCompleted complete = nullptr;
  std::set<ActivityKind> kinds;
  std::vector<Activity> finished;
  std::size_t dropped = 0;

 private:
  void tell(Domain domain, std::uint32_t id, const void* data) {
    const std::scoped_lock guard(lock);
    if (domains.contains(domain)) callback(user, domain, id, data);
  }
  void tell(ResourceEvent event, const GraphData& graph) {
    const ResourceData data{.descriptor = &graph};
    tell(Domain::resource, static_cast<std::uint32_t>(event), &data);
  }
};

Profiler& profiler() {
  static auto& instance = *new Profiler;
  return instance;
}

void write_record(const Activity& activity, std::uint8_t* place) {
  const auto write = [&](auto record) {
    record.start = activity.start_ns;
    record.end = activity.end_ns;
    record.context = activity.context;
    record.stream = activity.stream;
    record.correlation = activity.correlation;
    record.node = activity.node;
    record.graph = activity.graph;
    std::memcpy(place, &record, sizeof record);
  };
  if (activity.kind == Activity::Kind::kernel) return write(KernelRecord{.name = activity.name.c_str()});
  CopyKind direction = CopyKind::device_to_device;
  if (activity.kind == Activity::Kind::upload) direction = CopyKind::host_to_device;
  if (activity.kind == Activity::Kind::download) direction = CopyKind::device_to_host;
  write(MemoryRecord{.kind = Profiler::kind_of(activity), .direction = direction});
}

void get_version(std::uint32_t* version) { *version = 130001; }
void get_timestamp(std::uint64_t* now) { *now = timestamp_ns(); }
void get_context_id(raw::Context context, std::uint32_t* id) { *id = context_id(context); }
void get_graph_node_id(raw::Node node, std::uint64_t* id) { *id = node_id(node); }

void subscribe(Subscriber* subscriber, Callback callback, void* user) {
  set_observer(&profiler());
  const std::scoped_lock guard(profiler().lock);
  if (profiler().callback != nullptr) throw Status(Code::multiple_subscribers);
  profiler().callback = callback;
  profiler().user = user;
  *subscriber = &profiler();
}

void unsubscribe(Subscriber subscriber) {
  if (subscriber != &profiler()) throw Status(Code::invalid_parameter);
  set_observer(nullptr);
  const std::scoped_lock guard(profiler().lock);
  profiler().callback = nullptr;
  profiler().domains.clear();
}

void enable_domain(std::uint32_t enable, Subscriber subscriber, Domain domain) {
  if (subscriber != &profiler()) throw Status(Code::invalid_parameter);
  const std::scoped_lock guard(profiler().lock);
  profiler().domains.erase(domain);
  if (enable != 0) profiler().domains.insert(domain);
}

void activity_register_callbacks(BufferRequested request, BufferCompleted complete) {
  const std::scoped_lock guard(profiler().lock);
  profiler().request = request;
  profiler().complete = complete;
}

void activity_enable(ActivityKind kind) {
  const std::scoped_lock guard(profiler().lock);
  profiler().kinds.insert(kind);
}

void activity_disable(ActivityKind kind) {
  const std::scoped_lock guard(profiler().lock);
  profiler().kinds.erase(kind);
}

/// Records come in no particular order, so these come latest first.
void activity_flush_all(std::uint32_t /*flags*/) {
  const std::scoped_lock guard(profiler().lock);
  if (profiler().request == nullptr) throw Status(Code::not_initialized);
  const std::vector<Activity> finished = std::exchange(profiler().finished, {});
  for (std::size_t left = finished.size(); left != 0;) {
    std::uint8_t* buffer = nullptr;
    std::size_t bytes = 0;
    std::size_t max_records = 0;
    profiler().request(&buffer, &bytes, &max_records);
    const std::size_t count = std::min(left, bytes / record_bytes);
    if (count == 0) profiler().dropped += std::exchange(left, 0);
    for (std::size_t i = 0; i < count; ++i) write_record(finished[--left], buffer + i * record_bytes);
    if (buffer != nullptr) profiler().complete(nullptr, 0, buffer, bytes, count * record_bytes);
  }
}

void activity_get_next_record(std::uint8_t* buffer, std::size_t bytes, Record** record) {
  std::uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + record_bytes;
  if (next >= buffer + bytes) throw Status(Code::max_limit_reached);
  *record = reinterpret_cast<Record*>(next);
}

void activity_get_num_dropped_records(raw::Context /*context*/, std::uint32_t /*stream*/,
                                      std::size_t* count) {
  const std::scoped_lock guard(profiler().lock);
  *count = std::exchange(profiler().dropped, 0);
}

}  // namespace
}  // namespace barecuda::sim::cupti

namespace barecuda::raw {
namespace implementation = sim::cupti;
BARECUDA_CUPTI_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
