// Every member of the raw tables, by name. tests/abi holds their signatures to NVIDIA's.

#include <barecuda/raw/cublas.hpp>
#include <barecuda/raw/cublas_lt.hpp>
#include <barecuda/raw/cudnn.hpp>
#include <barecuda/raw/curand.hpp>
#include <barecuda/raw/driver.hpp>
#include <barecuda/raw/nccl.hpp>
#include <barecuda/raw/nvjitlink.hpp>
#include <barecuda/raw/nvrtc.hpp>

namespace barecuda::raw {
namespace {

template <class... Signatures>
constexpr bool exist(const Function<Signatures>&... functions) {
  return ((functions.name != nullptr) && ...);
}

static_assert([](const Cublas& t) {
  return exist(t.get_property, t.create, t.destroy, t.set_stream, t.set_workspace, t.set_math_mode,
               t.set_pointer_mode, t.sgemm);
}({}));

static_assert([](const CublasLt& t) {
  return exist(t.get_property, t.create, t.destroy, t.operation_create, t.operation_destroy, t.operation_set,
               t.layout_create, t.layout_destroy, t.layout_set, t.preference_create, t.preference_destroy,
               t.preference_set, t.heuristic, t.algo_init, t.algo_check, t.algo_capability, t.algo_get,
               t.algo_set, t.matmul);
}({}));

static_assert([](const Cudnn& t) {
  return exist(t.get_property, t.status_name, t.last_error, t.create, t.destroy, t.set_stream,
               t.descriptor_create, t.descriptor_destroy, t.set, t.get, t.finalize, t.execute);
}({}));

static_assert([](const Curand& t) {
  return exist(t.get_property, t.create, t.destroy, t.set_stream, t.set_seed, t.set_offset, t.uniform,
               t.uniform_double, t.normal, t.normal_double);
}({}));

static_assert([](const Driver& t) {
  return exist(t.init, t.driver_get_version, t.get_error_name, t.device_get_count, t.device_get,
               t.device_get_name, t.device_total_mem, t.device_get_attribute, t.device_can_access_peer,
               t.primary_ctx_retain, t.primary_ctx_release, t.ctx_get_current, t.ctx_set_current,
               t.ctx_get_stream_priority_range, t.stream_create, t.stream_destroy, t.stream_synchronize,
               t.stream_query, t.stream_wait_event, t.stream_get_ctx, t.launch_host_func, t.event_create,
               t.event_destroy, t.event_record, t.event_query, t.event_synchronize, t.event_elapsed_time,
               t.mem_get_info, t.mem_alloc, t.mem_free, t.mem_host_alloc, t.mem_free_host, t.mem_pool_create,
               t.mem_pool_destroy, t.mem_pool_set_attribute, t.mem_pool_get_attribute, t.mem_pool_set_access,
               t.mem_pool_trim_to, t.mem_alloc_from_pool_async, t.mem_free_async, t.pointer_get_attributes,
               t.memcpy_htod_async, t.memcpy_dtoh_async, t.memcpy_dtod_async, t.memcpy_peer_async,
               t.memset_d8_async, t.memset_d16_async, t.memset_d32_async, t.module_load_data_ex,
               t.module_unload, t.module_get_function, t.module_get_global, t.func_get_attribute,
               t.func_set_attribute, t.func_get_param_info, t.occupancy_max_active_blocks,
               t.occupancy_max_active_clusters, t.launch_kernel, t.launch_kernel_ex,
               t.tensor_map_encode_tiled, t.tensor_map_encode_im2col, t.thread_exchange_capture_mode,
               t.stream_begin_capture, t.stream_begin_capture_to_graph, t.stream_end_capture,
               t.stream_is_capturing, t.stream_get_capture_info, t.stream_update_capture_dependencies,
               t.graph_get_nodes, t.graph_add_node, t.graph_conditional_handle_create, t.graph_destroy,
               t.graph_instantiate, t.graph_exec_update, t.graph_exec_destroy, t.graph_launch);
}({}));

static_assert([](const Nccl& t) {
  return exist(t.get_version, t.get_last_error, t.get_unique_id, t.init_rank, t.get_async_error, t.finalize,
               t.destroy, t.abort, t.group_start, t.group_end, t.all_reduce, t.reduce_scatter, t.all_gather,
               t.broadcast, t.send, t.receive);
}({}));

static_assert([](const NvJitLink& t) {
  return exist(t.version, t.create, t.destroy, t.add_data, t.complete, t.get_cubin_size, t.get_cubin,
               t.get_error_log_size, t.get_error_log, t.get_info_log_size, t.get_info_log);
}({}));

static_assert([](const Nvrtc& t) {
  return exist(t.version, t.create_program, t.destroy_program, t.compile_program, t.get_log_size, t.get_log,
               t.get_cubin_size, t.get_cubin, t.get_ptx_size, t.get_ptx, t.get_lto_ir_size, t.get_lto_ir);
}({}));

}  // namespace
}  // namespace barecuda::raw
