// The enums of cuda.h, with the values that barecuda uses.
#pragma once

#include <barecuda/raw/table.hpp>

// clang-format off
#define BARECUDA_DRIVER_RESULTS(E) \
  E(success, CUDA_SUCCESS, 0) \
  E(invalid_value, CUDA_ERROR_INVALID_VALUE, 1) \
  E(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2) \
  E(not_initialized, CUDA_ERROR_NOT_INITIALIZED, 3) \
  E(deinitialized, CUDA_ERROR_DEINITIALIZED, 4) \
  E(stub_library, CUDA_ERROR_STUB_LIBRARY, 34) \
  E(device_unavailable, CUDA_ERROR_DEVICE_UNAVAILABLE, 46) \
  E(no_device, CUDA_ERROR_NO_DEVICE, 100) \
  E(invalid_device, CUDA_ERROR_INVALID_DEVICE, 101) \
  E(device_not_licensed, CUDA_ERROR_DEVICE_NOT_LICENSED, 102) \
  E(invalid_image, CUDA_ERROR_INVALID_IMAGE, 200) \
  E(invalid_context, CUDA_ERROR_INVALID_CONTEXT, 201) \
  E(no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU, 209) \
  E(ecc_uncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE, 214) \
  E(unsupported_limit, CUDA_ERROR_UNSUPPORTED_LIMIT, 215) \
  E(invalid_ptx, CUDA_ERROR_INVALID_PTX, 218) \
  E(nvlink_uncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE, 220) \
  E(jit_compiler_not_found, CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221) \
  E(unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
  E(jit_compilation_disabled, CUDA_ERROR_JIT_COMPILATION_DISABLED, 223) \
  E(operating_system, CUDA_ERROR_OPERATING_SYSTEM, 304) \
  E(invalid_handle, CUDA_ERROR_INVALID_HANDLE, 400) \
  E(illegal_state, CUDA_ERROR_ILLEGAL_STATE, 401) \
  E(not_found, CUDA_ERROR_NOT_FOUND, 500) \
  E(not_ready, CUDA_ERROR_NOT_READY, 600) \
  E(illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
  E(launch_out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701) \
  E(launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
  E(assert_failed, CUDA_ERROR_ASSERT, 710) \
  E(host_memory_already_registered, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, 712) \
  E(host_memory_not_registered, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, 713) \
  E(hardware_stack_error, CUDA_ERROR_HARDWARE_STACK_ERROR, 714) \
  E(illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION, 715) \
  E(misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS, 716) \
  E(invalid_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE, 717) \
  E(invalid_pc, CUDA_ERROR_INVALID_PC, 718) \
  E(launch_failed, CUDA_ERROR_LAUNCH_FAILED, 719) \
  E(cooperative_launch_too_large, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720) \
  E(not_supported, CUDA_ERROR_NOT_SUPPORTED, 801) \
  E(system_not_ready, CUDA_ERROR_SYSTEM_NOT_READY, 802) \
  E(system_driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803) \
  E(compat_not_supported_on_device, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804) \
  E(mps_connection_failed, CUDA_ERROR_MPS_CONNECTION_FAILED, 805) \
  E(mps_rpc_failure, CUDA_ERROR_MPS_RPC_FAILURE, 806) \
  E(mps_server_not_ready, CUDA_ERROR_MPS_SERVER_NOT_READY, 807) \
  E(mps_max_clients_reached, CUDA_ERROR_MPS_MAX_CLIENTS_REACHED, 808) \
  E(mps_max_connections_reached, CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED, 809) \
  E(mps_client_terminated, CUDA_ERROR_MPS_CLIENT_TERMINATED, 810) \
  E(stream_capture_unsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900) \
  E(stream_capture_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901) \
  E(stream_capture_unjoined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED, 904) \
  E(stream_capture_isolation, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, 905) \
  E(captured_event, CUDA_ERROR_CAPTURED_EVENT, 907) \
  E(graph_exec_update_failure, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, 910) \
  E(external_device, CUDA_ERROR_EXTERNAL_DEVICE, 911) \
  E(invalid_cluster_size, CUDA_ERROR_INVALID_CLUSTER_SIZE, 912) \
  E(unknown, CUDA_ERROR_UNKNOWN, 999)

#define BARECUDA_DRIVER_DEVICE_ATTRIBUTES(E) \
  E(max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
  E(max_block_dim_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2) \
  E(max_block_dim_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3) \
  E(max_block_dim_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4) \
  E(max_grid_dim_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5) \
  E(max_grid_dim_y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6) \
  E(max_grid_dim_z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7) \
  E(clock_rate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13) \
  E(texture_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 14) \
  E(multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
  E(integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, 18) \
  E(memory_clock_rate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36) \
  E(global_memory_bus_width, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37) \
  E(l2_cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
  E(max_threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
  E(texture_pitch_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 51) \
  E(compute_capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  E(compute_capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  E(max_shared_memory_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
  E(managed_memory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 83) \
  E(concurrent_managed_access, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89) \
  E(cooperative_launch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 95) \
  E(max_shared_memory_per_block_optin, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  E(host_register_supported, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 99) \
  E(virtual_memory_management_supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102) \
  E(read_only_host_register_supported, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED, 113) \
  E(memory_pools_supported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115) \
  E(cluster_launch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 120)

#define BARECUDA_DRIVER_FUNCTION_ATTRIBUTES(E) \
  E(max_threads_per_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
  E(shared_size_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
  E(local_size_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3) \
  E(num_regs, CU_FUNC_ATTRIBUTE_NUM_REGS, 4) \
  E(max_dynamic_shared_size_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
  E(required_cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11) \
  E(required_cluster_height, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 12) \
  E(required_cluster_depth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 13) \
  E(non_portable_cluster_size_allowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)

#define BARECUDA_DRIVER_POOL_ATTRIBUTES(E) \
  E(release_threshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4) \
  E(reserved_mem_current, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 5)

#define BARECUDA_DRIVER_POINTER_ATTRIBUTES(E) \
  E(memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
  E(is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, 8) \
  E(device_ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)

#define BARECUDA_DRIVER_MEMORY_TYPES(E) \
  E(host, CU_MEMORYTYPE_HOST, 1) \
  E(device, CU_MEMORYTYPE_DEVICE, 2) \
  E(array, CU_MEMORYTYPE_ARRAY, 3) \
  E(unified, CU_MEMORYTYPE_UNIFIED, 4)

#define BARECUDA_DRIVER_JIT_OPTIONS(E) \
  E(error_log_buffer, CU_JIT_ERROR_LOG_BUFFER, 5) \
  E(error_log_buffer_size_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)

#define BARECUDA_DRIVER_CAPTURE_MODES(E) \
  E(global, CU_STREAM_CAPTURE_MODE_GLOBAL, 0) \
  E(local, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1) \
  E(relaxed, CU_STREAM_CAPTURE_MODE_RELAXED, 2)

#define BARECUDA_DRIVER_CAPTURE_STATUSES(E) \
  E(none, CU_STREAM_CAPTURE_STATUS_NONE, 0) \
  E(active, CU_STREAM_CAPTURE_STATUS_ACTIVE, 1) \
  E(invalidated, CU_STREAM_CAPTURE_STATUS_INVALIDATED, 2)

#define BARECUDA_DRIVER_LAUNCH_ATTRIBUTES(E) \
  E(cooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2) \
  E(cluster_dimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4) \
  E(programmatic_stream_serialization, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)

#define BARECUDA_DRIVER_CONDITIONAL_TYPES(E) \
  E(once, CU_GRAPH_COND_TYPE_IF, 0) \
  E(loop, CU_GRAPH_COND_TYPE_WHILE, 1)

#define BARECUDA_DRIVER_LIMITS(E) \
  E(stack_size, CU_LIMIT_STACK_SIZE, 0) \
  E(printf_fifo_size, CU_LIMIT_PRINTF_FIFO_SIZE, 1) \
  E(malloc_heap_size, CU_LIMIT_MALLOC_HEAP_SIZE, 2) \
  E(max_l2_fetch_granularity, CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 5) \
  E(persisting_l2_cache_size, CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 6)

#define BARECUDA_DRIVER_ARRAY_FORMATS(E) \
  E(u8, CU_AD_FORMAT_UNSIGNED_INT8, 1) \
  E(u16, CU_AD_FORMAT_UNSIGNED_INT16, 2) \
  E(u32, CU_AD_FORMAT_UNSIGNED_INT32, 3) \
  E(i8, CU_AD_FORMAT_SIGNED_INT8, 8) \
  E(i16, CU_AD_FORMAT_SIGNED_INT16, 9) \
  E(i32, CU_AD_FORMAT_SIGNED_INT32, 10) \
  E(f16, CU_AD_FORMAT_HALF, 16) \
  E(f32, CU_AD_FORMAT_FLOAT, 32)

#define BARECUDA_DRIVER_RESOURCE_TYPES(E) \
  E(array, CU_RESOURCE_TYPE_ARRAY, 0) \
  E(linear, CU_RESOURCE_TYPE_LINEAR, 2) \
  E(pitched, CU_RESOURCE_TYPE_PITCH2D, 3)

#define BARECUDA_DRIVER_ADDRESS_MODES(E) \
  E(wrap, CU_TR_ADDRESS_MODE_WRAP, 0) \
  E(clamp, CU_TR_ADDRESS_MODE_CLAMP, 1) \
  E(mirror, CU_TR_ADDRESS_MODE_MIRROR, 2) \
  E(border, CU_TR_ADDRESS_MODE_BORDER, 3)

#define BARECUDA_DRIVER_FILTER_MODES(E) \
  E(point, CU_TR_FILTER_MODE_POINT, 0) \
  E(linear, CU_TR_FILTER_MODE_LINEAR, 1)

#define BARECUDA_DRIVER_CONSTANTS(E) \
  E(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1) \
  E(event_disable_timing, CU_EVENT_DISABLE_TIMING, 2) \
  E(host_alloc_portable, CU_MEMHOSTALLOC_PORTABLE, 1) \
  E(host_register_portable, CU_MEMHOSTREGISTER_PORTABLE, 1) \
  E(host_register_device_map, CU_MEMHOSTREGISTER_DEVICEMAP, 2) \
  E(host_register_read_only, CU_MEMHOSTREGISTER_READ_ONLY, 8) \
  E(attach_global, CU_MEM_ATTACH_GLOBAL, 1) \
  E(granularity_minimum, CU_MEM_ALLOC_GRANULARITY_MINIMUM, 0) \
  E(texture_read_as_integer, CU_TRSF_READ_AS_INTEGER, 1) \
  E(texture_normalized_coordinates, CU_TRSF_NORMALIZED_COORDINATES, 2) \
  E(allocation_pinned, CU_MEM_ALLOCATION_TYPE_PINNED, 1) \
  E(location_device, CU_MEM_LOCATION_TYPE_DEVICE, 1) \
  E(location_host, CU_MEM_LOCATION_TYPE_HOST, 2) \
  E(access_read_write, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3) \
  E(node_conditional, CU_GRAPH_NODE_TYPE_CONDITIONAL, 13) \
  E(set_capture_dependencies, CU_STREAM_SET_CAPTURE_DEPENDENCIES, 1)
// clang-format on

namespace barecuda::raw {

enum class Result : int { BARECUDA_DRIVER_RESULTS(BARECUDA_RAW_ENUMERATOR) };
enum class DeviceAttribute : int { BARECUDA_DRIVER_DEVICE_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class FunctionAttribute : int { BARECUDA_DRIVER_FUNCTION_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class PoolAttribute : int { BARECUDA_DRIVER_POOL_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class PointerAttribute : int { BARECUDA_DRIVER_POINTER_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class MemoryType : int { BARECUDA_DRIVER_MEMORY_TYPES(BARECUDA_RAW_ENUMERATOR) };
enum class JitOption : int { BARECUDA_DRIVER_JIT_OPTIONS(BARECUDA_RAW_ENUMERATOR) };
enum class CaptureMode : int { BARECUDA_DRIVER_CAPTURE_MODES(BARECUDA_RAW_ENUMERATOR) };
enum class CaptureStatus : int { BARECUDA_DRIVER_CAPTURE_STATUSES(BARECUDA_RAW_ENUMERATOR) };
enum class LaunchAttributeId : int { BARECUDA_DRIVER_LAUNCH_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class ConditionalType : int { BARECUDA_DRIVER_CONDITIONAL_TYPES(BARECUDA_RAW_ENUMERATOR) };
enum class Limit : int { BARECUDA_DRIVER_LIMITS(BARECUDA_RAW_ENUMERATOR) };
enum class ArrayFormat : int { BARECUDA_DRIVER_ARRAY_FORMATS(BARECUDA_RAW_ENUMERATOR) };
enum class ResourceType : int { BARECUDA_DRIVER_RESOURCE_TYPES(BARECUDA_RAW_ENUMERATOR) };
enum class AddressMode : int { BARECUDA_DRIVER_ADDRESS_MODES(BARECUDA_RAW_ENUMERATOR) };
enum class FilterMode : int { BARECUDA_DRIVER_FILTER_MODES(BARECUDA_RAW_ENUMERATOR) };

/// Flags and field values that the driver takes as plain integers.
enum DriverConstant : unsigned { BARECUDA_DRIVER_CONSTANTS(BARECUDA_RAW_ENUMERATOR) };

/// NVIDIA's name, for the results listed here; null for others.
constexpr const char* name_of(Result result) noexcept {
  switch (static_cast<int>(result)) {
    BARECUDA_DRIVER_RESULTS(BARECUDA_RAW_NAME_CASE)
    default: return nullptr;
  }
}

}  // namespace barecuda::raw
