/* The C interface of barecuda, with a stable ABI. Link libbarecuda-c. docs/c-interface.md is its guide, and
 * the C++ header named above each section has the full contract of each call.
 *
 * Status    Every call returns 0 or the kind of its failure, and `barecuda_last_message` then gives the
 * cause. Handles   A call that makes a handle stores it through its last parameter, or null if it fails. Give
 * each to `barecuda_release`, in any order. Any thread may use one. Structs   Set a struct to zeros, and its
 * `struct_size` to its size. A null pointer to options is all zeros. Text      Text and paths are UTF-8. Text
 * that a call hands out lives as long as the handle that it describes.
 */
#ifndef BARECUDA_H
#define BARECUDA_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C */
#include <stddef.h>
#include <stdint.h>

#ifndef BARECUDA_C_API
#define BARECUDA_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Failures: error.hpp ---- */

typedef int32_t barecuda_status;

enum {
  BARECUDA_OK = 0,
  BARECUDA_NO_DRIVER = 1,
  BARECUDA_NO_DEVICE = 2,
  BARECUDA_BROKEN_DRIVER = 3,
  BARECUDA_DRIVER_TOO_OLD = 4,
  BARECUDA_UNSUPPORTED_DEVICE = 5,
  BARECUDA_FORBIDDEN = 6,
  BARECUDA_INVALID_PROFILE = 7,
  BARECUDA_LIBRARY_NOT_FOUND = 8,
  BARECUDA_LIBRARY_MISMATCH = 9,
  BARECUDA_MISSING_SYMBOL = 10,
  BARECUDA_INVALID_ARGUMENT = 11,
  BARECUDA_MISSING_TIER = 12,
  BARECUDA_INVALID_IMAGE = 13,
  BARECUDA_IDENTITY_CONFLICT = 14,
  BARECUDA_MISSING_ENTRY = 15,
  BARECUDA_SIGNATURE_MISMATCH = 16,
  BARECUDA_OUT_OF_MEMORY = 17,
  BARECUDA_CAPTURE = 18,
  BARECUDA_FORKED = 19,
  BARECUDA_DEVICE_FAULT = 20,
  BARECUDA_UNSUPPORTED = 21,
  BARECUDA_INVALID_FILE = 22,
  BARECUDA_IO = 23,
  BARECUDA_TIMEOUT = 24,
  BARECUDA_DRIVER = 25,
  BARECUDA_LIBRARY = 26,
  BARECUDA_OUT_OF_HOST_MEMORY = 1000,
  BARECUDA_INTERNAL = 1001 /**< Any other exception, such as a thread that could not start. */
};

/** The message of this thread's last failure. It is good until the thread's next one. */
BARECUDA_C_API const char* barecuda_last_message(void);
/** Such as "invalid_argument", or "unknown". */
BARECUDA_C_API const char* barecuda_status_name(barecuda_status status);
/** Such as "0.1.0". */
BARECUDA_C_API const char* barecuda_version(void);
/** Takes the warnings, and the failures that no call can return. Null restores standard error. */
BARECUDA_C_API barecuda_status barecuda_set_log(void (*log)(const char* message, size_t bytes));

/* ---- Handles ---- */

typedef struct barecuda_profile barecuda_profile;
typedef struct barecuda_diagnosis barecuda_diagnosis;
typedef struct barecuda_gpu barecuda_gpu;
typedef struct barecuda_stream barecuda_stream;
typedef struct barecuda_event barecuda_event;
typedef struct barecuda_tensor barecuda_tensor;
typedef struct barecuda_module barecuda_module;
typedef struct barecuda_kernel barecuda_kernel;
typedef struct barecuda_graph barecuda_graph;
typedef struct barecuda_store barecuda_store;
typedef struct barecuda_planner barecuda_planner;
typedef struct barecuda_plan barecuda_plan;
typedef struct barecuda_prepared barecuda_prepared;
typedef struct barecuda_channel barecuda_channel;
typedef struct barecuda_quantized barecuda_quantized;
typedef struct barecuda_weights barecuda_weights;
typedef struct barecuda_value barecuda_value;

/** Ends a handle of any kind; null is ignored. What other handles or pending work need lives on. */
BARECUDA_C_API barecuda_status barecuda_release(void* handle);

/* ---- Probing and opening: profile.hpp, options.hpp, probe.hpp, gpu.hpp ---- */

enum { BARECUDA_PROFILE_DRIVER_ONLY = 0, BARECUDA_PROFILE_WITH_LIBRARIES = 1, BARECUDA_PROFILE_STRICT = 2 };

BARECUDA_C_API barecuda_status barecuda_profile_create(int32_t kind, barecuda_profile** profile);
BARECUDA_C_API barecuda_status barecuda_profile_from_file(const char* file, barecuda_profile** profile);

