#include <algorithm>
#include <atomic>
#include <cstdio>

#include "base/os/process.hpp"
#include "sim/driver/api.hpp"
#include "sim/driver/models.hpp"

namespace barecuda::sim {
namespace {

constinit thread_local Device* current_context = nullptr;
constinit std::atomic<int> started_in{0};

void configure(Machine& state, const testing::SimulatedMachine& config) {
  state.config = config;
  state.config.devices.resize(std::min(config.devices.size(), max_devices));
  state.release = to_string(config.release);
  state.random.seed(config.schedule_seed);
  for (std::size_t i = 0; i < state.config.devices.size(); ++i) {
    state.devices[i].config = config.devices[i];
    state.default_streams[i].device = &state.devices[i];
  }
}

constexpr auto architectures = std::to_array<Architecture>({
    {{7, 0}, 2048, 32, 96},
    {{7, 5}, 1024, 16, 64},
    {{8, 0}, 2048, 32, 164},
    {{8, 6}, 1536, 16, 100},
    {{8, 7}, 1536, 16, 164},
    {{8, 8}, 1536, 16, 100},
    {{8, 9}, 1536, 24, 100},
    {{9, 0}, 2048, 32, 228, 16},
    {{10, 0}, 2048, 32, 228, 16},
    {{10, 1}, 1536, 24, 228, 8},  // Thor, which CUDA 13 calls 11.0.
    {{10, 3}, 2048, 32, 228, 16},
    {{10, 7}, 1024, 16, 228, 16},
    {{11, 0}, 1536, 24, 228, 8},
    {{12, 0}, 1536, 24, 100, 8},
});

struct LimitRange {
  std::size_t initial;
  std::size_t most;
  std::size_t unit;
};

LimitRange limit_range(const Device& device, raw::Limit limit) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  switch (limit) {
    case raw::Limit::stack_size: return {1024, mebibyte / 2, 16};
    case raw::Limit::printf_fifo_size: return {mebibyte, device.config.memory_bytes, 1};
    case raw::Limit::malloc_heap_size: return {8 * mebibyte, device.config.memory_bytes, 1};
    case raw::Limit::max_l2_fetch_granularity: return {64, 128, 32};
    case raw::Limit::persisting_l2_cache_size:
      require(device.config.capability.major >= 8, Result::unsupported_limit);
      return {0, mebibyte / 2, 1};
  }
  throw Status(Result::unsupported_limit);
}

}  // namespace

const Architecture& architecture_of(const Device& device) {
  const auto above =
      std::ranges::upper_bound(architectures, device.config.capability, {}, &Architecture::capability);
  return above == architectures.begin() ? *above : *(above - 1);
}

Machine& machine() {
  // Never destroyed: a program's globals may still call the driver as it exits.
  static Machine& state = []() -> Machine& {
    auto& fresh = *new Machine;
    // With no `Simulator` there can be no stand-ins, so the kernels themselves must run.
    configure(fresh, {.run_ptx = true});
    return fresh;
  }();
  return state;
}

std::recursive_mutex& lock() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

void reset_machine(const testing::SimulatedMachine& config) {
  const std::scoped_lock guard(lock());
  while (!machine().memory.empty()) release(machine().memory.begin()->first);
  machine().reservations.clear();  // Their memory refers to the devices.
  machine().physical = {};
  machine() = {};
  configure(machine(), config);
  current_context = nullptr;
}

Device& healthy(Device& device) {
  require(device.fault == Result::success, device.fault);
  return device;
}

Device& current() {
  require(current_context != nullptr && current_context->retains > 0, Result::invalid_context);
  return healthy(*current_context);
}

Device& device_at(int ordinal) {
  const auto index = static_cast<std::size_t>(ordinal);
  require(index < machine().config.devices.size(), Result::invalid_device);
  return machine().devices[index];
}

const testing::SimulatedDevice* current_device() {
  return current_context == nullptr ? nullptr : &current_context->config;
}

api::Guard::Guard() {
  const int parent = started_in;
  require(parent == 0 || parent == detail::os::process_id(), Result::not_initialized);
  held_ = std::unique_lock(lock());
}

void api::init(unsigned flags) {
  require(flags == 0);
  require(!machine().config.devices.empty(), Result::no_device);
  started_in = detail::os::process_id();
}

void api::driver_get_version(int* level) {
  *level = machine().config.cuda.major * 1000 + machine().config.cuda.minor * 10;
}

