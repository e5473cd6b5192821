#include <barecuda/trace.hpp>

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "core/device/device.hpp"
#include "core/trace/activity_log.hpp"
#include "core/trace/tracer.hpp"

namespace barecuda {
namespace detail {
namespace {

namespace cupti = raw::cupti;

constexpr std::array traced_kinds{cupti::ActivityKind::kernel, cupti::ActivityKind::copy,
                                  cupti::ActivityKind::fill};

std::string_view cupti_status_name(cupti::Status status) {
  switch (static_cast<int>(status)) {
    BARECUDA_CUPTI_STATUSES(BARECUDA_RAW_NAME_CASE)
    default: return "an unknown status";
  }
}

template <class... Args>
void call_cupti(const raw::Function<cupti::Status(Args...)>& function, std::type_identity_t<Args>... args) {
  const cupti::Status status = function(args...);
  if (status == cupti::Status::success) return;
  const std::string name(cupti_status_name(status));
  const char* cure = status == cupti::Status::multiple_subscribers
                         ? "; another profiler, such as Nsight or PyTorch's, has CUPTI, so run without it"
                         : "; use the CUPTI of a toolkit that supports this GPU and driver";
  throw Error(ErrorKind::library,
              cat(function.name, " failed with ", name, " (", static_cast<int>(status), ')', cure),
              function.name, static_cast<int>(status), name);
}

bool enqueues_work(std::string_view function) {
  return function.starts_with("cuLaunch") || function.starts_with("cuGraphLaunch") ||
         function.starts_with("cuMemcpy") || function.starts_with("cuMemset");
}

const char* memory_work_name(const cupti::MemoryRecord& record) {
  if (record.kind == cupti::ActivityKind::fill) return "fill";
  if (record.direction == cupti::CopyKind::host_to_device) return "upload";
  return record.direction == cupti::CopyKind::device_to_host ? "download" : "copy";
}

/// The nodes that this thread's present instantiation has made, each with the ID of its original.
std::unordered_map<raw::Node, std::uint64_t>& clones() {
  thread_local std::unordered_map<raw::Node, std::uint64_t> nodes;
  return nodes;
}

/// CUPTI takes one subscriber for the whole process. This is it, for as long as any session lives, and it
/// sorts what it hears into the sessions' logs. The gate knows nothing of it.
class CuptiSubscriber {
 public:
  /// Never destroyed, since CUPTI's own thread may still hand back a buffer.
  static CuptiSubscriber& instance() {
    static auto& subscriber = *new CuptiSubscriber;
    return subscriber;
  }

  std::unique_ptr<ActivityLog> add(const raw::Cupti& api, const Context& context) {
    const std::scoped_lock guard(control_);
    if (std::ranges::count(sessions_, context.handle(), &Session::context) != 0) {
      fail(ErrorKind::invalid_argument, "GPU ", context.info.ordinal,
           " already has a CuptiSession; use that one, or end it first");
    }
    try {
      if (sessions_.empty()) start(api);
      std::uint64_t now = 0;
      call_cupti(api_.get_timestamp, &now);
      auto log = std::make_unique<ActivityLog>(now);
      Session session{context.handle(), 0, log.get()};
      call_cupti(api_.get_context_id, context.handle(), &session.context_id);
      const std::scoped_lock logs_guard(logs_);
      sessions_.push_back(session);
      return log;
    } catch (...) {
      if (sessions_.empty()) stop();
      throw;
    }
  }

  void remove(const ActivityLog& log) noexcept {
    const std::scoped_lock guard(control_);
    {
      const std::scoped_lock logs_guard(logs_);
      std::erase_if(sessions_, [&](const Session& session) { return session.log == &log; });
    }
    if (sessions_.empty()) stop();
  }