typedef struct barecuda_options {
  size_t struct_size;
  const char* driver_path;  /**< An exact driver file, or the simulator. */
  const char* tier_limit;   /**< Such as "sm80". */
  int32_t from_environment; /**< Starts from the `BARECUDA_*` variables. The other fields add to them. */
  int32_t force_jit;
  int32_t sleeping_waits;
  int32_t plain_memory;
} barecuda_options;

typedef struct barecuda_driver_info {
  size_t struct_size;
  const char* provider; /**< "nvidia" or "simulator". */
  const char* path;
  const char* release;
  int32_t cuda_major;
  int32_t cuda_minor;
} barecuda_driver_info;

typedef struct barecuda_device_info {
  size_t struct_size;
  const char* name;
  const char* uuid;
  const char* pci_address;
  size_t memory_bytes;
  size_t l2_bytes;
  size_t shared_bytes_per_block;
  int32_t ordinal;
  int32_t usable; /**< Whether `barecuda_gpu_open` accepts it. */
  int32_t capability_major;
  int32_t capability_minor;
  int32_t sm_count;
  int32_t threads_per_block;
} barecuda_device_info;

/** Lists the GPUs without making a context. It succeeds even if there is no driver. */
BARECUDA_C_API barecuda_status barecuda_probe(const barecuda_options* options,
                                              barecuda_diagnosis** diagnosis);
/** Succeeds if a GPU is usable, and otherwise fails as opening one would. */
BARECUDA_C_API barecuda_status barecuda_diagnosis_check(const barecuda_diagnosis* diagnosis);
BARECUDA_C_API barecuda_status barecuda_diagnosis_driver(const barecuda_diagnosis* diagnosis,
                                                         barecuda_driver_info* info);
BARECUDA_C_API barecuda_status barecuda_diagnosis_count(const barecuda_diagnosis* diagnosis, size_t* devices);
BARECUDA_C_API barecuda_status barecuda_diagnosis_device(const barecuda_diagnosis* diagnosis, size_t index,
                                                         barecuda_device_info* info);

BARECUDA_C_API barecuda_status barecuda_gpu_open(int32_t ordinal, const barecuda_profile* profile,
                                                 const barecuda_options* options, barecuda_gpu** gpu);
BARECUDA_C_API barecuda_status barecuda_gpu_device(const barecuda_gpu* gpu, barecuda_device_info* info);
BARECUDA_C_API barecuda_status barecuda_gpu_driver(const barecuda_gpu* gpu, barecuda_driver_info* info);
BARECUDA_C_API barecuda_status barecuda_gpu_memory(const barecuda_gpu* gpu, size_t* free_bytes,
                                                   size_t* pooled_bytes);
/** Waits for barecuda's work on the device, and gives unused memory back to the driver. */
BARECUDA_C_API barecuda_status barecuda_gpu_trim(const barecuda_gpu* gpu);
/** The stream that the GPU opened with. */
BARECUDA_C_API barecuda_status barecuda_gpu_stream(const barecuda_gpu* gpu, barecuda_stream** stream);

/* ---- Streams: stream.hpp, event.hpp ---- */

BARECUDA_C_API barecuda_status barecuda_stream_create(const barecuda_gpu* gpu, int32_t high_priority,
                                                      barecuda_stream** stream);
/** Wraps another framework's `CUstream` or `cudaStream_t`. */
BARECUDA_C_API barecuda_status barecuda_stream_borrow(const barecuda_gpu* gpu, void* native,
                                                      barecuda_stream** stream);
BARECUDA_C_API barecuda_status barecuda_stream_native(const barecuda_stream* stream, void** native);
BARECUDA_C_API barecuda_status barecuda_stream_synchronize(const barecuda_stream* stream);
BARECUDA_C_API barecuda_status barecuda_stream_wait(const barecuda_stream* stream,
                                                    const barecuda_event* event);

BARECUDA_C_API barecuda_status barecuda_event_record(const barecuda_stream* stream, barecuda_event** event);
BARECUDA_C_API barecuda_status barecuda_event_ready(const barecuda_event* event, int32_t* ready);
BARECUDA_C_API barecuda_status barecuda_event_synchronize(const barecuda_event* event);
BARECUDA_C_API barecuda_status barecuda_event_since(const barecuda_event* event, const barecuda_event* start,
                                                    double* microseconds);

/* ---- Tensors and views: any_view.hpp, borrow.hpp ---- */

enum {
  BARECUDA_F32 = 0,
  BARECUDA_F16 = 1,
  BARECUDA_BF16 = 2,
  BARECUDA_F64 = 3,
  BARECUDA_I8 = 4,
  BARECUDA_I16 = 5,
  BARECUDA_I32 = 6,
  BARECUDA_I64 = 7,
  BARECUDA_U8 = 8,
  BARECUDA_U16 = 9,
  BARECUDA_U32 = 10,
  BARECUDA_U64 = 11,
  BARECUDA_BOOLEAN = 12,
  BARECUDA_OPAQUE = 13, /**< Any other type. No tensor can be made of it. */
  BARECUDA_F8_E4M3 = 14,
  BARECUDA_F8_E5M2 = 15
};

