// The activity and callback APIs of CUPTI, through which a `CuptiSession` times kernels.
#pragma once

#include <barecuda/raw/driver_types.hpp>
#include <barecuda/raw/table.hpp>

#include <array>
#include <cstdint>

struct CUpti_Subscriber_st;

// clang-format off
#define BARECUDA_CUPTI_STATUSES(E) \
  E(success, CUPTI_SUCCESS, 0) \
  E(invalid_parameter, CUPTI_ERROR_INVALID_PARAMETER, 1) \
  E(invalid_device, CUPTI_ERROR_INVALID_DEVICE, 2) \
  E(out_of_memory, CUPTI_ERROR_OUT_OF_MEMORY, 8) \
  E(max_limit_reached, CUPTI_ERROR_MAX_LIMIT_REACHED, 12) \
  E(not_compatible, CUPTI_ERROR_NOT_COMPATIBLE, 14) \
  E(not_initialized, CUPTI_ERROR_NOT_INITIALIZED, 15) \
  E(not_supported, CUPTI_ERROR_NOT_SUPPORTED, 27) \
  E(insufficient_privileges, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, 35) \
  E(multiple_subscribers, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, 39) \
  E(unknown, CUPTI_ERROR_UNKNOWN, 999)

#define BARECUDA_CUPTI_ACTIVITY_KINDS(E) \
  E(copy, CUPTI_ACTIVITY_KIND_MEMCPY, 1) \
  E(fill, CUPTI_ACTIVITY_KIND_MEMSET, 2) \
  E(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 10)

#define BARECUDA_CUPTI_COPY_KINDS(E) \
  E(host_to_device, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, 1) \
  E(device_to_host, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 2) \
  E(device_to_device, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, 8)

#define BARECUDA_CUPTI_DOMAINS(E) \
  E(driver_api, CUPTI_CB_DOMAIN_DRIVER_API, 1) \
  E(resource, CUPTI_CB_DOMAIN_RESOURCE, 3)

#define BARECUDA_CUPTI_RESOURCE_EVENTS(E) \
  E(node_created, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, 13) \
  E(node_destroyed, CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING, 14) \
  E(node_cloned, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, 20)

#define BARECUDA_CUPTI_CALL_PHASES(E) \
  E(enter, CUPTI_API_ENTER, 0) \
  E(exit, CUPTI_API_EXIT, 1)

#define BARECUDA_CUPTI_FLUSHES(E) \
  E(forced, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, 1)

#define BARECUDA_CUPTI_FUNCTIONS(X) \
  X(get_version, cuptiGetVersion, required, cupti::Status, (std::uint32_t*)) \
  X(get_timestamp, cuptiGetTimestamp, required, cupti::Status, (std::uint64_t*)) \
  X(get_context_id, cuptiGetContextId, required, cupti::Status, (Context, std::uint32_t*)) \
  X(get_graph_node_id, cuptiGetGraphNodeId, required, cupti::Status, (Node, std::uint64_t*)) \
  X(subscribe, cuptiSubscribe, required, cupti::Status, (cupti::Subscriber*, cupti::Callback, void*)) \
  X(unsubscribe, cuptiUnsubscribe, required, cupti::Status, (cupti::Subscriber)) \
  X(enable_domain, cuptiEnableDomain, required, cupti::Status, (std::uint32_t, cupti::Subscriber, cupti::Domain)) \
  X(activity_register_callbacks, cuptiActivityRegisterCallbacks, required, cupti::Status, \
    (cupti::BufferRequested, cupti::BufferCompleted)) \
  X(activity_enable, cuptiActivityEnable, required, cupti::Status, (cupti::ActivityKind)) \
  X(activity_disable, cuptiActivityDisable, required, cupti::Status, (cupti::ActivityKind)) \
  X(activity_flush_all, cuptiActivityFlushAll, required, cupti::Status, (std::uint32_t)) \
  X(activity_get_next_record, cuptiActivityGetNextRecord, required, cupti::Status, \
    (std::uint8_t*, Size, cupti::Record**)) \
  X(activity_get_num_dropped_records, cuptiActivityGetNumDroppedRecords, required, cupti::Status, \
    (Context, std::uint32_t, Size*))
// clang-format on

namespace barecuda::raw {

/// CUPTI's enums, callbacks and records.
namespace cupti {

enum class Status : int { BARECUDA_CUPTI_STATUSES(BARECUDA_RAW_ENUMERATOR) };
enum class ActivityKind : int { BARECUDA_CUPTI_ACTIVITY_KINDS(BARECUDA_RAW_ENUMERATOR) };
enum class CopyKind : std::uint8_t { BARECUDA_CUPTI_COPY_KINDS(BARECUDA_RAW_ENUMERATOR) };
enum class Domain : int { BARECUDA_CUPTI_DOMAINS(BARECUDA_RAW_ENUMERATOR) };
enum class ResourceEvent : std::uint32_t { BARECUDA_CUPTI_RESOURCE_EVENTS(BARECUDA_RAW_ENUMERATOR) };
enum class CallPhase : int { BARECUDA_CUPTI_CALL_PHASES(BARECUDA_RAW_ENUMERATOR) };
enum class Flush : std::uint32_t { BARECUDA_CUPTI_FLUSHES(BARECUDA_RAW_ENUMERATOR) };

using Subscriber = CUpti_Subscriber_st*;
using Callback = void (*)(void* user, Domain domain, std::uint32_t id, const void* data);
using BufferRequested = void (*)(std::uint8_t** buffer, Size* bytes, Size* max_records);
using BufferCompleted = void (*)(Context, std::uint32_t stream, std::uint8_t* buffer, Size bytes, Size valid);

// CUPTI extends these structs at their end. Each is declared as far as the last member that barecuda reads.

struct CallData {
  CallPhase phase{};
  const char* function = nullptr;
  std::array<const void*, 3> unread{};
  Context context = nullptr;
  std::uint32_t context_id = 0;
  std::uint64_t* scratch = nullptr;
  std::uint32_t correlation = 0;
};

struct ResourceData {
  Context context = nullptr;
  Stream stream = nullptr;
  const void* descriptor = nullptr;
};

struct GraphData {
  Graph graph = nullptr;
  Graph original_graph = nullptr;
  Node node = nullptr;
  Node original_node = nullptr;
};

struct alignas(8) Record {
  ActivityKind kind{};
};

/// Times are in nanoseconds, and are 0 where CUPTI could not take them.
struct KernelRecord {
  ActivityKind kind = ActivityKind::kernel;
  std::array<std::uint32_t, 3> configuration{};
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t completed = 0;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
  std::array<std::int32_t, 10> geometry{};
  std::uint32_t correlation = 0;
  std::int64_t grid_id = 0;
  const char* name = nullptr;
  std::array<std::uint64_t, 4> unread{};
  std::uint64_t node = 0;
  std::uint32_t shared_limit = 0;
  std::uint32_t graph = 0;
};

/// The record of a copy. A fill's record is the same, except that it has no `direction`.
/// A copy's record, or but for `direction` a fill's.
struct MemoryRecord {
  ActivityKind kind{};
  CopyKind direction{};
  std::uint64_t bytes = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
  std::uint32_t correlation = 0;
  std::array<std::uint64_t, 2> unread{};
  std::uint64_t node = 0;
  std::uint32_t graph = 0;
};

}  // namespace cupti

/// The CUPTI functions that a `CuptiSession` calls.
struct Cupti {
  BARECUDA_RAW_TABLE(BARECUDA_CUPTI_FUNCTIONS)
};

}  // namespace barecuda::raw
