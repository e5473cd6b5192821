// The C interface as built programs rely on it: each constant, the place and type of each field, and the type
// of each function. A struct that carries its size may grow at its end.

#include <barecuda/barecuda.h>
#include <doctest/doctest.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

#define FIELD(owner, name, offset, type)                        \
  static_assert(offsetof(barecuda_##owner, name) == (offset) && \
                std::is_same_v<decltype(barecuda_##owner::name), type>)
#define FUNCTION(name, ...) \
  static_assert(std::is_same_v<decltype(barecuda_##name), barecuda_status(__VA_ARGS__)>)

namespace {
using Stream = const barecuda_stream*;
using View = const barecuda_tensor*;
using Gpu = const barecuda_gpu*;
}  // namespace

// NOLINTBEGIN(modernize-avoid-c-arrays)
static_assert(BARECUDA_OK == 0 && BARECUDA_NO_DRIVER == 1 && BARECUDA_NO_DEVICE == 2 &&
              BARECUDA_BROKEN_DRIVER == 3 && BARECUDA_DRIVER_TOO_OLD == 4 &&
              BARECUDA_UNSUPPORTED_DEVICE == 5 && BARECUDA_FORBIDDEN == 6 && BARECUDA_INVALID_PROFILE == 7 &&
              BARECUDA_LIBRARY_NOT_FOUND == 8 && BARECUDA_LIBRARY_MISMATCH == 9 &&
              BARECUDA_MISSING_SYMBOL == 10 && BARECUDA_INVALID_ARGUMENT == 11 &&
              BARECUDA_MISSING_TIER == 12 && BARECUDA_INVALID_IMAGE == 13 &&
              BARECUDA_IDENTITY_CONFLICT == 14 && BARECUDA_MISSING_ENTRY == 15 &&
              BARECUDA_SIGNATURE_MISMATCH == 16 && BARECUDA_OUT_OF_MEMORY == 17 && BARECUDA_CAPTURE == 18 &&
              BARECUDA_FORKED == 19 && BARECUDA_DEVICE_FAULT == 20 && BARECUDA_UNSUPPORTED == 21 &&
              BARECUDA_INVALID_FILE == 22 && BARECUDA_IO == 23 && BARECUDA_TIMEOUT == 24 &&
              BARECUDA_DRIVER == 25 && BARECUDA_LIBRARY == 26 && BARECUDA_OUT_OF_HOST_MEMORY == 1000 &&
              BARECUDA_INTERNAL == 1001);
static_assert(BARECUDA_PROFILE_DRIVER_ONLY == 0 && BARECUDA_PROFILE_WITH_LIBRARIES == 1 &&
              BARECUDA_PROFILE_STRICT == 2);
static_assert(BARECUDA_F32 == 0 && BARECUDA_F16 == 1 && BARECUDA_BF16 == 2 && BARECUDA_F64 == 3 &&
              BARECUDA_I8 == 4 && BARECUDA_I16 == 5 && BARECUDA_I32 == 6 && BARECUDA_I64 == 7 &&
              BARECUDA_U8 == 8 && BARECUDA_U16 == 9 && BARECUDA_U32 == 10 && BARECUDA_U64 == 11 &&
              BARECUDA_BOOLEAN == 12 && BARECUDA_OPAQUE == 13 && BARECUDA_F8_E4M3 == 14 &&
              BARECUDA_F8_E5M2 == 15);
static_assert(BARECUDA_MAX_RANK == 8);
static_assert(BARECUDA_PARAMETER_VALUE == 0 && BARECUDA_PARAMETER_READS == 1 &&
              BARECUDA_PARAMETER_WRITES == 2);
static_assert(BARECUDA_MATH_FP32 == 0 && BARECUDA_MATH_TF32 == 1 && BARECUDA_MATH_TF32X3 == 2);
static_assert(BARECUDA_ENGINE_OF_PROFILE == 0 && BARECUDA_ENGINE_BUILTIN == 1 && BARECUDA_ENGINE_VENDOR == 2);
static_assert(BARECUDA_NCHW == 0 && BARECUDA_NHWC == 1);
static_assert(BARECUDA_PLAN_FROM_RULE == 0 && BARECUDA_PLAN_FROM_STORE == 1 &&
              BARECUDA_PLAN_FROM_CALLER == 2);
static_assert(BARECUDA_ACTIVATION_NONE == 0 && BARECUDA_RELU == 1 && BARECUDA_GELU_TANH == 2 &&
              BARECUDA_GELU_ERF == 3 && BARECUDA_SILU == 4 && BARECUDA_SIGMOID == 5 && BARECUDA_TANH == 6 &&
              BARECUDA_LEAKY_RELU == 7);
static_assert(BARECUDA_NORM_NONE == 0 && BARECUDA_NORM_LAYER == 1 && BARECUDA_NORM_RMS == 2);
static_assert(BARECUDA_POOL_MAX == 0 && BARECUDA_POOL_AVERAGE == 1);
static_assert(BARECUDA_EXP == 0 && BARECUDA_LOG == 1 && BARECUDA_ABS == 2 && BARECUDA_SQRT == 3 &&
              BARECUDA_SQUARE == 4);
static_assert(BARECUDA_ADD == 0 && BARECUDA_SUBTRACT == 1 && BARECUDA_MULTIPLY == 2 && BARECUDA_DIVIDE == 3 &&
              BARECUDA_MIN == 4 && BARECUDA_MAX == 5 && BARECUDA_EQUAL == 6 && BARECUDA_NOT_EQUAL == 7 &&
              BARECUDA_LESS == 8 && BARECUDA_LESS_EQUAL == 9 && BARECUDA_GREATER == 10 &&
              BARECUDA_GREATER_EQUAL == 11);
static_assert(BARECUDA_REDUCE_SUM == 0 && BARECUDA_REDUCE_MEAN == 1 && BARECUDA_REDUCE_MIN == 2 &&
              BARECUDA_REDUCE_MAX == 3);
static_assert(BARECUDA_PAD_CONSTANT == 0 && BARECUDA_PAD_REFLECT == 1 && BARECUDA_PAD_EDGE == 2);
static_assert(BARECUDA_Q8_0 == 0 && BARECUDA_Q4_0 == 1 && BARECUDA_Q4_1 == 2 && BARECUDA_Q5_0 == 3 &&
              BARECUDA_Q5_1 == 4 && BARECUDA_Q4_K == 5 && BARECUDA_Q5_K == 6 && BARECUDA_Q6_K == 7);

FIELD(options, struct_size, 0, size_t);
FIELD(options, driver_path, 8, const char*);
FIELD(options, tier_limit, 16, const char*);
FIELD(options, from_environment, 24, int32_t);
FIELD(options, force_jit, 28, int32_t);
FIELD(options, sleeping_waits, 32, int32_t);
FIELD(options, plain_memory, 36, int32_t);

FIELD(driver_info, struct_size, 0, size_t);
FIELD(driver_info, provider, 8, const char*);
FIELD(driver_info, path, 16, const char*);
FIELD(driver_info, release, 24, const char*);
FIELD(driver_info, cuda_major, 32, int32_t);
FIELD(driver_info, cuda_minor, 36, int32_t);

FIELD(device_info, struct_size, 0, size_t);
FIELD(device_info, name, 8, const char*);
FIELD(device_info, uuid, 16, const char*);
FIELD(device_info, pci_address, 24, const char*);
FIELD(device_info, memory_bytes, 32, size_t);
FIELD(device_info, l2_bytes, 40, size_t);
FIELD(device_info, shared_bytes_per_block, 48, size_t);
FIELD(device_info, ordinal, 56, int32_t);
FIELD(device_info, usable, 60, int32_t);
FIELD(device_info, capability_major, 64, int32_t);
FIELD(device_info, capability_minor, 68, int32_t);
FIELD(device_info, sm_count, 72, int32_t);
FIELD(device_info, threads_per_block, 76, int32_t);

FIELD(tensor_info, struct_size, 0, size_t);
FIELD(tensor_info, data, 8, void*);
FIELD(tensor_info, element_bytes, 16, size_t);
FIELD(tensor_info, rank, 24, size_t);
FIELD(tensor_info, shape, 32, int64_t[8]);
FIELD(tensor_info, strides, 96, int64_t[8]);
FIELD(tensor_info, dtype, 160, int32_t);
FIELD(tensor_info, contiguous, 164, int16_t);
FIELD(tensor_info, writable, 166, int16_t);

FIELD(foreign_memory, struct_size, 0, size_t);
FIELD(foreign_memory, data, 8, void*);
FIELD(foreign_memory, rank, 16, size_t);
FIELD(foreign_memory, shape, 24, const int64_t*);
FIELD(foreign_memory, strides, 32, const int64_t*);
FIELD(foreign_memory, release, 40, void (*)(void*));
FIELD(foreign_memory, context, 48, void*);
FIELD(foreign_memory, dtype, 56, int32_t);
FIELD(foreign_memory, read_only, 60, int32_t);

FIELD(parameter, kind, 0, int32_t);
FIELD(parameter, dtype, 4, int32_t);
FIELD(parameter, bytes, 8, size_t);
static_assert(sizeof(barecuda_parameter) == 16);

FIELD(argument, tensor, 0, View);
FIELD(argument, value, 8, const void*);
FIELD(argument, bytes, 16, size_t);
static_assert(sizeof(barecuda_argument) == 24);

FIELD(geometry, struct_size, 0, size_t);
FIELD(geometry, grid, 8, int64_t[3]);
FIELD(geometry, block, 32, int64_t[3]);
FIELD(geometry, cluster, 56, int64_t[3]);
FIELD(geometry, shared_bytes, 80, int64_t);
FIELD(geometry, cooperative, 88, int64_t);

FIELD(matmul_options, struct_size, 0, size_t);
FIELD(matmul_options, pinned_rows, 8, int64_t[2]);
FIELD(matmul_options, math, 24, int32_t);
FIELD(matmul_options, engine, 28, int32_t);
FIELD(matmul_options, bias, 32, int32_t);
FIELD(matmul_options, activation, 36, int32_t);
FIELD(matmul_options, negative_slope, 40, float);
FIELD(matmul_options, beta, 44, float);

FIELD(conv_options, struct_size, 0, size_t);
FIELD(conv_options, stride, 8, int64_t[2]);
FIELD(conv_options, dilation, 24, int64_t[2]);
FIELD(conv_options, padding, 40, int64_t[2]);
FIELD(conv_options, layout, 56, int32_t);
FIELD(conv_options, filter_layout, 60, int32_t);
FIELD(conv_options, f32_output, 64, int32_t);
FIELD(conv_options, math, 68, int32_t);
FIELD(conv_options, engine, 72, int32_t);
FIELD(conv_options, bias, 76, int32_t);
FIELD(conv_options, residual, 80, int32_t);
FIELD(conv_options, activation, 84, int32_t);
FIELD(conv_options, negative_slope, 88, float);

FIELD(plan_info, struct_size, 0, size_t);
FIELD(plan_info, config, 8, const char*);
FIELD(plan_info, reason, 16, const char*);
FIELD(plan_info, workspace_bytes, 24, size_t);
FIELD(plan_info, output_rank, 32, size_t);
FIELD(plan_info, output_shape, 40, int64_t[8]);
FIELD(plan_info, engine, 104, int32_t);
FIELD(plan_info, source, 108, int32_t);

FIELD(linear_options, struct_size, 0, size_t);
FIELD(linear_options, bias, 8, View);
FIELD(linear_options, residual, 16, View);
FIELD(linear_options, norm_weight, 24, View);
FIELD(linear_options, norm_bias, 32, View);
FIELD(linear_options, planner, 40, const barecuda_planner*);
FIELD(linear_options, norm, 48, int32_t);
FIELD(linear_options, norm_epsilon, 52, float);
FIELD(linear_options, activation, 56, int32_t);
FIELD(linear_options, negative_slope, 60, float);
FIELD(linear_options, gated, 64, int32_t);
FIELD(linear_options, math, 68, int32_t);
FIELD(linear_options, engine, 72, int32_t);

FIELD(attention_options, struct_size, 0, size_t);
FIELD(attention_options, key_lengths, 8, View);
FIELD(attention_options, bias, 16, View);
FIELD(attention_options, window, 24, int64_t);
FIELD(attention_options, causal, 32, int32_t);
FIELD(attention_options, scale, 36, float);
FIELD(attention_options, softcap, 40, float);

FIELD(norm_options, struct_size, 0, size_t);
FIELD(norm_options, residual, 8, View);
FIELD(norm_options, sum, 16, View);

FIELD(group_norm_options, struct_size, 0, size_t);
FIELD(group_norm_options, layout, 8, int32_t);
FIELD(group_norm_options, activation, 12, int32_t);
FIELD(group_norm_options, negative_slope, 16, float);

FIELD(rope_options, struct_size, 0, size_t);
FIELD(rope_options, depth, 8, int64_t);
FIELD(rope_options, interleaved, 16, int32_t);
FIELD(rope_options, scale, 20, float);

FIELD(lstm_weights, struct_size, 0, size_t);
FIELD(lstm_weights, input, 8, View);
FIELD(lstm_weights, recurrent, 16, View);
FIELD(lstm_weights, input_bias, 24, View);
FIELD(lstm_weights, recurrent_bias, 32, View);

FIELD(lstm_options, struct_size, 0, size_t);
FIELD(lstm_options, backward, 8, const barecuda_lstm_weights*);
FIELD(lstm_options, hidden, 16, View);
FIELD(lstm_options, cell, 24, View);
FIELD(lstm_options, lengths, 32, View);
FIELD(lstm_options, reversed, 40, int32_t);
FIELD(lstm_options, math, 44, int32_t);

FIELD(pool_options, struct_size, 0, size_t);
FIELD(pool_options, window, 8, int64_t[2]);
FIELD(pool_options, stride, 24, int64_t[2]);
FIELD(pool_options, padding, 40, int64_t[2]);
FIELD(pool_options, layout, 56, int32_t);
FIELD(pool_options, round_up, 60, int32_t);
FIELD(pool_options, ignores_padding, 64, int32_t);

FIELD(pad_options, struct_size, 0, size_t);
FIELD(pad_options, axes, 8, size_t);
FIELD(pad_options, before, 16, const int64_t*);
FIELD(pad_options, after, 24, const int64_t*);
FIELD(pad_options, value, 32, double);
FIELD(pad_options, mode, 40, int32_t);

FIELD(seed, struct_size, 0, size_t);
FIELD(seed, seed, 8, int64_t);
FIELD(seed, offset, 16, int64_t);
FIELD(seed, seed_tensor, 24, View);
FIELD(seed, offset_tensor, 32, View);

FIELD(advance_options, struct_size, 0, size_t);
FIELD(advance_options, lengths, 8, View);
FIELD(advance_options, stop_tokens, 16, View);
FIELD(advance_options, prompt_lengths, 24, View);
FIELD(advance_options, max_lengths, 32, View);

FIELD(stored_tensor, struct_size, 0, size_t);
FIELD(stored_tensor, name, 8, const char*);
FIELD(stored_tensor, type_name, 16, const char*);
FIELD(stored_tensor, data, 24, const void*);
FIELD(stored_tensor, bytes, 32, size_t);
FIELD(stored_tensor, rank, 40, size_t);
FIELD(stored_tensor, shape, 48, int64_t[8]);
FIELD(stored_tensor, dtype, 112, int32_t);
// NOLINTEND(modernize-avoid-c-arrays)

static_assert(std::is_same_v<barecuda_status, int32_t>);
static_assert(std::is_same_v<barecuda_body, barecuda_status (*)(void*)>);
FUNCTION(set_log, void (*)(const char*, size_t));
FUNCTION(release, void*);
FUNCTION(profile_create, int32_t, barecuda_profile**);
FUNCTION(profile_from_file, const char*, barecuda_profile**);
FUNCTION(probe, const barecuda_options*, barecuda_diagnosis**);
FUNCTION(diagnosis_check, const barecuda_diagnosis*);
FUNCTION(diagnosis_driver, const barecuda_diagnosis*, barecuda_driver_info*);
FUNCTION(diagnosis_count, const barecuda_diagnosis*, size_t*);
FUNCTION(diagnosis_device, const barecuda_diagnosis*, size_t, barecuda_device_info*);
FUNCTION(gpu_open, int32_t, const barecuda_profile*, const barecuda_options*, barecuda_gpu**);
FUNCTION(gpu_device, Gpu, barecuda_device_info*);
FUNCTION(gpu_driver, Gpu, barecuda_driver_info*);
FUNCTION(gpu_memory, Gpu, size_t*, size_t*);
FUNCTION(gpu_trim, Gpu);
FUNCTION(gpu_stream, Gpu, barecuda_stream**);
FUNCTION(stream_create, Gpu, int32_t, barecuda_stream**);
FUNCTION(stream_borrow, Gpu, void*, barecuda_stream**);
FUNCTION(stream_native, Stream, void**);
FUNCTION(stream_synchronize, Stream);
FUNCTION(stream_wait, Stream, const barecuda_event*);
FUNCTION(event_record, Stream, barecuda_event**);
FUNCTION(event_ready, const barecuda_event*, int32_t*);
FUNCTION(event_synchronize, const barecuda_event*);
FUNCTION(event_since, const barecuda_event*, const barecuda_event*, double*);
FUNCTION(tensor_create, Stream, int32_t, const int64_t*, size_t, barecuda_tensor**);
FUNCTION(tensor_borrow, Stream, const barecuda_foreign_memory*, barecuda_tensor**);
FUNCTION(tensor_from_dlpack, Stream, DLManagedTensorVersioned*, barecuda_tensor**);
FUNCTION(tensor_to_dlpack, Stream, View, DLManagedTensorVersioned**);
FUNCTION(tensor_describe, View, barecuda_tensor_info*);
FUNCTION(tensor_slice, View, int64_t, int64_t, int64_t, int64_t, barecuda_tensor**);
FUNCTION(tensor_select, View, int64_t, int64_t, barecuda_tensor**);
FUNCTION(tensor_permute, View, const int64_t*, size_t, barecuda_tensor**);
FUNCTION(tensor_reshape, View, const int64_t*, size_t, barecuda_tensor**);
FUNCTION(tensor_restride, View, const int64_t*, const int64_t*, size_t, int64_t, barecuda_tensor**);
FUNCTION(tensor_reinterpret, View, int32_t, barecuda_tensor**);
FUNCTION(tensor_read_only, View, barecuda_tensor**);
FUNCTION(upload, Stream, const void*, size_t, View);
FUNCTION(download, Stream, View, void*, size_t);
FUNCTION(copy, Stream, View, View);
FUNCTION(fill, Stream, const void*, size_t, View);
FUNCTION(module_from_file, Gpu, const char*, barecuda_module**);
FUNCTION(module_from_bytes, Gpu, const void*, size_t, barecuda_module**);
FUNCTION(module_global, const barecuda_module*, const char*, barecuda_tensor**);
FUNCTION(module_kernel, const barecuda_module*, const char*, const barecuda_parameter*, size_t,
         barecuda_kernel**);
FUNCTION(launch, Stream, const barecuda_kernel*, const barecuda_geometry*, const barecuda_argument*, size_t);
FUNCTION(capture, Gpu, barecuda_body, void*, barecuda_graph**);
FUNCTION(graph_update, Gpu, const barecuda_graph*, barecuda_body, void*);
FUNCTION(graph_launch, Stream, const barecuda_graph*);
FUNCTION(run_if, Stream, View, barecuda_body, void*);
FUNCTION(run_while, Stream, View, barecuda_body, void*);
FUNCTION(store_open, const char*, barecuda_store**);
FUNCTION(store_in_memory, barecuda_store**);
FUNCTION(store_check, const barecuda_store*);
FUNCTION(store_count, const barecuda_store*, size_t*);
FUNCTION(planner_create, Gpu, const barecuda_store*, barecuda_planner**);
FUNCTION(planner_tune_misses, const barecuda_planner*, size_t*);
FUNCTION(plan_matmul, const barecuda_planner*, float, View, View, View, const barecuda_matmul_options*,
         barecuda_plan**);
FUNCTION(plan_conv, const barecuda_planner*, View, View, const barecuda_conv_options*, barecuda_plan**);
FUNCTION(plan_describe, const barecuda_plan*, barecuda_plan_info*);
FUNCTION(plan_run, Stream, const barecuda_plan*, View, View, View, View, View);
FUNCTION(plan_prepare, Stream, const barecuda_plan*, View, barecuda_prepared**);
FUNCTION(plan_run_prepared, Stream, const barecuda_plan*, View, const barecuda_prepared*, View, View, View);
FUNCTION(linear, Stream, View, View, View, const barecuda_linear_options*);
FUNCTION(attention, Stream, View, View, View, View, const barecuda_attention_options*);
FUNCTION(layer_norm, Stream, View, View, View, float, View, const barecuda_norm_options*);
FUNCTION(rms_norm, Stream, View, View, View, float, View, const barecuda_norm_options*);
FUNCTION(group_norm, Stream, View, View, View, int64_t, float, View, const barecuda_group_norm_options*);
FUNCTION(rope, Stream, View, View, View, View, const barecuda_rope_options*);
FUNCTION(rope_append, Stream, View, View, View, View, View, View, View, const barecuda_rope_options*);
FUNCTION(lstm, Stream, View, const barecuda_lstm_weights*, View, const barecuda_lstm_options*);
FUNCTION(pool2d, Stream, int32_t, View, View, const barecuda_pool_options*);
FUNCTION(unary, Stream, int32_t, View, View);
FUNCTION(activate, Stream, int32_t, float, View, View);
FUNCTION(binary, Stream, int32_t, View, View, View);
FUNCTION(binary_number_first, Stream, int32_t, double, View, View);
FUNCTION(binary_number_second, Stream, int32_t, View, double, View);
FUNCTION(cast, Stream, View, View);
FUNCTION(clamp, Stream, View, float, float, View);
FUNCTION(softmax, Stream, View, float, View);
FUNCTION(log_softmax, Stream, View, float, View);
FUNCTION(reduce, Stream, int32_t, View, int64_t, View, View);
FUNCTION(argmax, Stream, View, int64_t, View, View);
FUNCTION(top_k, Stream, View, View, View);
FUNCTION(gather_rows, Stream, View, int64_t, View, View);
FUNCTION(scatter_rows, Stream, View, int64_t, View, View);
FUNCTION(pad, Stream, View, View, const barecuda_pad_options*);
FUNCTION(random_uniform, Stream, float, float, const barecuda_seed*, View);
FUNCTION(random_normal, Stream, float, float, const barecuda_seed*, View);
FUNCTION(sample, Stream, View, float, int64_t, float, const barecuda_seed*, View);
FUNCTION(advance, Stream, View, View, View, View, const barecuda_advance_options*);
FUNCTION(channel_create, Stream, int64_t, barecuda_channel**);
FUNCTION(send, Stream, View, const barecuda_channel*, View);
FUNCTION(channel_receive, const barecuda_channel*, const int32_t**, size_t*);
FUNCTION(channel_stop, const barecuda_channel*);
FUNCTION(channel_reset, const barecuda_channel*);
FUNCTION(quantized_from_blocks, Stream, View, int32_t, int64_t, int64_t, barecuda_quantized**);
FUNCTION(quantized_from_codes, Stream, View, View, const int64_t*, barecuda_quantized**);
FUNCTION(quantized_join, const barecuda_quantized* const*, size_t, barecuda_quantized**);
FUNCTION(quantized_shape, const barecuda_quantized*, int64_t*, int64_t*);
FUNCTION(quantize, Stream, View, int32_t, barecuda_quantized**);
FUNCTION(dequantize, Stream, const barecuda_quantized*, View);
FUNCTION(linear_quantized, Stream, View, const barecuda_quantized*, View, const barecuda_linear_options*);
FUNCTION(gather_rows_quantized, Stream, const barecuda_quantized*, View, View);
FUNCTION(weights_open_safetensors, const char*, barecuda_weights**);
FUNCTION(weights_open_gguf, const char*, barecuda_weights**);
FUNCTION(weights_count, const barecuda_weights*, size_t*);
FUNCTION(weights_at, const barecuda_weights*, size_t, barecuda_stored_tensor*);
FUNCTION(weights_find, const barecuda_weights*, const char*, barecuda_stored_tensor*);
FUNCTION(weights_load, Stream, const barecuda_weights*, const char* const*, View const*, size_t, int32_t);
FUNCTION(weights_load_quantized, Stream, const barecuda_weights*, const char*, barecuda_quantized**);
FUNCTION(weights_value, const barecuda_weights*, const char*, barecuda_value**);
FUNCTION(value_count, const barecuda_value*, size_t*);
FUNCTION(value_text, const barecuda_value*, size_t, const char**, size_t*);
FUNCTION(value_integer, const barecuda_value*, size_t, int64_t*);
FUNCTION(value_number, const barecuda_value*, size_t, double*);

TEST_CASE("the C library names its version, and the cause of a failure") {
  CHECK_FALSE(std::string_view(barecuda_version()).empty());
  const barecuda_status status = barecuda_gpu_trim(nullptr);
  CHECK_EQ(std::string_view(barecuda_status_name(status)), "invalid_argument");
  CHECK_FALSE(std::string_view(barecuda_last_message()).empty());
}