enum { BARECUDA_MAX_RANK = 8 };

typedef struct barecuda_tensor_info {
  size_t struct_size;
  void* data; /**< The device address of the first element. */
  size_t element_bytes;
  size_t rank;
  int64_t shape[BARECUDA_MAX_RANK];
  int64_t strides[BARECUDA_MAX_RANK]; /**< In elements. */
  int32_t dtype;
  int16_t contiguous;
  int16_t writable;
} barecuda_tensor_info;

/** Device memory that another framework allocated. */
typedef struct barecuda_foreign_memory {
  size_t struct_size;
  void* data;
  size_t rank;
  const int64_t* shape;
  const int64_t* strides; /**< In elements. Null is row-major. */
  /** If given, it is called on any thread once nothing uses the memory, but not if the borrowing fails. */
  void (*release)(void* context);
  void* context;
  int32_t dtype;
  int32_t read_only;
} barecuda_foreign_memory;

struct DLManagedTensorVersioned;

/** New row-major memory with unspecified content. */
BARECUDA_C_API barecuda_status barecuda_tensor_create(const barecuda_stream* stream, int32_t dtype,
                                                      const int64_t* shape, size_t rank,
                                                      barecuda_tensor** tensor);
BARECUDA_C_API barecuda_status barecuda_tensor_borrow(const barecuda_stream* stream,
                                                      const barecuda_foreign_memory* memory,
                                                      barecuda_tensor** tensor);
/** Takes a DLPack 1.x tensor over. If this fails, it is still the caller's. */
BARECUDA_C_API barecuda_status barecuda_tensor_from_dlpack(const barecuda_stream* stream,
                                                           struct DLManagedTensorVersioned* managed,
                                                           barecuda_tensor** tensor);
BARECUDA_C_API barecuda_status barecuda_tensor_to_dlpack(const barecuda_stream* stream,
                                                         const barecuda_tensor* tensor,
                                                         struct DLManagedTensorVersioned** managed);
BARECUDA_C_API barecuda_status barecuda_tensor_describe(const barecuda_tensor* tensor,
                                                        barecuda_tensor_info* info);

/* A view shares its tensor's memory, and keeps it alive. */
BARECUDA_C_API barecuda_status barecuda_tensor_slice(const barecuda_tensor* tensor, int64_t axis,
                                                     int64_t begin, int64_t end, int64_t step,
                                                     barecuda_tensor** view);
BARECUDA_C_API barecuda_status barecuda_tensor_select(const barecuda_tensor* tensor, int64_t axis,
                                                      int64_t index, barecuda_tensor** view);
BARECUDA_C_API barecuda_status barecuda_tensor_permute(const barecuda_tensor* tensor, const int64_t* order,
                                                       size_t rank, barecuda_tensor** view);
BARECUDA_C_API barecuda_status barecuda_tensor_reshape(const barecuda_tensor* tensor, const int64_t* shape,
                                                       size_t rank, barecuda_tensor** view);
BARECUDA_C_API barecuda_status barecuda_tensor_restride(const barecuda_tensor* tensor, const int64_t* shape,
                                                        const int64_t* strides, size_t rank, int64_t offset,
                                                        barecuda_tensor** view);
BARECUDA_C_API barecuda_status barecuda_tensor_reinterpret(const barecuda_tensor* tensor, int32_t dtype,
                                                           barecuda_tensor** view);
BARECUDA_C_API barecuda_status barecuda_tensor_read_only(const barecuda_tensor* tensor,
                                                         barecuda_tensor** view);

/** `host` holds exactly the tensor's elements, in row-major order, and may be reused on return. */
BARECUDA_C_API barecuda_status barecuda_upload(const barecuda_stream* stream, const void* host, size_t bytes,
                                               const barecuda_tensor* to);
/** The reverse. It waits. */
BARECUDA_C_API barecuda_status barecuda_download(const barecuda_stream* stream, const barecuda_tensor* from,
                                                 void* host, size_t bytes);
BARECUDA_C_API barecuda_status barecuda_copy(const barecuda_stream* stream, const barecuda_tensor* from,
                                             const barecuda_tensor* to);
/** Sets every element to the bytes of one. */
BARECUDA_C_API barecuda_status barecuda_fill(const barecuda_stream* stream, const void* element, size_t bytes,
                                             const barecuda_tensor* to);

/* ---- Kernels of your own: module.hpp, dynamic_kernel.hpp, launch.hpp ---- */

enum { BARECUDA_PARAMETER_VALUE = 0, BARECUDA_PARAMETER_READS = 1, BARECUDA_PARAMETER_WRITES = 2 };

/** One parameter of a kernel. This struct and the next are elements of arrays, so they never grow. */
typedef struct barecuda_parameter {
  int32_t kind;
  int32_t dtype; /**< Of a value, or of what a pointer points to. `BARECUDA_OPAQUE` is a struct, or `void`. */
  size_t bytes;  /**< Of a value that is opaque. */
} barecuda_parameter;