  Trace take(ActivityLog& log) {
    const std::scoped_lock guard(control_);
    call_cupti(api_.activity_flush_all, static_cast<std::uint32_t>(cupti::Flush::forced));
    std::size_t dropped = 0;
    call_cupti(api_.activity_get_num_dropped_records, nullptr, 0, &dropped);
    const std::scoped_lock logs_guard(logs_);
    for (const Session& session : sessions_) session.log->note_lost(dropped);
    return log.take();
  }

 private:
  struct Session {
    raw::Context context;
    std::uint32_t context_id;
    ActivityLog* log;
  };
  static constexpr std::size_t buffer_bytes = std::size_t{4} << 20U;

  void start(const raw::Cupti& api) {
    api_ = api;
    cupti::Subscriber made = nullptr;
    call_cupti(api_.subscribe, &made, on_callback, this);
    handle_ = made;
    call_cupti(api_.enable_domain, 1, handle_, cupti::Domain::driver_api);
    call_cupti(api_.enable_domain, 1, handle_, cupti::Domain::resource);
    call_cupti(api_.activity_register_callbacks, on_buffer_requested, on_buffer_completed);
    for (const cupti::ActivityKind kind : traced_kinds) call_cupti(api_.activity_enable, kind);
    nodes_are_traced = true;
  }

  void stop() noexcept {
    nodes_are_traced = false;
    if (handle_ == nullptr || !driver_is_reachable()) return;
    for (const cupti::ActivityKind kind : traced_kinds) api_.activity_disable(kind);
    api_.activity_flush_all(static_cast<std::uint32_t>(cupti::Flush::forced));
    api_.unsubscribe(std::exchange(handle_, nullptr));
  }

  /// Calls `note` with the log of the context, if it has one.
  template <class Note>
  void with_log(std::uint32_t context_id, const Note& note) {
    const std::scoped_lock guard(logs_);
    const auto session = std::ranges::find(sessions_, context_id, &Session::context_id);
    if (session != sessions_.end()) note(*session->log);
  }
  /// For what CUPTI announces with no context, or with the calling thread's. IDs are unique in the process.
  template <class Note>
  void with_each_log(const Note& note) {
    const std::scoped_lock guard(logs_);
    for (const Session& session : sessions_) note(*session.log);
  }

  [[nodiscard]] std::uint64_t id_of(raw::Node node) const {
    std::uint64_t id = 0;
    api_.get_graph_node_id(node, &id);
    return id;
  }

  void hear_call(const cupti::CallData& call) {
    const std::string_view function = call.function;
    if (call.phase == cupti::CallPhase::enter && enqueues_work(function)) {
      const Labels labels = Labels::of_this_thread();
      with_each_log([&](ActivityLog& log) { log.note_call(call.correlation, labels); });
    } else if (function.starts_with("cuGraphLaunch")) {
      std::uint64_t now = 0;
      api_.get_timestamp(&now);
      with_each_log([&](ActivityLog& log) { log.note_return(call.correlation, now); });
    } else if (function.starts_with("cuGraphInstantiate")) {
      if (call.phase == cupti::CallPhase::exit) {
        for (const auto& [node, original] : clones()) note_clone(node, original);
      }
      clones().clear();
    }
  }

  /// Instantiating a graph clones its nodes, and then gives those of conditional bodies new IDs without a
  /// word. So a clone is asked for its ID when that is over, or when a kernel takes over a copy's or fill's
  /// ID.
  void note_clone(raw::Node node, std::uint64_t original) {
    const std::uint64_t id = id_of(node);
    with_each_log([&](ActivityLog& log) { log.note_copy(id, original); });
  }

