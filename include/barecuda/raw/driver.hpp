// The CUDA driver API. Every symbol is the one that the CUDA 12.4 driver exports under that exact name.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/raw/driver_types.hpp>
#include <barecuda/raw/table.hpp>

// clang-format off
#define BARECUDA_DRIVER_FUNCTIONS(X) \
  X(init, cuInit, required, Result, (unsigned)) \
  X(driver_get_version, cuDriverGetVersion, required, Result, (int*)) \
  X(get_error_name, cuGetErrorName, optional, Result, (Result, const char**)) \
  X(device_get_count, cuDeviceGetCount, required, Result, (int*)) \
  X(device_get, cuDeviceGet, required, Result, (int*, int)) \
  X(device_get_name, cuDeviceGetName, required, Result, (char*, int, int)) \
  X(device_get_uuid, cuDeviceGetUuid_v2, optional, Result, (Uuid*, int)) \
  X(device_get_pci_bus_id, cuDeviceGetPCIBusId, optional, Result, (char*, int, int)) \
  X(device_total_mem, cuDeviceTotalMem_v2, required, Result, (Size*, int)) \
  X(device_get_attribute, cuDeviceGetAttribute, required, Result, (int*, DeviceAttribute, int)) \
  X(device_can_access_peer, cuDeviceCanAccessPeer, optional, Result, (int*, int, int)) \
  X(primary_ctx_retain, cuDevicePrimaryCtxRetain, required, Result, (Context*, int)) \
  X(primary_ctx_release, cuDevicePrimaryCtxRelease_v2, required, Result, (int)) \
  X(ctx_get_current, cuCtxGetCurrent, required, Result, (Context*)) \
  X(ctx_set_current, cuCtxSetCurrent, required, Result, (Context)) \
  X(ctx_get_stream_priority_range, cuCtxGetStreamPriorityRange, optional, Result, (int*, int*)) \
  X(ctx_get_limit, cuCtxGetLimit, optional, Result, (Size*, Limit)) \
  X(ctx_set_limit, cuCtxSetLimit, optional, Result, (Limit, Size)) \
  X(stream_create, cuStreamCreateWithPriority, required, Result, (Stream*, unsigned, int)) \
  X(stream_destroy, cuStreamDestroy_v2, required, Result, (Stream)) \
  X(stream_synchronize, cuStreamSynchronize, required, Result, (Stream)) \
  X(stream_query, cuStreamQuery, optional, Result, (Stream)) \
  X(stream_wait_event, cuStreamWaitEvent, required, Result, (Stream, Event, unsigned)) \
  X(stream_get_ctx, cuStreamGetCtx, optional, Result, (Stream, Context*)) \
  X(launch_host_func, cuLaunchHostFunc, optional, Result, (Stream, HostFunction, void*)) \
  X(event_create, cuEventCreate, required, Result, (Event*, unsigned)) \
  X(event_destroy, cuEventDestroy_v2, required, Result, (Event)) \
  X(event_record, cuEventRecord, required, Result, (Event, Stream)) \
  X(event_query, cuEventQuery, required, Result, (Event)) \
  X(event_synchronize, cuEventSynchronize, required, Result, (Event)) \
  X(event_elapsed_time, cuEventElapsedTime, optional, Result, (float*, Event, Event)) \
  X(mem_get_info, cuMemGetInfo_v2, required, Result, (Size*, Size*)) \
  X(mem_alloc, cuMemAlloc_v2, required, Result, (Address*, Size)) \
  X(mem_free, cuMemFree_v2, required, Result, (Address)) \
  X(mem_host_alloc, cuMemHostAlloc, required, Result, (void**, Size, unsigned)) \
  X(mem_free_host, cuMemFreeHost, required, Result, (void*)) \
  X(mem_host_register, cuMemHostRegister_v2, optional, Result, (void*, Size, unsigned)) \
  X(mem_host_unregister, cuMemHostUnregister, optional, Result, (void*)) \
  X(mem_host_get_device_pointer, cuMemHostGetDevicePointer_v2, optional, Result, (Address*, void*, unsigned)) \
  X(mem_alloc_managed, cuMemAllocManaged, optional, Result, (Address*, Size, unsigned)) \
  X(mem_prefetch_async, cuMemPrefetchAsync_v2, optional, Result, (Address, Size, Location, unsigned, Stream)) \
  X(mem_get_allocation_granularity, cuMemGetAllocationGranularity, optional, Result, \
    (Size*, const AllocationProperties*, unsigned)) \
  X(mem_address_reserve, cuMemAddressReserve, optional, Result, \
    (Address*, Size, Size, Address, unsigned long long)) \
  X(mem_address_free, cuMemAddressFree, optional, Result, (Address, Size)) \
  X(mem_create, cuMemCreate, optional, Result, \
    (PhysicalMemory*, Size, const AllocationProperties*, unsigned long long)) \
  X(mem_release, cuMemRelease, optional, Result, (PhysicalMemory)) \
  X(mem_map, cuMemMap, optional, Result, (Address, Size, Size, PhysicalMemory, unsigned long long)) \
  X(mem_unmap, cuMemUnmap, optional, Result, (Address, Size)) \
  X(mem_set_access, cuMemSetAccess, optional, Result, (Address, Size, const AccessDescriptor*, Size)) \
  X(mem_pool_create, cuMemPoolCreate, optional, Result, (Pool*, const PoolProperties*)) \
  X(mem_pool_destroy, cuMemPoolDestroy, optional, Result, (Pool)) \
  X(mem_pool_set_attribute, cuMemPoolSetAttribute, optional, Result, (Pool, PoolAttribute, void*)) \
  X(mem_pool_get_attribute, cuMemPoolGetAttribute, optional, Result, (Pool, PoolAttribute, void*)) \
  X(mem_pool_set_access, cuMemPoolSetAccess, optional, Result, (Pool, const AccessDescriptor*, Size)) \
  X(mem_pool_trim_to, cuMemPoolTrimTo, optional, Result, (Pool, Size)) \
  X(mem_alloc_from_pool_async, cuMemAllocFromPoolAsync, optional, Result, (Address*, Size, Pool, Stream)) \
  X(mem_free_async, cuMemFreeAsync, optional, Result, (Address, Stream)) \
  X(pointer_get_attributes, cuPointerGetAttributes, optional, Result, \
    (unsigned, PointerAttribute*, void**, Address)) \
  X(memcpy_htod_async, cuMemcpyHtoDAsync_v2, required, Result, (Address, const void*, Size, Stream)) \
  X(memcpy_dtoh_async, cuMemcpyDtoHAsync_v2, required, Result, (void*, Address, Size, Stream)) \
  X(memcpy_dtod_async, cuMemcpyDtoDAsync_v2, optional, Result, (Address, Address, Size, Stream)) \
  X(memcpy_peer_async, cuMemcpyPeerAsync, optional, Result, \
    (Address, Context, Address, Context, Size, Stream)) \
  X(memset_d8_async, cuMemsetD8Async, optional, Result, (Address, unsigned char, Size, Stream)) \
  X(memset_d16_async, cuMemsetD16Async, optional, Result, (Address, unsigned short, Size, Stream)) \
  X(memset_d32_async, cuMemsetD32Async, optional, Result, (Address, unsigned, Size, Stream)) \
  X(array_3d_create, cuArray3DCreate_v2, optional, Result, (Array*, const ArrayDescriptor*)) \
  X(array_destroy, cuArrayDestroy, optional, Result, (Array)) \
  X(memcpy_3d_async, cuMemcpy3DAsync_v2, optional, Result, (const Copy3d*, Stream)) \
  X(tex_object_create, cuTexObjectCreate, optional, Result, \
    (TextureObject*, const ResourceDescriptor*, const TextureDescriptor*, const ResourceViewDescriptor*)) \
  X(tex_object_destroy, cuTexObjectDestroy, optional, Result, (TextureObject)) \
  X(module_load_data_ex, cuModuleLoadDataEx, required, Result, \
    (Module*, const void*, unsigned, JitOption*, void**)) \
  X(module_unload, cuModuleUnload, required, Result, (Module)) \
  X(module_get_function, cuModuleGetFunction, required, Result, (Entry*, Module, const char*)) \
  X(module_get_global, cuModuleGetGlobal_v2, optional, Result, (Address*, Size*, Module, const char*)) \
  X(func_get_attribute, cuFuncGetAttribute, required, Result, (int*, FunctionAttribute, Entry)) \
  X(func_set_attribute, cuFuncSetAttribute, optional, Result, (Entry, FunctionAttribute, int)) \
  X(func_get_param_info, cuFuncGetParamInfo, optional, Result, (Entry, Size, Size*, Size*)) \
  X(occupancy_max_active_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, optional, Result, \
    (int*, Entry, int, Size)) \
  X(occupancy_max_active_clusters, cuOccupancyMaxActiveClusters, optional, Result, \
    (int*, Entry, const LaunchConfig*)) \
  X(launch_kernel, cuLaunchKernel, required, Result, \
    (Entry, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, void**)) \
  X(launch_kernel_ex, cuLaunchKernelEx, optional, Result, (const LaunchConfig*, Entry, void**, void**)) \
  X(tensor_map_encode_tiled, cuTensorMapEncodeTiled, optional, Result, \
    (TensorMapBytes*, int, unsigned, void*, const std::uint64_t*, const std::uint64_t*, const unsigned*, const unsigned*, int, int, int, int)) \
  X(tensor_map_encode_im2col, cuTensorMapEncodeIm2col, optional, Result, \
    (TensorMapBytes*, int, unsigned, void*, const std::uint64_t*, const std::uint64_t*, const int*, const int*, unsigned, unsigned, const unsigned*, int, int, int, int)) \
  X(thread_exchange_capture_mode, cuThreadExchangeStreamCaptureMode, optional, Result, (CaptureMode*)) \
  X(stream_begin_capture, cuStreamBeginCapture_v2, optional, Result, (Stream, CaptureMode)) \
  X(stream_begin_capture_to_graph, cuStreamBeginCaptureToGraph, optional, Result, \
    (Stream, Graph, const Node*, const EdgeData*, Size, CaptureMode)) \
  X(stream_end_capture, cuStreamEndCapture, optional, Result, (Stream, Graph*)) \
  X(stream_is_capturing, cuStreamIsCapturing, optional, Result, (Stream, CaptureStatus*)) \
  X(stream_get_capture_info, cuStreamGetCaptureInfo_v3, optional, Result, \
    (Stream, CaptureStatus*, std::uint64_t*, Graph*, const Node**, const EdgeData**, Size*)) \
  X(stream_update_capture_dependencies, cuStreamUpdateCaptureDependencies_v2, optional, Result, \
    (Stream, Node*, const EdgeData*, Size, unsigned)) \
  X(graph_get_nodes, cuGraphGetNodes, optional, Result, (Graph, Node*, Size*)) \
  X(graph_add_node, cuGraphAddNode_v2, optional, Result, \
    (Node*, Graph, const Node*, const EdgeData*, Size, NodeParameters*)) \
  X(graph_conditional_handle_create, cuGraphConditionalHandleCreate, optional, Result, \
    (std::uint64_t*, Graph, Context, unsigned, unsigned)) \
  X(graph_destroy, cuGraphDestroy, optional, Result, (Graph)) \
  X(graph_instantiate, cuGraphInstantiateWithFlags, optional, Result, \
    (GraphExec*, Graph, unsigned long long)) \
  X(graph_exec_update, cuGraphExecUpdate_v2, optional, Result, (GraphExec, Graph, UpdateResult*)) \
  X(graph_exec_destroy, cuGraphExecDestroy, optional, Result, (GraphExec)) \
  X(graph_launch, cuGraphLaunch, optional, Result, (GraphExec, Stream))
// clang-format on

namespace barecuda {
class Gpu;
}

namespace barecuda::raw {

/// The driver's functions. Get the table from `raw::driver`.
struct Driver {
  BARECUDA_RAW_TABLE(BARECUDA_DRIVER_FUNCTIONS)
};

/// The table that the `Gpu` itself calls. Work that goes around `Stream::enqueue` is neither ordered nor
/// captured.
BARECUDA_API const Driver& driver(const Gpu& gpu) noexcept;
/// The device's primary context.
BARECUDA_API Context context(const Gpu& gpu) noexcept;

}  // namespace barecuda::raw