/** A pointer takes a contiguous `tensor`, or nothing for null. A value takes its bytes. */
typedef struct barecuda_argument {
  const barecuda_tensor* tensor;
  const void* value;
  size_t bytes;
} barecuda_argument;

typedef struct barecuda_geometry {
  size_t struct_size;
  int64_t grid[3];    /**< In blocks. Give all three, since an empty grid launches nothing. */
  int64_t block[3];   /**< In threads. */
  int64_t cluster[3]; /**< In blocks, with 0 for 1. */
  int64_t shared_bytes;
  int64_t cooperative;
} barecuda_geometry;

/** PTX, a cubin or a fatbin. */
BARECUDA_C_API barecuda_status barecuda_module_from_file(const barecuda_gpu* gpu, const char* file,
                                                         barecuda_module** module);
BARECUDA_C_API barecuda_status barecuda_module_from_bytes(const barecuda_gpu* gpu, const void* image,
                                                          size_t bytes, barecuda_module** module);
/** A `__device__` or `__constant__` variable, as bytes. */
BARECUDA_C_API barecuda_status barecuda_module_global(const barecuda_module* module, const char* name,
                                                      barecuda_tensor** view);
/** Finds an entry, and checks the parameters against the image. */
BARECUDA_C_API barecuda_status barecuda_module_kernel(const barecuda_module* module, const char* name,
                                                      const barecuda_parameter* parameters, size_t count,
                                                      barecuda_kernel** kernel);
/** Checks each argument against its parameter, and enqueues the kernel. */
BARECUDA_C_API barecuda_status barecuda_launch(const barecuda_stream* stream, const barecuda_kernel* kernel,
                                               const barecuda_geometry* geometry,
                                               const barecuda_argument* arguments, size_t count);

/* ---- Graphs and loops: gpu.hpp, graph.hpp, control_flow.hpp ---- */

/** Enqueues the work to record, on the calling thread. Any result but 0 fails the capture, and is returned.
 */
typedef barecuda_status (*barecuda_body)(void* context);

BARECUDA_C_API barecuda_status barecuda_capture(const barecuda_gpu* gpu, barecuda_body body, void* context,
                                                barecuda_graph** graph);
BARECUDA_C_API barecuda_status barecuda_graph_update(const barecuda_gpu* gpu, const barecuda_graph* graph,
                                                     barecuda_body body, void* context);
BARECUDA_C_API barecuda_status barecuda_graph_launch(const barecuda_stream* stream,
                                                     const barecuda_graph* graph);
/** These work only inside a capture. `flag` is one `i32`. */
BARECUDA_C_API barecuda_status barecuda_run_if(const barecuda_stream* stream, const barecuda_tensor* flag,
                                               barecuda_body body, void* context);
BARECUDA_C_API barecuda_status barecuda_run_while(const barecuda_stream* stream, const barecuda_tensor* flag,
                                                  barecuda_body body, void* context);

/* ---- Products, convolutions and tuning: matmul.hpp, conv.hpp, tuning_store.hpp, tuner.hpp ---- */

enum { BARECUDA_MATH_FP32 = 0, BARECUDA_MATH_TF32 = 1, BARECUDA_MATH_TF32X3 = 2 };
enum { BARECUDA_ENGINE_OF_PROFILE = 0, BARECUDA_ENGINE_BUILTIN = 1, BARECUDA_ENGINE_VENDOR = 2 };
enum { BARECUDA_NCHW = 0, BARECUDA_NHWC = 1 };
enum { BARECUDA_PLAN_FROM_RULE = 0, BARECUDA_PLAN_FROM_STORE = 1, BARECUDA_PLAN_FROM_CALLER = 2 };
enum {
  BARECUDA_ACTIVATION_NONE = 0,
  BARECUDA_RELU = 1,
  BARECUDA_GELU_TANH = 2,
  BARECUDA_GELU_ERF = 3,
  BARECUDA_SILU = 4,
  BARECUDA_SIGMOID = 5,
  BARECUDA_TANH = 6,
  BARECUDA_LEAKY_RELU = 7 /**< It takes the `negative_slope` that stands beside it. */
};

typedef struct barecuda_matmul_options {
  size_t struct_size;
  int64_t pinned_rows[2]; /**< If not 0, every m from the first to the second gets one algorithm. */
  int32_t math;
  int32_t engine;
  int32_t bias; /**< Whether each run adds one. */
  int32_t activation;
  float negative_slope;
  float beta; /**< Multiplies the residual, or without one the output. */
} barecuda_matmul_options;

typedef struct barecuda_conv_options {
  size_t struct_size;
  int64_t stride[2]; /**< Height, then width. In this and the dilation, 0 is 1. */
  int64_t dilation[2];
  int64_t padding[2];
  int32_t layout; /**< Of the input, the output and the residual. */
  int32_t filter_layout;
  int32_t f32_output;
  int32_t math;
  int32_t engine;
  int32_t bias; /**< Whether each run adds one, and likewise a residual. */
  int32_t residual;
  int32_t activation;
  float negative_slope;
  int32_t reserved;
} barecuda_conv_options;