  void hear_resource(cupti::ResourceEvent event, const cupti::ResourceData& resource) {
    const auto* graph = static_cast<const cupti::GraphData*>(resource.descriptor);
    if (event == cupti::ResourceEvent::node_created) {
      const std::uint64_t node = id_of(graph->node);
      const Labels labels = Labels::of_this_thread();
      with_each_log([&](ActivityLog& log) { log.note_node(node, graph->graph, labels); });
    } else if (event == cupti::ResourceEvent::node_cloned) {
      // The body of a nested conditional node may be a clone of a clone.
      const auto earlier = clones().find(graph->original_node);
      const std::uint64_t original =
          earlier != clones().end() ? earlier->second : id_of(graph->original_node);
      clones()[graph->node] = original;
    } else if (event == cupti::ResourceEvent::node_destroyed) {
      if (const auto clone = clones().extract(graph->node)) note_clone(clone.key(), clone.mapped());
    }
  }

  template <class Record>
  void hear_record(const Record& record, const char* name) {
    with_log(record.context, [&](ActivityLog& log) {
      log.note_activity({name != nullptr ? name : "a kernel", record.start, record.end, record.stream,
                         record.correlation, record.node, record.graph});
    });
  }

  void hear_records(std::uint8_t* buffer, std::size_t bytes) {
    cupti::Record* record = nullptr;
    while (api_.activity_get_next_record(buffer, bytes, &record) == cupti::Status::success) {
      if (record->kind == cupti::ActivityKind::kernel) {
        const auto& kernel = *reinterpret_cast<const cupti::KernelRecord*>(record);
        hear_record(kernel, kernel.name);
      } else if (record->kind == cupti::ActivityKind::copy || record->kind == cupti::ActivityKind::fill) {
        const auto& memory = *reinterpret_cast<const cupti::MemoryRecord*>(record);
        hear_record(memory, memory_work_name(memory));
      }
    }
  }

  static void on_callback(void* self, cupti::Domain domain, std::uint32_t id, const void* data) noexcept {
    or_log([&] {
      auto& subscriber = *static_cast<CuptiSubscriber*>(self);
      if (domain == cupti::Domain::driver_api)
        subscriber.hear_call(*static_cast<const cupti::CallData*>(data));
      if (domain == cupti::Domain::resource)
        subscriber.hear_resource(cupti::ResourceEvent{id}, *static_cast<const cupti::ResourceData*>(data));
    });
  }

  /// Without a buffer, CUPTI drops records and counts them.
  static void on_buffer_requested(std::uint8_t** buffer, std::size_t* bytes,
                                  std::size_t* max_records) noexcept {
    *buffer = static_cast<std::uint8_t*>(::operator new(buffer_bytes, std::nothrow));
    *bytes = *buffer != nullptr ? buffer_bytes : 0;
    *max_records = 0;
  }

  static void on_buffer_completed(raw::Context /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                                  std::size_t /*bytes*/, std::size_t valid) noexcept {
    or_log([&] { instance().hear_records(buffer, valid); });
    ::operator delete(buffer);
  }

  CacheLock control_;  ///< Held across calls into CUPTI.
  raw::Cupti api_;
  cupti::Subscriber handle_ = nullptr;
  /// CUPTI calls back from inside the driver, so this is never held across a call into either.
  Ranked<Rank::books> logs_;
  std::vector<Session> sessions_;  ///< Changing it takes both locks; reading it, either.
};

}  // namespace
}  // namespace detail

CuptiSession::CuptiSession(const Gpu& gpu) : gpu_(gpu) {
  detail::GpuState& state = detail::state_of(gpu);
  const auto api = state.library(Library::cupti).object.bind<raw::Cupti>();
  detail::begin_wait(*state.device, "beginning a CuptiSession");
  state.device->wait_for_all();
  const detail::DriverScope scope(state.context);
  log_ = detail::CuptiSubscriber::instance().add(api, state.context);
}

CuptiSession::~CuptiSession() { detail::CuptiSubscriber::instance().remove(*log_); }

Trace CuptiSession::take() const {
  const detail::GpuState& state = detail::state_of(gpu_);
  detail::begin_wait(*state.device, "taking a trace");
  state.device->wait_for_all();
  const detail::DriverScope scope(state.context);
  return detail::CuptiSubscriber::instance().take(*log_);
}

}  // namespace barecuda