void api::get_error_name(Result result, const char** name) {
  *name = raw::name_of(result);
  require(*name != nullptr);
}

void api::device_get_count(int* count) { *count = static_cast<int>(machine().config.devices.size()); }

void api::device_get(int* device, int ordinal) {
  device_at(ordinal);
  *device = ordinal;
}

void api::device_get_name(char* name, int length, int device) {
  std::snprintf(name, static_cast<std::size_t>(length), "%s", device_at(device).config.name.c_str());
}

void api::device_get_uuid(Uuid* uuid, int device) {
  device_at(device);
  std::mt19937 random(static_cast<unsigned>(device));
  for (unsigned char& byte : uuid->bytes) byte = static_cast<unsigned char>(random());
}

void api::device_get_pci_bus_id(char* text, int length, int device) {
  device_at(device);
  std::snprintf(text, static_cast<std::size_t>(length), "0000:%X:00.0",
                0x3BU + 0x10U * static_cast<unsigned>(device));
}

void api::device_total_mem(Size* bytes, int device) { *bytes = device_at(device).config.memory_bytes; }

void api::device_get_attribute(int* value, DeviceAttribute attribute, int device) {
  const testing::SimulatedDevice& config = device_at(device).config;
  const Architecture& sm = architecture_of(device_at(device));
  *value = [&] {
    using enum DeviceAttribute;
    switch (attribute) {
      case max_threads_per_block:
      case max_block_dim_x:
      case max_block_dim_y: return 1024;
      case max_block_dim_z: return 64;
      case max_grid_dim_x: return 0x7fffffff;
      case max_grid_dim_y:
      case max_grid_dim_z: return 65535;
      case multiprocessor_count: return config.sm_count;
      case l2_cache_size: return model_of(config).l2_kib * 1024;
      case clock_rate: return model_of(config).megahertz * 1000;
      case memory_clock_rate: return model_of(config).memory_megahertz * 1000;
      case global_memory_bus_width: return model_of(config).bus_bits;
      case max_threads_per_multiprocessor: return sm.threads;
      case compute_capability_major: return config.capability.major;
      case compute_capability_minor: return config.capability.minor;
      case max_shared_memory_per_multiprocessor: return sm.shared_kib * 1024;
      case max_shared_memory_per_block_optin: return sm.shared_bytes_per_block();
      case texture_alignment: return static_cast<int>(allocation_alignment);
      case texture_pitch_alignment: return static_cast<int>(texture_row_alignment);
      case integrated: return config.integrated ? 1 : 0;
      case concurrent_managed_access:
      case read_only_host_register_supported: return config.integrated ? 0 : 1;
      case managed_memory:
      case host_register_supported:
      case virtual_memory_management_supported:
      case cooperative_launch: return 1;
      case memory_pools_supported: return config.memory_pools ? 1 : 0;
      case cluster_launch: return config.capability.major >= 9 ? 1 : 0;
    }
    throw Status(Result::invalid_value);
  }();
}

void api::device_can_access_peer(int* possible, int device, int peer) {
  *possible = &device_at(device) != &device_at(peer) ? 1 : 0;
}

void api::primary_ctx_retain(Context* context, int device) {
  Device& retained = healthy(device_at(device));
  ++retained.retains;
  *context = reinterpret_cast<Context>(&retained);
}

void api::primary_ctx_release(int device) {
  Device& released = device_at(device);
  require(released.retains > 0, Result::invalid_context);
  if (--released.retains != 0) return;
  run_everything(released);
  released.limits.clear();
}

void api::ctx_get_current(Context* context) { *context = reinterpret_cast<Context>(current_context); }

void api::ctx_set_current(Context context) { current_context = reinterpret_cast<Device*>(context); }

void api::ctx_get_stream_priority_range(int* least, int* greatest) {
  current();
  *least = 0;
  *greatest = -5;
}

void api::ctx_get_limit(Size* value, Limit limit) {
  const Device& device = current();
  const auto set = device.limits.find(limit);
  *value = set != device.limits.end() ? set->second : limit_range(device, limit).initial;
}

void api::ctx_set_limit(Limit limit, Size value) {
  Device& device = current();
  forbid_unsafe_call();
  const LimitRange range = limit_range(device, limit);
  require(value <= range.most);
  device.limits[limit] = (value + range.unit - 1) / range.unit * range.unit;
}

}  // namespace barecuda::sim