typedef struct barecuda_plan_info {
  size_t struct_size;
  const char* config;
  const char* reason;
  size_t workspace_bytes;
  size_t output_rank;
  int64_t output_shape[BARECUDA_MAX_RANK];
  int32_t engine;
  int32_t source;
} barecuda_plan_info;

/** With a null `file`, the user's own store. One that cannot be read opens empty. */
BARECUDA_C_API barecuda_status barecuda_store_open(const char* file, barecuda_store** store);
BARECUDA_C_API barecuda_status barecuda_store_in_memory(barecuda_store** store);
/** Fails with the reason why the store's file could not be read, if it could not. */
BARECUDA_C_API barecuda_status barecuda_store_check(const barecuda_store* store);
BARECUDA_C_API barecuda_status barecuda_store_count(const barecuda_store* store, size_t* records);

/** It plans products and convolutions. `store` may be null. */
BARECUDA_C_API barecuda_status barecuda_planner_create(const barecuda_gpu* gpu, const barecuda_store* store,
                                                       barecuda_planner** planner);
/** Times what the planner's store had no record for, and saves the choices there. Later plans use them. */
BARECUDA_C_API barecuda_status barecuda_planner_tune_misses(const barecuda_planner* planner, size_t* tuned);

/** `activation(alpha a b + beta residual + bias)`, for any tensors with the types and layouts of these. */
BARECUDA_C_API barecuda_status barecuda_plan_matmul(const barecuda_planner* planner, float alpha,
                                                    const barecuda_tensor* a, const barecuda_tensor* b,
                                                    const barecuda_tensor* out,
                                                    const barecuda_matmul_options* options,
                                                    barecuda_plan** plan);
/** Likewise. Both have four axes in the order of their layouts, and their channels give the groups. */
BARECUDA_C_API barecuda_status barecuda_plan_conv(const barecuda_planner* planner,
                                                  const barecuda_tensor* input, const barecuda_tensor* filter,
                                                  const barecuda_conv_options* options, barecuda_plan** plan);
BARECUDA_C_API barecuda_status barecuda_plan_describe(const barecuda_plan* plan, barecuda_plan_info* info);
/** `weights` is b or the filter. `bias` and `residual` are null where the plan has none. */
BARECUDA_C_API barecuda_status barecuda_plan_run(const barecuda_stream* stream, const barecuda_plan* plan,
                                                 const barecuda_tensor* input, const barecuda_tensor* weights,
                                                 const barecuda_tensor* bias, const barecuda_tensor* residual,
                                                 const barecuda_tensor* out);
/** Does, once, whatever each run would otherwise do to the weights. */
BARECUDA_C_API barecuda_status barecuda_plan_prepare(const barecuda_stream* stream, const barecuda_plan* plan,
                                                     const barecuda_tensor* weights,
                                                     barecuda_prepared** prepared);
BARECUDA_C_API barecuda_status barecuda_plan_run_prepared(
    const barecuda_stream* stream, const barecuda_plan* plan, const barecuda_tensor* input,
    const barecuda_prepared* weights, const barecuda_tensor* bias, const barecuda_tensor* residual,
    const barecuda_tensor* out);

/* ---- Layers: ops/linear.hpp, attention.hpp, norm.hpp, group_norm.hpp, rope.hpp, lstm.hpp, pool.hpp ----
 * Here and below, a tensor that the C++ call lets you leave out may be null. */

enum { BARECUDA_NORM_NONE = 0, BARECUDA_NORM_LAYER = 1, BARECUDA_NORM_RMS = 2 };
enum { BARECUDA_POOL_MAX = 0, BARECUDA_POOL_AVERAGE = 1 };

typedef struct barecuda_linear_options {
  size_t struct_size;
  const barecuda_tensor* bias;
  const barecuda_tensor* residual;
  const barecuda_tensor* norm_weight;
  const barecuda_tensor* norm_bias;
  const barecuda_planner* planner;
  int32_t norm;
  float norm_epsilon;
  int32_t activation;
  float negative_slope;
  int32_t gated;
  int32_t math;
  int32_t engine;
  int32_t reserved;
} barecuda_linear_options;

typedef struct barecuda_attention_options {
  size_t struct_size;
  const barecuda_tensor* key_lengths;
  const barecuda_tensor* bias;
  int64_t window;
  int32_t causal;
  float scale; /**< 0 is 1 / sqrt(depth). */
  float softcap;
  int32_t reserved;
} barecuda_attention_options;

typedef struct barecuda_norm_options {
  size_t struct_size;
  const barecuda_tensor* residual;
  const barecuda_tensor* sum;
} barecuda_norm_options;

typedef struct barecuda_group_norm_options {
  size_t struct_size;
  int32_t layout;
  int32_t activation;
  float negative_slope;
  int32_t reserved;
} barecuda_group_norm_options;

typedef struct barecuda_rope_options {
  size_t struct_size;
  int64_t depth; /**< 0 is all of it. */
  int32_t interleaved;
  float scale; /**< 0 is 1. */
} barecuda_rope_options;

typedef struct barecuda_lstm_weights {
  size_t struct_size;
  const barecuda_tensor* input;
  const barecuda_tensor* recurrent;
  const barecuda_tensor* input_bias;
  const barecuda_tensor* recurrent_bias;
} barecuda_lstm_weights;

typedef struct barecuda_lstm_options {
  size_t struct_size;
  const barecuda_lstm_weights* backward; /**< With these, it runs in both directions. */
  const barecuda_tensor* hidden;
  const barecuda_tensor* cell;
  const barecuda_tensor* lengths;
  int32_t reversed;
  int32_t math;
} barecuda_lstm_options;

typedef struct barecuda_pool_options {
  size_t struct_size;
  int64_t window[2]; /**< Height, then width. */
  int64_t stride[2]; /**< 0 is the window. */
  int64_t padding[2];
  int32_t layout;
  int32_t round_up;
  int32_t ignores_padding; /**< An average leaves the padding out, and does not take it as zeros. */
  int32_t reserved;
} barecuda_pool_options;

BARECUDA_C_API barecuda_status barecuda_linear(const barecuda_stream* stream, const barecuda_tensor* x,
                                               const barecuda_tensor* weights, const barecuda_tensor* out,
                                               const barecuda_linear_options* options);
BARECUDA_C_API barecuda_status barecuda_attention(const barecuda_stream* stream, const barecuda_tensor* q,
                                                  const barecuda_tensor* k, const barecuda_tensor* v,
                                                  const barecuda_tensor* out,
                                                  const barecuda_attention_options* options);
BARECUDA_C_API barecuda_status barecuda_layer_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                                   const barecuda_tensor* weight, const barecuda_tensor* bias,
                                                   float epsilon, const barecuda_tensor* out,
                                                   const barecuda_norm_options* options);
BARECUDA_C_API barecuda_status barecuda_rms_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                                 const barecuda_tensor* weight, const barecuda_tensor* bias,
                                                 float epsilon, const barecuda_tensor* out,
                                                 const barecuda_norm_options* options);
BARECUDA_C_API barecuda_status barecuda_group_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                                   const barecuda_tensor* weight, const barecuda_tensor* bias,
                                                   int64_t groups, float epsilon, const barecuda_tensor* out,
                                                   const barecuda_group_norm_options* options);
BARECUDA_C_API barecuda_status barecuda_rope(const barecuda_stream* stream, const barecuda_tensor* x,
                                             const barecuda_tensor* frequencies,
                                             const barecuda_tensor* positions, const barecuda_tensor* out,
                                             const barecuda_rope_options* options);
BARECUDA_C_API barecuda_status barecuda_rope_append(
    const barecuda_stream* stream, const barecuda_tensor* q, const barecuda_tensor* k,
    const barecuda_tensor* v, const barecuda_tensor* frequencies, const barecuda_tensor* starts,
    const barecuda_tensor* keys, const barecuda_tensor* values, const barecuda_rope_options* options);
BARECUDA_C_API barecuda_status barecuda_lstm(const barecuda_stream* stream, const barecuda_tensor* x,
                                             const barecuda_lstm_weights* weights, const barecuda_tensor* out,
                                             const barecuda_lstm_options* options);
BARECUDA_C_API barecuda_status barecuda_pool2d(const barecuda_stream* stream, int32_t pooling,
                                               const barecuda_tensor* x, const barecuda_tensor* out,
                                               const barecuda_pool_options* options);

/* ---- Elements and rows: ops/elementwise.hpp, softmax.hpp, reduce.hpp, top_k.hpp, rows.hpp, pad.hpp ---- */

enum { BARECUDA_EXP = 0, BARECUDA_LOG = 1, BARECUDA_ABS = 2, BARECUDA_SQRT = 3, BARECUDA_SQUARE = 4 };
enum {
  BARECUDA_ADD = 0,
  BARECUDA_SUBTRACT = 1,
  BARECUDA_MULTIPLY = 2,
  BARECUDA_DIVIDE = 3,
  BARECUDA_MIN = 4,
  BARECUDA_MAX = 5,
  BARECUDA_EQUAL = 6,
  BARECUDA_NOT_EQUAL = 7,
  BARECUDA_LESS = 8,
  BARECUDA_LESS_EQUAL = 9,
  BARECUDA_GREATER = 10,
  BARECUDA_GREATER_EQUAL = 11
};
enum { BARECUDA_REDUCE_SUM = 0, BARECUDA_REDUCE_MEAN = 1, BARECUDA_REDUCE_MIN = 2, BARECUDA_REDUCE_MAX = 3 };
enum { BARECUDA_PAD_CONSTANT = 0, BARECUDA_PAD_REFLECT = 1, BARECUDA_PAD_EDGE = 2 };

typedef struct barecuda_pad_options {
  size_t struct_size;
  size_t axes; /**< How many of the last axes are padded, and so the length of the two arrays. */
  const int64_t* before;
  const int64_t* after;
  double value;
  int32_t mode;
  int32_t reserved;
} barecuda_pad_options;

BARECUDA_C_API barecuda_status barecuda_unary(const barecuda_stream* stream, int32_t function,
                                              const barecuda_tensor* x, const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_activate(const barecuda_stream* stream, int32_t activation,
                                                 float negative_slope, const barecuda_tensor* x,
                                                 const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_binary(const barecuda_stream* stream, int32_t function,
                                               const barecuda_tensor* a, const barecuda_tensor* b,
                                               const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_binary_number_first(const barecuda_stream* stream, int32_t function,
                                                            double a, const barecuda_tensor* b,
                                                            const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_binary_number_second(const barecuda_stream* stream, int32_t function,
                                                             const barecuda_tensor* a, double b,
                                                             const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_cast(const barecuda_stream* stream, const barecuda_tensor* x,
                                             const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_clamp(const barecuda_stream* stream, const barecuda_tensor* x,
                                              float min, float max, const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_softmax(const barecuda_stream* stream, const barecuda_tensor* x,
                                                float scale, const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_log_softmax(const barecuda_stream* stream, const barecuda_tensor* x,
                                                    float scale, const barecuda_tensor* out);
/** In this and the next, an `axis` of -1 is the last. */
BARECUDA_C_API barecuda_status barecuda_reduce(const barecuda_stream* stream, int32_t reduction,
                                               const barecuda_tensor* x, int64_t axis,
                                               const barecuda_tensor* lengths, const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_argmax(const barecuda_stream* stream, const barecuda_tensor* x,
                                               int64_t axis, const barecuda_tensor* lengths,
                                               const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_top_k(const barecuda_stream* stream, const barecuda_tensor* x,
                                              const barecuda_tensor* values, const barecuda_tensor* indices);
BARECUDA_C_API barecuda_status barecuda_gather_rows(const barecuda_stream* stream,
                                                    const barecuda_tensor* table, int64_t axis,
                                                    const barecuda_tensor* indices,
                                                    const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_scatter_rows(const barecuda_stream* stream,
                                                     const barecuda_tensor* rows, int64_t axis,
                                                     const barecuda_tensor* indices,
                                                     const barecuda_tensor* table);
BARECUDA_C_API barecuda_status barecuda_pad(const barecuda_stream* stream, const barecuda_tensor* x,
                                            const barecuda_tensor* out, const barecuda_pad_options* options);

/* ---- Generating: ops/random.hpp, sample.hpp, loop.hpp ---- */

/** Each tensor that is given takes the place of its number. */
typedef struct barecuda_seed {
  size_t struct_size;
  int64_t seed;
  int64_t offset;
  const barecuda_tensor* seed_tensor;
  const barecuda_tensor* offset_tensor;
} barecuda_seed;

typedef struct barecuda_advance_options {
  size_t struct_size;
  const barecuda_tensor* lengths;
  const barecuda_tensor* stop_tokens;
  const barecuda_tensor* prompt_lengths;
  const barecuda_tensor* max_lengths;
} barecuda_advance_options;

BARECUDA_C_API barecuda_status barecuda_random_uniform(const barecuda_stream* stream, float low, float high,
                                                       const barecuda_seed* seed, const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_random_normal(const barecuda_stream* stream, float mean,
                                                      float deviation, const barecuda_seed* seed,
                                                      const barecuda_tensor* out);
/** A `top_k` of 0 and a `top_p` of 1 leave every token in. */
BARECUDA_C_API barecuda_status barecuda_sample(const barecuda_stream* stream, const barecuda_tensor* logits,
                                               float temperature, int64_t top_k, float top_p,
                                               const barecuda_seed* seed, const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_advance(const barecuda_stream* stream, const barecuda_tensor* token,
                                                const barecuda_tensor* tokens,
                                                const barecuda_tensor* positions,
                                                const barecuda_tensor* running,
                                                const barecuda_advance_options* options);

BARECUDA_C_API barecuda_status barecuda_channel_create(const barecuda_stream* stream, int64_t capacity,
                                                       barecuda_channel** channel);
BARECUDA_C_API barecuda_status barecuda_send(const barecuda_stream* stream, const barecuda_tensor* values,
                                             const barecuda_channel* channel, const barecuda_tensor* running);
/** Waits for new values, which are good until the channel is reset. It gives none once the work has ended. */
BARECUDA_C_API barecuda_status barecuda_channel_receive(const barecuda_channel* channel,
                                                        const int32_t** values, size_t* count);
BARECUDA_C_API barecuda_status barecuda_channel_stop(const barecuda_channel* channel);
BARECUDA_C_API barecuda_status barecuda_channel_reset(const barecuda_channel* channel);

/* ---- Quantised weights: ops/quantized.hpp ---- */

enum {
  BARECUDA_Q8_0 = 0,
  BARECUDA_Q4_0 = 1,
  BARECUDA_Q4_1 = 2,
  BARECUDA_Q5_0 = 3,
  BARECUDA_Q5_1 = 4,
  BARECUDA_Q4_K = 5,
  BARECUDA_Q5_K = 6,
  BARECUDA_Q6_K = 7
};

/** From bytes on the device, as a GGUF file stores a matrix of [n, k]. */
BARECUDA_C_API barecuda_status barecuda_quantized_from_blocks(const barecuda_stream* stream,
                                                              const barecuda_tensor* blocks, int32_t format,
                                                              int64_t n, int64_t k,
                                                              barecuda_quantized** quantized);
/** `block` is the rows and the columns that share a scale, or null for one scale or one for each row. */
BARECUDA_C_API barecuda_status barecuda_quantized_from_codes(const barecuda_stream* stream,
                                                             const barecuda_tensor* codes,
                                                             const barecuda_tensor* scales,
                                                             const int64_t* block,
                                                             barecuda_quantized** quantized);
BARECUDA_C_API barecuda_status barecuda_quantized_join(const barecuda_quantized* const* parts, size_t count,
                                                       barecuda_quantized** quantized);
BARECUDA_C_API barecuda_status barecuda_quantized_shape(const barecuda_quantized* quantized, int64_t* n,
                                                        int64_t* k);
BARECUDA_C_API barecuda_status barecuda_quantize(const barecuda_stream* stream,
                                                 const barecuda_tensor* weights, int32_t format,
                                                 barecuda_quantized** quantized);
BARECUDA_C_API barecuda_status barecuda_dequantize(const barecuda_stream* stream,
                                                   const barecuda_quantized* weights,
                                                   const barecuda_tensor* out);
BARECUDA_C_API barecuda_status barecuda_linear_quantized(const barecuda_stream* stream,
                                                         const barecuda_tensor* x,
                                                         const barecuda_quantized* weights,
                                                         const barecuda_tensor* out,
                                                         const barecuda_linear_options* options);
BARECUDA_C_API barecuda_status barecuda_gather_rows_quantized(const barecuda_stream* stream,
                                                              const barecuda_quantized* table,
                                                              const barecuda_tensor* indices,
                                                              const barecuda_tensor* out);

/* ---- Weights files: weights_file.hpp, safetensors.hpp, gguf.hpp ---- */

typedef struct barecuda_stored_tensor {
  size_t struct_size;
  const char* name;
  const char* type_name; /**< As the file spells it, such as "BF16" or "Q4_K". */
  const void* data;      /**< The stored bytes, on the host. */
  size_t bytes;
  size_t rank;
  int64_t shape[BARECUDA_MAX_RANK];
  int32_t dtype; /**< `BARECUDA_OPAQUE` for a type that is quantised, or that barecuda lacks. */
  int32_t reserved;
} barecuda_stored_tensor;

BARECUDA_C_API barecuda_status barecuda_weights_open_safetensors(const char* file,
                                                                 barecuda_weights** weights);
BARECUDA_C_API barecuda_status barecuda_weights_open_gguf(const char* file, barecuda_weights** weights);
BARECUDA_C_API barecuda_status barecuda_weights_count(const barecuda_weights* weights, size_t* tensors);
/** The tensors are in the order of their names. */
BARECUDA_C_API barecuda_status barecuda_weights_at(const barecuda_weights* weights, size_t index,
                                                   barecuda_stored_tensor* info);
BARECUDA_C_API barecuda_status barecuda_weights_find(const barecuda_weights* weights, const char* name,
                                                     barecuda_stored_tensor* info);
/** Fills each view with the tensor of that name, at the speed of one upload. */
BARECUDA_C_API barecuda_status barecuda_weights_load(const barecuda_stream* stream,
                                                     const barecuda_weights* weights,
                                                     const char* const* names,
                                                     const barecuda_tensor* const* views, size_t count,
                                                     int32_t convert_floats);
/** A quantised matrix of a GGUF file. */
BARECUDA_C_API barecuda_status barecuda_weights_load_quantized(const barecuda_stream* stream,
                                                               const barecuda_weights* weights,
                                                               const char* name,
                                                               barecuda_quantized** quantized);

/** A value of the file's metadata, as a list: of an array's items, or of the one value. */
BARECUDA_C_API barecuda_status barecuda_weights_value(const barecuda_weights* weights, const char* key,
                                                      barecuda_value** value);
BARECUDA_C_API barecuda_status barecuda_value_count(const barecuda_value* value, size_t* items);
/** The text does not end in a zero byte, and may hold some. */
BARECUDA_C_API barecuda_status barecuda_value_text(const barecuda_value* value, size_t index,
                                                   const char** text, size_t* bytes);
/** A boolean gives 0 or 1. */
BARECUDA_C_API barecuda_status barecuda_value_integer(const barecuda_value* value, size_t index,
                                                      int64_t* integer);
BARECUDA_C_API barecuda_status barecuda_value_number(const barecuda_value* value, size_t index,
                                                     double* number);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
