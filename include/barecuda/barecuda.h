/* The C interface of barecuda, with a stable ABI. Link libbarecuda-c. docs/c-interface.md is its guide, and
 * the C++ function that a comment names has the full contract of that call.
 *
 * - Status: A call returns 0 or the kind of its failure, and `barecuda_last_message` then gives the cause.
 * - Handles: A call that makes a handle stores it through its last parameter, or stores null if it fails.
 *   Give each handle to `barecuda_release`, in any order. Any thread may use one.
 * - Structs: Set a struct to zeros, and its `struct_size` to its size, even if the call fills it in. Leave
 *   `reserved` at 0. A null pointer to options means all zeros. A field that is 0 does not take the C++
 *   default unless its comment says so. Flags are integers, and any but 0 is true.
 * - Operands: A tensor that the C++ operation lets you leave out may be null.
 * - Text: Text and paths are UTF-8. Text that a call hands out lives as long as the handle that it describes.
 */
#ifndef BARECUDA_H
#define BARECUDA_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C */
#include <stddef.h>
#include <stdint.h>

#ifndef BARECUDA_C_API
/** Marks the exported functions. A program need not define it. */
#define BARECUDA_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Failures: error.hpp ---- */

/** `BARECUDA_OK`, or the kind of a failure. */
typedef int32_t barecuda_status;

/** The statuses. Those from 1 to 26 are the values of `barecuda::ErrorKind`. */
enum {
  BARECUDA_OK = 0,                    /**< The call succeeded. */
  BARECUDA_NO_DRIVER = 1,             /**< No NVIDIA driver is installed. */
  BARECUDA_NO_DEVICE = 2,             /**< The driver shows no GPU, or none of that ordinal. */
  BARECUDA_BROKEN_DRIVER = 3,         /**< A driver file was found but cannot start. */
  BARECUDA_DRIVER_TOO_OLD = 4,        /**< The driver predates CUDA 12.4, or an image or library. */
  BARECUDA_UNSUPPORTED_DEVICE = 5,    /**< The GPU is older than compute capability 7.5. */
  BARECUDA_FORBIDDEN = 6,             /**< The profile does not allow it. */
  BARECUDA_INVALID_PROFILE = 7,       /**< A profile cannot be read or contradicts itself. */
  BARECUDA_LIBRARY_NOT_FOUND = 8,     /**< An allowed library is not installed. */
  BARECUDA_LIBRARY_MISMATCH = 9,      /**< Parts of one library come from different installs. */
  BARECUDA_MISSING_SYMBOL = 10,       /**< A library lacks required exports. */
  BARECUDA_INVALID_ARGUMENT = 11,     /**< A size, shape, type or handle does not fit the call. */
  BARECUDA_MISSING_TIER = 12,         /**< No kernel image fits this GPU. */
  BARECUDA_INVALID_IMAGE = 13,        /**< An image is damaged, or the driver refused it. */
  BARECUDA_IDENTITY_CONFLICT = 14,    /**< The area is already loaded under another identity. */
  BARECUDA_MISSING_ENTRY = 15,        /**< A module or weights file has nothing of that name. */
  BARECUDA_SIGNATURE_MISMATCH = 16,   /**< The declared parameters are not the kernel's. */
  BARECUDA_OUT_OF_MEMORY = 17,        /**< Device or pinned memory ran out. */
  BARECUDA_CAPTURE = 18,              /**< Not allowed in a graph capture, or the capture failed. */
  BARECUDA_FORKED = 19,               /**< CUDA cannot be used in a child forked after it started. */
  BARECUDA_DEVICE_FAULT = 20,         /**< A kernel faulted; the process must restart. */
  BARECUDA_UNSUPPORTED = 21,          /**< Valid, but this GPU, driver, engine or release cannot do it. */
  BARECUDA_INVALID_FILE = 22,         /**< A file's content is damaged or of the wrong format. */
  BARECUDA_IO = 23,                   /**< A file cannot be opened, read or written. */
  BARECUDA_TIMEOUT = 24,              /**< A deadline passed. */
  BARECUDA_DRIVER = 25,               /**< Any other failure of a driver call. */
  BARECUDA_LIBRARY = 26,              /**< Any other failure of a library call. */
  BARECUDA_OUT_OF_HOST_MEMORY = 1000, /**< An allocation on the host failed. */
  BARECUDA_INTERNAL = 1001            /**< Any other exception, such as a thread that could not start. */
};

/** The message of this thread's last failure. It is good until the thread's next one. */
BARECUDA_C_API const char* barecuda_last_message(void);
/** The name of a status, such as "invalid_argument", or "unknown" for a number that is none. */
BARECUDA_C_API const char* barecuda_status_name(barecuda_status status);
/** The library's version, as "MAJOR.MINOR.PATCH". */
BARECUDA_C_API const char* barecuda_version(void);
/** Sets the function that receives warnings, and the failures that no call can return. Null restores standard
 * error. */
BARECUDA_C_API barecuda_status barecuda_set_log(void (*log)(const char* message, size_t bytes));

/* ---- Handles ---- */

/** The policy under which a GPU opens: `barecuda::Profile`. */
typedef struct barecuda_profile barecuda_profile;
/** The driver and the GPUs that `barecuda_probe` found: `barecuda::Diagnosis`. */
typedef struct barecuda_diagnosis barecuda_diagnosis;
/** An open GPU: `barecuda::Gpu`. Unlike in C++, it is not a stream. */
typedef struct barecuda_gpu barecuda_gpu;
/** An ordered queue of device work: `barecuda::Stream`. */
typedef struct barecuda_stream barecuda_stream;
/** A point in a stream: `barecuda::Event`. */
typedef struct barecuda_event barecuda_event;
/** A strided view that shares ownership of device memory: `barecuda::AnyView`. */
typedef struct barecuda_tensor barecuda_tensor;
/** A loaded kernel image: `barecuda::Module`. */
typedef struct barecuda_module barecuda_module;
/** An entry of a module, with its declared parameters: `barecuda::DynamicKernel`. */
typedef struct barecuda_kernel barecuda_kernel;
/** Recorded work that can be replayed: `barecuda::Graph`. */
typedef struct barecuda_graph barecuda_graph;
/** A file of tuned choices: `barecuda::TuningStore`. */
typedef struct barecuda_store barecuda_store;
/** A `barecuda::MatmulPlanner` and a `barecuda::ConvPlanner` in one. */
typedef struct barecuda_planner barecuda_planner;
/** A product or a convolution that is ready to run: `barecuda::MatmulPlan` or `barecuda::ConvPlan`. */
typedef struct barecuda_plan barecuda_plan;
/** Weights in the layout that a plan prefers: `barecuda::PreparedWeights`. */
typedef struct barecuda_prepared barecuda_prepared;
/** Carries integers from running work to the host: `barecuda::ops::Channel`. */
typedef struct barecuda_channel barecuda_channel;
/** A quantised matrix on the device: `barecuda::QuantizedWeights`. */
typedef struct barecuda_quantized barecuda_quantized;
/** An open safetensors or GGUF file: `barecuda::WeightsFile`. */
typedef struct barecuda_weights barecuda_weights;
/** A value of a weights file's metadata, as a list of items. */
typedef struct barecuda_value barecuda_value;

/** Ends a handle of any kind; null is ignored. What other handles or pending work need lives on. */
BARECUDA_C_API barecuda_status barecuda_release(void* handle);

/* ---- Probing and opening: profile.hpp, options.hpp, probe.hpp, gpu.hpp ---- */

/** The ready-made profiles. */
enum {
  BARECUDA_PROFILE_DRIVER_ONLY = 0,    /**< No library, the built-in math, and any image. */
  BARECUDA_PROFILE_WITH_LIBRARIES = 1, /**< Every library, cuBLASLt and cuDNN for math, and any image. */
  BARECUDA_PROFILE_STRICT = 2          /**< No library, and only embedded cubins for exactly this GPU. */
};

/** Makes a ready-made profile. Most programs pass `BARECUDA_PROFILE_DRIVER_ONLY`. */
BARECUDA_C_API barecuda_status barecuda_profile_create(int32_t kind, barecuda_profile** profile);
/** Reads a JSON profile, as `barecuda::Profile::from_file` does. */
BARECUDA_C_API barecuda_status barecuda_profile_from_file(const char* file, barecuda_profile** profile);

/** Choices for one run. `force_jit`, `sleeping_waits` and `plain_memory` are as in `barecuda::Options`. */
typedef struct barecuda_options {
  size_t struct_size;
  const char* driver_path;  /**< An exact driver file, or the simulator. */
  const char* tier_limit;   /**< The highest tier to use, such as "sm80". Null sets no limit. */
  int32_t from_environment; /**< Starts from the `BARECUDA_*` variables. The other fields add to them. */
  int32_t force_jit;
  int32_t sleeping_waits;
  int32_t plain_memory;
} barecuda_options;

/** Which driver is in use. `cuda_major` and `cuda_minor` give the newest CUDA level that it runs. */
typedef struct barecuda_driver_info {
  size_t struct_size;
  const char* provider; /**< "nvidia" or "simulator". */
  const char* path;     /**< The file that was loaded. */
  const char* release;  /**< Such as "580.178.04", or "unknown". */
  int32_t cuda_major;
  int32_t cuda_minor;
} barecuda_driver_info;

/** One GPU's properties. `name`, `uuid`, `pci_address`, `memory_bytes`, `l2_bytes`, `shared_bytes_per_block`,
 * `ordinal`, `sm_count` and `threads_per_block` are as in `barecuda::DeviceInfo`. */
typedef struct barecuda_device_info {
  size_t struct_size;
  const char* name;
  const char* uuid;
  const char* pci_address;
  size_t memory_bytes;
  size_t l2_bytes;
  size_t shared_bytes_per_block;
  int32_t ordinal;
  int32_t usable;           /**< Whether `barecuda_gpu_open` accepts it. */
  int32_t capability_major; /**< The 8 of compute capability 8.6. */
  int32_t capability_minor; /**< The 6 of compute capability 8.6. */
  int32_t sm_count;
  int32_t threads_per_block;
} barecuda_device_info;

/** Lists the GPUs without making a context. It succeeds even if there is no driver. */
BARECUDA_C_API barecuda_status barecuda_probe(const barecuda_options* options,
                                              barecuda_diagnosis** diagnosis);
/** Succeeds if a GPU is usable, and otherwise fails as opening one would. */
BARECUDA_C_API barecuda_status barecuda_diagnosis_check(const barecuda_diagnosis* diagnosis);
/** Describes the driver. If none could be started, it fails with the reason. */
BARECUDA_C_API barecuda_status barecuda_diagnosis_driver(const barecuda_diagnosis* diagnosis,
                                                         barecuda_driver_info* info);
/** Counts the visible GPUs, whether or not they are usable. */
BARECUDA_C_API barecuda_status barecuda_diagnosis_count(const barecuda_diagnosis* diagnosis, size_t* devices);
/** Describes one GPU. `index` is below the count. */
BARECUDA_C_API barecuda_status barecuda_diagnosis_device(const barecuda_diagnosis* diagnosis, size_t index,
                                                         barecuda_device_info* info);

/** Loads the driver and opens a GPU, as `barecuda::Gpu::open` does. The first GPU has ordinal 0. */
BARECUDA_C_API barecuda_status barecuda_gpu_open(int32_t ordinal, const barecuda_profile* profile,
                                                 const barecuda_options* options, barecuda_gpu** gpu);
/** Describes an open GPU. */
BARECUDA_C_API barecuda_status barecuda_gpu_device(const barecuda_gpu* gpu, barecuda_device_info* info);
/** Describes the driver that an open GPU uses. */
BARECUDA_C_API barecuda_status barecuda_gpu_driver(const barecuda_gpu* gpu, barecuda_driver_info* info);
/** Gives the free memory of the whole device, and what barecuda's pool holds, including live tensors. */
BARECUDA_C_API barecuda_status barecuda_gpu_memory(const barecuda_gpu* gpu, size_t* free_bytes,
                                                   size_t* pooled_bytes);
/** Waits for barecuda's work on the device, and gives unused memory back to the driver. */
BARECUDA_C_API barecuda_status barecuda_gpu_trim(const barecuda_gpu* gpu);
/** Makes a handle to the stream that the GPU opened with. Release it like any other. */
BARECUDA_C_API barecuda_status barecuda_gpu_stream(const barecuda_gpu* gpu, barecuda_stream** stream);

/* ---- Streams: stream.hpp, event.hpp ---- */

/** Makes a new stream. With `high_priority`, its waiting blocks go onto the GPU first. */
BARECUDA_C_API barecuda_status barecuda_stream_create(const barecuda_gpu* gpu, int32_t high_priority,
                                                      barecuda_stream** stream);
/** Wraps another framework's `CUstream` or `cudaStream_t`. That stream must outlive the handle. */
BARECUDA_C_API barecuda_status barecuda_stream_borrow(const barecuda_gpu* gpu, void* native,
                                                      barecuda_stream** stream);
/** Gives the `CUstream`, for work that barecuda neither orders nor records. Refused inside a capture. */
BARECUDA_C_API barecuda_status barecuda_stream_native(const barecuda_stream* stream, void** native);
/** Blocks until everything enqueued so far has finished. Refused inside a capture. */
BARECUDA_C_API barecuda_status barecuda_stream_synchronize(const barecuda_stream* stream);
/** Makes later work on the stream wait for the event, without blocking the host. */
BARECUDA_C_API barecuda_status barecuda_stream_wait(const barecuda_stream* stream,
                                                    const barecuda_event* event);

/** Marks the end of what the stream now holds. Refused inside a capture. */
BARECUDA_C_API barecuda_status barecuda_event_record(const barecuda_stream* stream, barecuda_event** event);
/** Tells whether the work before the event has finished. It never waits. */
BARECUDA_C_API barecuda_status barecuda_event_ready(const barecuda_event* event, int32_t* ready);
/** Blocks until the work before the event has finished. */
BARECUDA_C_API barecuda_status barecuda_event_synchronize(const barecuda_event* event);
/** Gives the device time from `start` to `event`. It waits for both, which must be of one GPU. */
BARECUDA_C_API barecuda_status barecuda_event_since(const barecuda_event* event, const barecuda_event* start,
                                                    double* microseconds);

/* ---- Tensors and views: any_view.hpp, borrow.hpp ---- */

/** The element types, with the values of `barecuda::DType`. */
enum {
  BARECUDA_F32 = 0,      /**< `float`. */
  BARECUDA_F16 = 1,      /**< IEEE binary16. */
  BARECUDA_BF16 = 2,     /**< The upper half of a `float`. */
  BARECUDA_F64 = 3,      /**< `double`. */
  BARECUDA_I8 = 4,       /**< `int8_t`. */
  BARECUDA_I16 = 5,      /**< `int16_t`. */
  BARECUDA_I32 = 6,      /**< `int32_t`, the type of indices, lengths and positions. */
  BARECUDA_I64 = 7,      /**< `int64_t`. */
  BARECUDA_U8 = 8,       /**< `uint8_t`. */
  BARECUDA_U16 = 9,      /**< `uint16_t`. */
  BARECUDA_U32 = 10,     /**< `uint32_t`. */
  BARECUDA_U64 = 11,     /**< `uint64_t`. */
  BARECUDA_BOOLEAN = 12, /**< One byte, which is 0 or 1. */
  BARECUDA_OPAQUE = 13,  /**< Any other type. No tensor can be made of it. */
  BARECUDA_F8_E4M3 = 14, /**< An 8-bit float that reaches 448, and has no infinity. */
  BARECUDA_F8_E5M2 = 15  /**< An 8-bit float that reaches 57344. */
};

/** `BARECUDA_MAX_RANK` is the most axes that a tensor can have. */
enum { BARECUDA_MAX_RANK = 8 };

/** What `barecuda_tensor_describe` fills in. */
typedef struct barecuda_tensor_info {
  size_t struct_size;
  void* data;                         /**< The device address of the first element. */
  size_t element_bytes;               /**< The size of one element. */
  size_t rank;                        /**< How many entries of `shape` and `strides` count. */
  int64_t shape[BARECUDA_MAX_RANK];   /**< The extents, outermost first. */
  int64_t strides[BARECUDA_MAX_RANK]; /**< The step along each axis, in elements. */
  int32_t dtype;                      /**< Such as `BARECUDA_F32`. */
  int16_t contiguous;                 /**< Whether the elements lie in row-major order with no gaps. */
  int16_t writable;                   /**< Whether a call may write it. */
} barecuda_tensor_info;

/** Device memory that another framework allocated. */
typedef struct barecuda_foreign_memory {
  size_t struct_size;
  void* data;             /**< The device address of the first element. */
  size_t rank;            /**< The length of `shape` and of `strides`. */
  const int64_t* shape;   /**< The extents, outermost first. */
  const int64_t* strides; /**< The step along each axis, in elements. Null means row-major. */
  /** If given, it is called on any thread once nothing uses the memory, but not if the borrowing fails. */
  void (*release)(void* context);
  void* context;     /**< It is passed to `release`. */
  int32_t dtype;     /**< Such as `BARECUDA_F32`. */
  int32_t read_only; /**< Makes every call that would write the tensor refuse it. */
} barecuda_foreign_memory;

struct DLManagedTensorVersioned;

/** New row-major memory with unspecified content. */
BARECUDA_C_API barecuda_status barecuda_tensor_create(const barecuda_stream* stream, int32_t dtype,
                                                      const int64_t* shape, size_t rank,
                                                      barecuda_tensor** tensor);
/** Makes a tensor of another framework's memory with no copy, as `barecuda::borrow` does. Borrow a buffer
 * only once. */
BARECUDA_C_API barecuda_status barecuda_tensor_borrow(const barecuda_stream* stream,
                                                      const barecuda_foreign_memory* memory,
                                                      barecuda_tensor** tensor);
/** Takes a DLPack 1.x tensor over. If this fails, it is still the caller's. */
BARECUDA_C_API barecuda_status barecuda_tensor_from_dlpack(const barecuda_stream* stream,
                                                           struct DLManagedTensorVersioned* managed,
                                                           barecuda_tensor** tensor);
/** Lends the tensor to a consumer that will use it on `stream`, and that must call its deleter. */
BARECUDA_C_API barecuda_status barecuda_tensor_to_dlpack(const barecuda_stream* stream,
                                                         const barecuda_tensor* tensor,
                                                         struct DLManagedTensorVersioned** managed);
/** Gives the tensor's address, type and layout, without waiting for any work. */
BARECUDA_C_API barecuda_status barecuda_tensor_describe(const barecuda_tensor* tensor,
                                                        barecuda_tensor_info* info);

/** Keeps every `step`-th index of one axis, from `begin` up to but not including `end`. Like every view, the
 * result shares its tensor's memory, and keeps it alive. */
BARECUDA_C_API barecuda_status barecuda_tensor_slice(const barecuda_tensor* tensor, int64_t axis,
                                                     int64_t begin, int64_t end, int64_t step,
                                                     barecuda_tensor** view);
/** Fixes one axis at `index`. The view has one axis fewer. */
BARECUDA_C_API barecuda_status barecuda_tensor_select(const barecuda_tensor* tensor, int64_t axis,
                                                      int64_t index, barecuda_tensor** view);
/** Axis `i` of the view is axis `order[i]` of the tensor. */
BARECUDA_C_API barecuda_status barecuda_tensor_permute(const barecuda_tensor* tensor, const int64_t* order,
                                                       size_t rank, barecuda_tensor** view);
/** Views the same elements in another shape. It never copies: strides that cannot express the shape are
 * refused. */
BARECUDA_C_API barecuda_status barecuda_tensor_reshape(const barecuda_tensor* tensor, const int64_t* shape,
                                                       size_t rank, barecuda_tensor** view);
/** Views any layout within the tensor's span, as `barecuda::AnyView::restride` does. The strides and the
 * offset count elements. */
BARECUDA_C_API barecuda_status barecuda_tensor_restride(const barecuda_tensor* tensor, const int64_t* shape,
                                                        const int64_t* strides, size_t rank, int64_t offset,
                                                        barecuda_tensor** view);
/** Views the bytes of a contiguous tensor as one axis of another type. */
BARECUDA_C_API barecuda_status barecuda_tensor_reinterpret(const barecuda_tensor* tensor, int32_t dtype,
                                                           barecuda_tensor** view);
/** Makes a view that every call that would write it refuses. */
BARECUDA_C_API barecuda_status barecuda_tensor_read_only(const barecuda_tensor* tensor,
                                                         barecuda_tensor** view);

/** Copies from the host. `host` holds exactly the tensor's elements, in row-major order, and may be reused on
 * return. Refused inside a capture. */
BARECUDA_C_API barecuda_status barecuda_upload(const barecuda_stream* stream, const void* host, size_t bytes,
                                               const barecuda_tensor* to);
/** Copies exactly the tensor's elements to the host, in row-major order, and waits. Refused inside a
 * capture. */
BARECUDA_C_API barecuda_status barecuda_download(const barecuda_stream* stream, const barecuda_tensor* from,
                                                 void* host, size_t bytes);
/** Copies between tensors of one shape and type, which must not overlap. Either may be strided. */
BARECUDA_C_API barecuda_status barecuda_copy(const barecuda_stream* stream, const barecuda_tensor* from,
                                             const barecuda_tensor* to);
/** Sets every element to the bytes of one. */
BARECUDA_C_API barecuda_status barecuda_fill(const barecuda_stream* stream, const void* element, size_t bytes,
                                             const barecuda_tensor* to);

/* ---- Kernels of your own: module.hpp, dynamic_kernel.hpp, launch.hpp ---- */

/** The kinds of a kernel's parameter. They decide how launches are ordered. */
enum {
  BARECUDA_PARAMETER_VALUE = 0, /**< A scalar or a struct. */
  BARECUDA_PARAMETER_READS = 1, /**< A pointer through which the kernel only reads. */
  BARECUDA_PARAMETER_WRITES = 2 /**< A pointer through which it writes, and may read. */
};

/** One parameter of a kernel. This struct and `barecuda_argument` are elements of arrays, so they never
 * grow. */
typedef struct barecuda_parameter {
  int32_t kind; /**< Such as `BARECUDA_PARAMETER_READS`. */
  /** The type of a value, or of what a pointer points to. `BARECUDA_OPAQUE` stands for a struct, or for
   * `void`. */
  int32_t dtype;
  size_t bytes; /**< The size of a value that is opaque. */
} barecuda_parameter;

/** One argument of a launch. A pointer takes a contiguous `tensor`, or nothing for null. A value takes the
 * address of its bytes in `value`, and their number in `bytes`. */
typedef struct barecuda_argument {
  const barecuda_tensor* tensor;
  const void* value;
  size_t bytes;
} barecuda_argument;

/** The geometry of one launch, along x, y and z. */
typedef struct barecuda_geometry {
  size_t struct_size;
  int64_t grid[3];      /**< In blocks. Give all three, since an empty grid launches nothing. */
  int64_t block[3];     /**< In threads. */
  int64_t cluster[3];   /**< In blocks. An extent of 0 means 1. */
  int64_t shared_bytes; /**< Dynamic shared memory. Above 48 KiB the opt-in is made for you. */
  int64_t cooperative;  /**< Keeps all blocks resident at once, so that the grid can synchronise. */
} barecuda_geometry;

/** Loads PTX, a cubin or a fatbin, if the profile allows outside images. */
BARECUDA_C_API barecuda_status barecuda_module_from_file(const barecuda_gpu* gpu, const char* file,
                                                         barecuda_module** module);
/** Loads such an image from memory, which is not needed after the call. */
BARECUDA_C_API barecuda_status barecuda_module_from_bytes(const barecuda_gpu* gpu, const void* image,
                                                          size_t bytes, barecuda_module** module);
/** Views a `__device__` or `__constant__` variable as bytes. */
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

/** Calls `body` once, and records what it enqueues instead of running it, as `barecuda::Gpu::capture`
 * does. */
BARECUDA_C_API barecuda_status barecuda_capture(const barecuda_gpu* gpu, barecuda_body body, void* context,
                                                barecuda_graph** graph);
/** Replaces the graph's work with a new capture of `body`. If that fails, the graph is as it was. */
BARECUDA_C_API barecuda_status barecuda_graph_update(const barecuda_gpu* gpu, const barecuda_graph* graph,
                                                     barecuda_body body, void* context);
/** Enqueues one replay. Refused inside a capture. */
BARECUDA_C_API barecuda_status barecuda_graph_launch(const barecuda_stream* stream,
                                                     const barecuda_graph* graph);
/** Records a branch: each replay runs the body if `flag`, which is one `i32`, is not 0. It works only inside
 * a capture. */
BARECUDA_C_API barecuda_status barecuda_run_if(const barecuda_stream* stream, const barecuda_tensor* flag,
                                               barecuda_body body, void* context);
/** Records a loop: each replay runs the body for as long as `flag`, which is one `i32`, is not 0. It works
 * only inside a capture. */
BARECUDA_C_API barecuda_status barecuda_run_while(const barecuda_stream* stream, const barecuda_tensor* flag,
                                                  barecuda_body body, void* context);

/* ---- Products, convolutions and tuning: matmul.hpp, conv.hpp, tuning_store.hpp, tuner.hpp ---- */

/** How FP32 operands are multiplied: in true FP32 (`BARECUDA_MATH_FP32`), on tensor cores with 10 mantissa
 * bits (`BARECUDA_MATH_TF32`), or close to FP32 from three such products (`BARECUDA_MATH_TF32X3`). */
enum { BARECUDA_MATH_FP32 = 0, BARECUDA_MATH_TF32 = 1, BARECUDA_MATH_TF32X3 = 2 };
/** Who computes: the profile's choice (`BARECUDA_ENGINE_OF_PROFILE`), barecuda's own kernels
 * (`BARECUDA_ENGINE_BUILTIN`), or cuBLASLt and cuDNN (`BARECUDA_ENGINE_VENDOR`). */
enum { BARECUDA_ENGINE_OF_PROFILE = 0, BARECUDA_ENGINE_BUILTIN = 1, BARECUDA_ENGINE_VENDOR = 2 };
/** The order of an image's axes: the channels come second (`BARECUDA_NCHW`) or last (`BARECUDA_NHWC`). */
enum { BARECUDA_NCHW = 0, BARECUDA_NHWC = 1 };
/** Where a plan's algorithm came from: the engine's fixed rule (`BARECUDA_PLAN_FROM_RULE`), a tuned record
 * (`BARECUDA_PLAN_FROM_STORE`), or a given configuration (`BARECUDA_PLAN_FROM_CALLER`). */
enum { BARECUDA_PLAN_FROM_RULE = 0, BARECUDA_PLAN_FROM_STORE = 1, BARECUDA_PLAN_FROM_CALLER = 2 };
/** The activations, with the values of `barecuda::Activation`. */
enum {
  BARECUDA_ACTIVATION_NONE = 0, /**< x itself. */
  BARECUDA_RELU = 1,            /**< max(x, 0). */
  BARECUDA_GELU_TANH = 2,       /**< The tanh approximation of GELU. */
  BARECUDA_GELU_ERF = 3,        /**< The exact GELU. */
  BARECUDA_SILU = 4,            /**< x sigmoid(x). */
  BARECUDA_SIGMOID = 5,         /**< 1 / (1 + exp(-x)). */
  BARECUDA_TANH = 6,            /**< The hyperbolic tangent. */
  BARECUDA_LEAKY_RELU = 7       /**< It multiplies negative numbers by the `negative_slope` given with it. */
};

/** The options of `barecuda_plan_matmul`. `math`, `engine`, `activation` and `negative_slope` are as in
 * `barecuda::Matmul`. */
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

/** The options of `barecuda_plan_conv`. `math`, `engine`, `activation` and `negative_slope` are as in
 * `barecuda::Conv2d`. */
typedef struct barecuda_conv_options {
  size_t struct_size;
  int64_t stride[2];     /**< Height, then width. A 0 means 1. */
  int64_t dilation[2];   /**< Height, then width. A 0 means 1. */
  int64_t padding[2];    /**< The zeros on each side, for height and then width. */
  int32_t layout;        /**< The layout of the input, the output and the residual. */
  int32_t filter_layout; /**< The filter's layout. Unlike in C++, it does not follow `layout`. */
  int32_t f32_output;    /**< Makes the output FP32, and not of the input's type. */
  int32_t math;
  int32_t engine;
  int32_t bias;     /**< Whether each run adds a bias. */
  int32_t residual; /**< Whether each run adds a residual. */
  int32_t activation;
  float negative_slope;
  int32_t reserved;
} barecuda_conv_options;

/** What a plan chose, and why. `config`, `reason`, `workspace_bytes`, `engine` and `source` are as in
 * `barecuda::PlanInfo`. */
typedef struct barecuda_plan_info {
  size_t struct_size;
  const char* config;
  const char* reason;
  size_t workspace_bytes;
  size_t output_rank;                      /**< How many entries of `output_shape` count. */
  int64_t output_shape[BARECUDA_MAX_RANK]; /**< The shape of the output that each run needs. */
  int32_t engine;
  int32_t source;
} barecuda_plan_info;

/** Opens a tuning file, or with a null `file` the user's own. One that cannot be read opens empty. */
BARECUDA_C_API barecuda_status barecuda_store_open(const char* file, barecuda_store** store);
/** Makes a store with no file, whose records last as long as it does. */
BARECUDA_C_API barecuda_status barecuda_store_in_memory(barecuda_store** store);
/** Fails with the reason why the store's file could not be read, if it could not. */
BARECUDA_C_API barecuda_status barecuda_store_check(const barecuda_store* store);
/** Counts the store's records. */
BARECUDA_C_API barecuda_status barecuda_store_count(const barecuda_store* store, size_t* records);

/** Makes a planner for products and convolutions. With a null `store` it always follows the fixed rule. */
BARECUDA_C_API barecuda_status barecuda_planner_create(const barecuda_gpu* gpu, const barecuda_store* store,
                                                       barecuda_planner** planner);
/** Times what the planner's store had no record for, and saves the choices there. Later plans use them. */
BARECUDA_C_API barecuda_status barecuda_planner_tune_misses(const barecuda_planner* planner, size_t* tuned);

/** Plans `activation(alpha a b + beta residual + bias)`. The plan serves any tensors with the types and
 * layouts of these. */
BARECUDA_C_API barecuda_status barecuda_plan_matmul(const barecuda_planner* planner, float alpha,
                                                    const barecuda_tensor* a, const barecuda_tensor* b,
                                                    const barecuda_tensor* out,
                                                    const barecuda_matmul_options* options,
                                                    barecuda_plan** plan);
/** Plans a convolution for any tensors like these. Both have four axes in the order of their layouts, and
 * their channels give the groups. */
BARECUDA_C_API barecuda_status barecuda_plan_conv(const barecuda_planner* planner,
                                                  const barecuda_tensor* input, const barecuda_tensor* filter,
                                                  const barecuda_conv_options* options, barecuda_plan** plan);
/** Gives the plan's algorithm, and the shape of its output. */
BARECUDA_C_API barecuda_status barecuda_plan_describe(const barecuda_plan* plan, barecuda_plan_info* info);
/** Enqueues the plan. `weights` is b or the filter. `bias` and `residual` are null where the plan has
 * none. */
BARECUDA_C_API barecuda_status barecuda_plan_run(const barecuda_stream* stream, const barecuda_plan* plan,
                                                 const barecuda_tensor* input, const barecuda_tensor* weights,
                                                 const barecuda_tensor* bias, const barecuda_tensor* residual,
                                                 const barecuda_tensor* out);
/** Does, once, whatever each run would otherwise do to the weights. */
BARECUDA_C_API barecuda_status barecuda_plan_prepare(const barecuda_stream* stream, const barecuda_plan* plan,
                                                     const barecuda_tensor* weights,
                                                     barecuda_prepared** prepared);
/** Enqueues the plan, with weights from `barecuda_plan_prepare`. */
BARECUDA_C_API barecuda_status barecuda_plan_run_prepared(
    const barecuda_stream* stream, const barecuda_plan* plan, const barecuda_tensor* input,
    const barecuda_prepared* weights, const barecuda_tensor* bias, const barecuda_tensor* residual,
    const barecuda_tensor* out);

/* ---- Layers: ops/linear.hpp, attention.hpp, norm.hpp, group_norm.hpp, rope.hpp, lstm.hpp, pool.hpp ---- */

/** The norm of a linear layer's input: `BARECUDA_NORM_NONE`, `BARECUDA_NORM_LAYER` or `BARECUDA_NORM_RMS`. */
enum { BARECUDA_NORM_NONE = 0, BARECUDA_NORM_LAYER = 1, BARECUDA_NORM_RMS = 2 };
/** What each window gives: its greatest element (`BARECUDA_POOL_MAX`) or its mean
 * (`BARECUDA_POOL_AVERAGE`). */
enum { BARECUDA_POOL_MAX = 0, BARECUDA_POOL_AVERAGE = 1 };

/** `bias`, `residual`, `planner`, `activation`, `negative_slope`, `gated`, `math` and `engine` are as in
 * `barecuda::ops::LinearOptions`. */
typedef struct barecuda_linear_options {
  size_t struct_size;
  const barecuda_tensor* bias;
  const barecuda_tensor* residual;
  const barecuda_tensor* norm_weight; /**< The norm's optional factors. */
  const barecuda_tensor* norm_bias;   /**< The norm's optional addends. */
  const barecuda_planner* planner;
  int32_t norm;       /**< The norm that is applied to `x` first, such as `BARECUDA_NORM_RMS`. */
  float norm_epsilon; /**< It has no default, so set it with a norm. */
  int32_t activation;
  float negative_slope;
  int32_t gated;
  int32_t math;
  int32_t engine;
  int32_t reserved;
} barecuda_linear_options;

/** `key_lengths`, `bias`, `window`, `causal` and `softcap` are as in `barecuda::ops::AttentionOptions`.
 * Without lengths, every key counts. */
typedef struct barecuda_attention_options {
  size_t struct_size;
  const barecuda_tensor* key_lengths;
  const barecuda_tensor* bias;
  int64_t window;
  int32_t causal;
  float scale; /**< Multiplies the scores. A 0 means 1 / sqrt(depth). */
  float softcap;
  int32_t reserved;
} barecuda_attention_options;

/** A `residual` that a norm adds to `x` first, and a tensor that receives that `sum`. Both are optional. */
typedef struct barecuda_norm_options {
  size_t struct_size;
  const barecuda_tensor* residual;
  const barecuda_tensor* sum;
} barecuda_norm_options;

/** `layout`, `activation` and `negative_slope` are as in `barecuda::ops::GroupNormOptions`. */
typedef struct barecuda_group_norm_options {
  size_t struct_size;
  int32_t layout;
  int32_t activation;
  float negative_slope;
  int32_t reserved;
} barecuda_group_norm_options;

/** Which elements are turned. `interleaved` is as in `barecuda::ops::RopeOptions`. */
typedef struct barecuda_rope_options {
  size_t struct_size;
  int64_t depth; /**< How many elements of the last axis turn. A 0 means all of them. */
  int32_t interleaved;
  float scale; /**< Multiplies the turned elements. A 0 means 1. */
} barecuda_rope_options;

/** One direction of one layer. `input`, `recurrent`, `input_bias` and `recurrent_bias` are as in
 * `barecuda::ops::LstmWeights`. */
typedef struct barecuda_lstm_weights {
  size_t struct_size;
  const barecuda_tensor* input;
  const barecuda_tensor* recurrent;
  const barecuda_tensor* input_bias;
  const barecuda_tensor* recurrent_bias;
} barecuda_lstm_weights;

/** `hidden`, `cell`, `lengths`, `reversed` and `math` are as in `barecuda::ops::LstmOptions`. */
typedef struct barecuda_lstm_options {
  size_t struct_size;
  const barecuda_lstm_weights* backward; /**< With these, it runs in both directions. */
  const barecuda_tensor* hidden;
  const barecuda_tensor* cell;
  const barecuda_tensor* lengths;
  int32_t reversed;
  int32_t math;
} barecuda_lstm_options;

/** The window of `barecuda_pool2d`. `padding`, `layout` and `round_up` are as in
 * `barecuda::ops::PoolOptions`. */
typedef struct barecuda_pool_options {
  size_t struct_size;
  int64_t window[2]; /**< Height, then width. */
  int64_t stride[2]; /**< The step between windows. A 0 means the window. */
  int64_t padding[2];
  int32_t layout;
  int32_t round_up;
  int32_t ignores_padding; /**< An average leaves the padding out, and does not take it as zeros. */
  int32_t reserved;
} barecuda_pool_options;

/** A linear layer with weights of [n, k], and what the options fuse with it: `barecuda::ops::linear`. */
BARECUDA_C_API barecuda_status barecuda_linear(const barecuda_stream* stream, const barecuda_tensor* x,
                                               const barecuda_tensor* weights, const barecuda_tensor* out,
                                               const barecuda_linear_options* options);
/** Fused attention over [batch, heads, tokens, depth]: `barecuda::ops::attention`. */
BARECUDA_C_API barecuda_status barecuda_attention(const barecuda_stream* stream, const barecuda_tensor* q,
                                                  const barecuda_tensor* k, const barecuda_tensor* v,
                                                  const barecuda_tensor* out,
                                                  const barecuda_attention_options* options);
/** Normalises the last axis to mean 0 and variance 1, then scales and shifts it:
 * `barecuda::ops::layer_norm`. */
BARECUDA_C_API barecuda_status barecuda_layer_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                                   const barecuda_tensor* weight, const barecuda_tensor* bias,
                                                   float epsilon, const barecuda_tensor* out,
                                                   const barecuda_norm_options* options);
/** Divides the last axis by its root mean square, then scales and shifts it: `barecuda::ops::rms_norm`. */
BARECUDA_C_API barecuda_status barecuda_rms_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                                 const barecuda_tensor* weight, const barecuda_tensor* bias,
                                                 float epsilon, const barecuda_tensor* out,
                                                 const barecuda_norm_options* options);
/** Normalises each group of channels of each image: `barecuda::ops::group_norm`. */
BARECUDA_C_API barecuda_status barecuda_group_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                                   const barecuda_tensor* weight, const barecuda_tensor* bias,
                                                   int64_t groups, float epsilon, const barecuda_tensor* out,
                                                   const barecuda_group_norm_options* options);
/** Applies rotary position embeddings along the last axis: `barecuda::ops::rope`. */
BARECUDA_C_API barecuda_status barecuda_rope(const barecuda_stream* stream, const barecuda_tensor* x,
                                             const barecuda_tensor* frequencies,
                                             const barecuda_tensor* positions, const barecuda_tensor* out,
                                             const barecuda_rope_options* options);
/** Turns `q` in place, and stores the turned `k` and the plain `v` in the caches:
 * `barecuda::ops::rope_append`. */
BARECUDA_C_API barecuda_status barecuda_rope_append(
    const barecuda_stream* stream, const barecuda_tensor* q, const barecuda_tensor* k,
    const barecuda_tensor* v, const barecuda_tensor* frequencies, const barecuda_tensor* starts,
    const barecuda_tensor* keys, const barecuda_tensor* values, const barecuda_rope_options* options);
/** Runs one LSTM layer over [batch, steps, inputs]: `barecuda::ops::lstm`. */
BARECUDA_C_API barecuda_status barecuda_lstm(const barecuda_stream* stream, const barecuda_tensor* x,
                                             const barecuda_lstm_weights* weights, const barecuda_tensor* out,
                                             const barecuda_lstm_options* options);
/** Reduces each window of each channel to one pixel: `barecuda::ops::pool2d`. */
BARECUDA_C_API barecuda_status barecuda_pool2d(const barecuda_stream* stream, int32_t pooling,
                                               const barecuda_tensor* x, const barecuda_tensor* out,
                                               const barecuda_pool_options* options);

/* ---- Elements and rows: ops/elementwise.hpp, softmax.hpp, reduce.hpp, top_k.hpp, rows.hpp, pad.hpp ---- */

/** The functions of `barecuda_unary`: `BARECUDA_EXP`, the natural `BARECUDA_LOG`, `BARECUDA_ABS`,
 * `BARECUDA_SQRT` and `BARECUDA_SQUARE`. */
enum { BARECUDA_EXP = 0, BARECUDA_LOG = 1, BARECUDA_ABS = 2, BARECUDA_SQRT = 3, BARECUDA_SQUARE = 4 };
/** The functions of `barecuda_binary`. A comparison gives 1 or 0, in the type of the output. */
enum {
  BARECUDA_ADD = 0,           /**< a + b. */
  BARECUDA_SUBTRACT = 1,      /**< a - b. */
  BARECUDA_MULTIPLY = 2,      /**< a * b. */
  BARECUDA_DIVIDE = 3,        /**< a / b. Integers round toward 0, and give 0 if b is 0. */
  BARECUDA_MIN = 4,           /**< The smaller. It passes a NaN on. */
  BARECUDA_MAX = 5,           /**< The larger. It passes a NaN on. */
  BARECUDA_EQUAL = 6,         /**< a == b. */
  BARECUDA_NOT_EQUAL = 7,     /**< a != b. */
  BARECUDA_LESS = 8,          /**< a < b. */
  BARECUDA_LESS_EQUAL = 9,    /**< a <= b. */
  BARECUDA_GREATER = 10,      /**< a > b. */
  BARECUDA_GREATER_EQUAL = 11 /**< a >= b. */
};
/** What `barecuda_reduce` computes: `BARECUDA_REDUCE_SUM`, `BARECUDA_REDUCE_MEAN`, `BARECUDA_REDUCE_MIN` or
 * `BARECUDA_REDUCE_MAX`. */
enum { BARECUDA_REDUCE_SUM = 0, BARECUDA_REDUCE_MEAN = 1, BARECUDA_REDUCE_MIN = 2, BARECUDA_REDUCE_MAX = 3 };
/** What padding holds: a value (`BARECUDA_PAD_CONSTANT`), the mirror image (`BARECUDA_PAD_REFLECT`), or the
 * element at the edge (`BARECUDA_PAD_EDGE`). */
enum { BARECUDA_PAD_CONSTANT = 0, BARECUDA_PAD_REFLECT = 1, BARECUDA_PAD_EDGE = 2 };

/** How much to pad, and with what. `before`, `after`, `value` and `mode` are as in
 * `barecuda::ops::PadOptions`. */
typedef struct barecuda_pad_options {
  size_t struct_size;
  size_t axes; /**< How many of the last axes are padded, and so the length of the two arrays. */
  const int64_t* before;
  const int64_t* after;
  double value;
  int32_t mode;
  int32_t reserved;
} barecuda_pad_options;

/** Applies a function such as `BARECUDA_EXP` to each element. `out` may be `x`. */
BARECUDA_C_API barecuda_status barecuda_unary(const barecuda_stream* stream, int32_t function,
                                              const barecuda_tensor* x, const barecuda_tensor* out);
/** Applies an activation such as `BARECUDA_RELU` to each element. `out` may be `x`. */
BARECUDA_C_API barecuda_status barecuda_activate(const barecuda_stream* stream, int32_t activation,
                                                 float negative_slope, const barecuda_tensor* x,
                                                 const barecuda_tensor* out);
/** Applies a function such as `BARECUDA_ADD` to two tensors, which broadcast as in NumPy:
 * `barecuda::ops::binary`. */
BARECUDA_C_API barecuda_status barecuda_binary(const barecuda_stream* stream, int32_t function,
                                               const barecuda_tensor* a, const barecuda_tensor* b,
                                               const barecuda_tensor* out);
/** `barecuda_binary` with a number for `a`, which is rounded to FP32. */
BARECUDA_C_API barecuda_status barecuda_binary_number_first(const barecuda_stream* stream, int32_t function,
                                                            double a, const barecuda_tensor* b,
                                                            const barecuda_tensor* out);
/** `barecuda_binary` with a number for `b`, which is rounded to FP32. */
BARECUDA_C_API barecuda_status barecuda_binary_number_second(const barecuda_stream* stream, int32_t function,
                                                             const barecuda_tensor* a, double b,
                                                             const barecuda_tensor* out);
/** Converts each element to the type of `out`: `barecuda::ops::cast`. */
BARECUDA_C_API barecuda_status barecuda_cast(const barecuda_stream* stream, const barecuda_tensor* x,
                                             const barecuda_tensor* out);
/** Limits each element to the bounds. Pass an infinity to leave one side open. */
BARECUDA_C_API barecuda_status barecuda_clamp(const barecuda_stream* stream, const barecuda_tensor* x,
                                              float min, float max, const barecuda_tensor* out);
/** The softmax of `scale * x` along the last axis: `barecuda::ops::softmax`. The scale must be positive, so
 * pass 1 for none. */
BARECUDA_C_API barecuda_status barecuda_softmax(const barecuda_stream* stream, const barecuda_tensor* x,
                                                float scale, const barecuda_tensor* out);
/** The logarithm of `barecuda_softmax`, without its underflow. */
BARECUDA_C_API barecuda_status barecuda_log_softmax(const barecuda_stream* stream, const barecuda_tensor* x,
                                                    float scale, const barecuda_tensor* out);
/** Reduces one axis: `barecuda::ops::reduce`. An `axis` of -1 is the last. */
BARECUDA_C_API barecuda_status barecuda_reduce(const barecuda_stream* stream, int32_t reduction,
                                               const barecuda_tensor* x, int64_t axis,
                                               const barecuda_tensor* lengths, const barecuda_tensor* out);
/** Gives the `i32` index of the greatest element along one axis: `barecuda::ops::argmax`. An `axis` of -1 is
 * the last. */
BARECUDA_C_API barecuda_status barecuda_argmax(const barecuda_stream* stream, const barecuda_tensor* x,
                                               int64_t axis, const barecuda_tensor* lengths,
                                               const barecuda_tensor* out);
/** Gives the greatest elements of each row and their indices: `barecuda::ops::top_k`. k is the last extent of
 * the outputs. */
BARECUDA_C_API barecuda_status barecuda_top_k(const barecuda_stream* stream, const barecuda_tensor* x,
                                              const barecuda_tensor* values, const barecuda_tensor* indices);
/** `out[i] = table[indices[i]]`, as for embeddings: `barecuda::ops::gather_rows`. */
BARECUDA_C_API barecuda_status barecuda_gather_rows(const barecuda_stream* stream,
                                                    const barecuda_tensor* table, int64_t axis,
                                                    const barecuda_tensor* indices,
                                                    const barecuda_tensor* out);
/** `table[indices[i]] = rows[i]`, as for appending to a cache: `barecuda::ops::scatter_rows`. */
BARECUDA_C_API barecuda_status barecuda_scatter_rows(const barecuda_stream* stream,
                                                     const barecuda_tensor* rows, int64_t axis,
                                                     const barecuda_tensor* indices,
                                                     const barecuda_tensor* table);
/** Copies `x` into the larger `out`, and fills the rest: `barecuda::ops::pad`. */
BARECUDA_C_API barecuda_status barecuda_pad(const barecuda_stream* stream, const barecuda_tensor* x,
                                            const barecuda_tensor* out, const barecuda_pad_options* options);

/* ---- Generating: ops/random.hpp, sample.hpp, loop.hpp ---- */

/** The same `seed` and `offset` give the same draws, and each offset gives unrelated ones. */
typedef struct barecuda_seed {
  size_t struct_size;
  int64_t seed;
  int64_t offset;
  const barecuda_tensor* seed_tensor;   /**< If given, it takes the place of `seed`. */
  const barecuda_tensor* offset_tensor; /**< If given, it takes the place of `offset`. */
} barecuda_seed;

/** `lengths`, `stop_tokens`, `prompt_lengths` and `max_lengths` are as in `barecuda::ops::AdvanceOptions`. A
 * null one takes the default there. */
typedef struct barecuda_advance_options {
  size_t struct_size;
  const barecuda_tensor* lengths;
  const barecuda_tensor* stop_tokens;
  const barecuda_tensor* prompt_lengths;
  const barecuda_tensor* max_lengths;
} barecuda_advance_options;

/** Fills `out` uniformly from `low` up to, but never reaching, `high`: `barecuda::ops::random_uniform`. */
BARECUDA_C_API barecuda_status barecuda_random_uniform(const barecuda_stream* stream, float low, float high,
                                                       const barecuda_seed* seed, const barecuda_tensor* out);
/** Fills `out` with normally distributed numbers: `barecuda::ops::random_normal`. */
BARECUDA_C_API barecuda_status barecuda_random_normal(const barecuda_stream* stream, float mean,
                                                      float deviation, const barecuda_seed* seed,
                                                      const barecuda_tensor* out);
/** Draws an `i32` token from each row of logits: `barecuda::ops::sample`. A `top_k` of 0 and a `top_p` of 1
 * leave every token in. */
BARECUDA_C_API barecuda_status barecuda_sample(const barecuda_stream* stream, const barecuda_tensor* logits,
                                               float temperature, int64_t top_k, float top_p,
                                               const barecuda_seed* seed, const barecuda_tensor* out);
/** Ends one pass of a loop that generates tokens: `barecuda::ops::advance`. */
BARECUDA_C_API barecuda_status barecuda_advance(const barecuda_stream* stream, const barecuda_tensor* token,
                                                const barecuda_tensor* tokens,
                                                const barecuda_tensor* positions,
                                                const barecuda_tensor* running,
                                                const barecuda_advance_options* options);

/** Makes a channel with room for `capacity` values between two resets. */
BARECUDA_C_API barecuda_status barecuda_channel_create(const barecuda_stream* stream, int64_t capacity,
                                                       barecuda_channel** channel);
/** Enqueues appending the `i32` values to the channel: `barecuda::ops::send`. */
BARECUDA_C_API barecuda_status barecuda_send(const barecuda_stream* stream, const barecuda_tensor* values,
                                             const barecuda_channel* channel, const barecuda_tensor* running);
/** Waits for new values, which are good until the channel is reset. It gives none once the work has ended. */
BARECUDA_C_API barecuda_status barecuda_channel_receive(const barecuda_channel* channel,
                                                        const int32_t** values, size_t* count);
/** Makes each later send clear its `running` flag, until the channel is reset. Any thread may call it. */
BARECUDA_C_API barecuda_status barecuda_channel_stop(const barecuda_channel* channel);
/** Waits for the work that sends, then empties the channel for the next run. */
BARECUDA_C_API barecuda_status barecuda_channel_reset(const barecuda_channel* channel);

/* ---- Quantised weights: ops/quantized.hpp ---- */

/** GGUF's formats, with the values of `barecuda::BlockFormat`. */
enum {
  BARECUDA_Q8_0 = 0, /**< 32 weights in 34 bytes. */
  BARECUDA_Q4_0 = 1, /**< 32 weights in 18 bytes. */
  BARECUDA_Q4_1 = 2, /**< 32 weights in 20 bytes, with an offset. */
  BARECUDA_Q5_0 = 3, /**< 32 weights in 22 bytes. */
  BARECUDA_Q5_1 = 4, /**< 32 weights in 24 bytes, with an offset. */
  BARECUDA_Q4_K = 5, /**< 256 weights in 144 bytes. */
  BARECUDA_Q5_K = 6, /**< 256 weights in 176 bytes. */
  BARECUDA_Q6_K = 7  /**< 256 weights in 210 bytes. */
};

/** Makes a matrix from bytes on the device, laid out as a GGUF file stores one of [n, k]. */
BARECUDA_C_API barecuda_status barecuda_quantized_from_blocks(const barecuda_stream* stream,
                                                              const barecuda_tensor* blocks, int32_t format,
                                                              int64_t n, int64_t k,
                                                              barecuda_quantized** quantized);
/** Makes the matrix of INT8 or FP8 `codes` times `scales`. `block` is the rows and the columns that share a
 * scale, or null for one scale or one for each row. */
BARECUDA_C_API barecuda_status barecuda_quantized_from_codes(const barecuda_stream* stream,
                                                             const barecuda_tensor* codes,
                                                             const barecuda_tensor* scales,
                                                             const int64_t* block,
                                                             barecuda_quantized** quantized);
/** Stacks the rows of the parts with no copy: `barecuda::QuantizedWeights::join`. */
BARECUDA_C_API barecuda_status barecuda_quantized_join(const barecuda_quantized* const* parts, size_t count,
                                                       barecuda_quantized** quantized);
/** Gives the rows and the columns, which count weights and not bytes. */
BARECUDA_C_API barecuda_status barecuda_quantized_shape(const barecuda_quantized* quantized, int64_t* n,
                                                        int64_t* k);
/** Rounds floating weights of [n, k] to a format with blocks of 32: `barecuda::ops::quantize`. */
BARECUDA_C_API barecuda_status barecuda_quantize(const barecuda_stream* stream,
                                                 const barecuda_tensor* weights, int32_t format,
                                                 barecuda_quantized** quantized);
/** Writes the weights to a dense matrix of [n, k]. */
BARECUDA_C_API barecuda_status barecuda_dequantize(const barecuda_stream* stream,
                                                   const barecuda_quantized* weights,
                                                   const barecuda_tensor* out);
/** `barecuda_linear` for quantised weights, and `x` of FP16 or BF16. It takes no planner. */
BARECUDA_C_API barecuda_status barecuda_linear_quantized(const barecuda_stream* stream,
                                                         const barecuda_tensor* x,
                                                         const barecuda_quantized* weights,
                                                         const barecuda_tensor* out,
                                                         const barecuda_linear_options* options);
/** Looks up rows of a quantised table, as for embeddings. An index out of range gives zeros. */
BARECUDA_C_API barecuda_status barecuda_gather_rows_quantized(const barecuda_stream* stream,
                                                              const barecuda_quantized* table,
                                                              const barecuda_tensor* indices,
                                                              const barecuda_tensor* out);

/* ---- Weights files: weights_file.hpp, safetensors.hpp, gguf.hpp ---- */

/** What a file's header says about one tensor. */
typedef struct barecuda_stored_tensor {
  size_t struct_size;
  const char* name;                 /**< Its name in the file. */
  const char* type_name;            /**< As the file spells it, such as "BF16" or "Q4_K". */
  const void* data;                 /**< The stored bytes, on the host. */
  size_t bytes;                     /**< The size of `data`. */
  size_t rank;                      /**< How many entries of `shape` count. */
  int64_t shape[BARECUDA_MAX_RANK]; /**< The extents in elements, outermost first. */
  int32_t dtype; /**< `BARECUDA_OPAQUE` for a type that is quantised, or that barecuda lacks. */
  int32_t reserved;
} barecuda_stored_tensor;

/** Maps a safetensors file, an index of shards, or the folder of either, and checks each header. */
BARECUDA_C_API barecuda_status barecuda_weights_open_safetensors(const char* file,
                                                                 barecuda_weights** weights);
/** Maps a GGUF file, and checks its header. Any part of a split file opens them all. */
BARECUDA_C_API barecuda_status barecuda_weights_open_gguf(const char* file, barecuda_weights** weights);
/** Counts the file's tensors. */
BARECUDA_C_API barecuda_status barecuda_weights_count(const barecuda_weights* weights, size_t* tensors);
/** Describes one tensor. They are numbered in the order of their names. */
BARECUDA_C_API barecuda_status barecuda_weights_at(const barecuda_weights* weights, size_t index,
                                                   barecuda_stored_tensor* info);
/** Describes the tensor of that name, or fails with `BARECUDA_MISSING_ENTRY`. */
BARECUDA_C_API barecuda_status barecuda_weights_find(const barecuda_weights* weights, const char* name,
                                                     barecuda_stored_tensor* info);
/** Fills each view with the tensor of that name, at the speed of one upload. With `convert_floats`, FP32,
 * FP16 and BF16 are converted to the view's type. It waits for the stream. */
BARECUDA_C_API barecuda_status barecuda_weights_load(const barecuda_stream* stream,
                                                     const barecuda_weights* weights,
                                                     const char* const* names,
                                                     const barecuda_tensor* const* views, size_t count,
                                                     int32_t convert_floats);
/** Uploads a quantised matrix of a GGUF file. */
BARECUDA_C_API barecuda_status barecuda_weights_load_quantized(const barecuda_stream* stream,
                                                               const barecuda_weights* weights,
                                                               const char* name,
                                                               barecuda_quantized** quantized);

/** Looks up a key of the file's metadata. The value is a list: an array's items, or else one item. */
BARECUDA_C_API barecuda_status barecuda_weights_value(const barecuda_weights* weights, const char* key,
                                                      barecuda_value** value);
/** Counts the items, which is 1 for a value that is no array. */
BARECUDA_C_API barecuda_status barecuda_value_count(const barecuda_value* value, size_t* items);
/** Reads an item as text. The text does not end in a zero byte, and may hold some. */
BARECUDA_C_API barecuda_status barecuda_value_text(const barecuda_value* value, size_t index,
                                                   const char** text, size_t* bytes);
/** Reads an item as an integer. A boolean gives 0 or 1. */
BARECUDA_C_API barecuda_status barecuda_value_integer(const barecuda_value* value, size_t index,
                                                      int64_t* integer);
/** Reads an item that is a floating number or an integer. */
BARECUDA_C_API barecuda_status barecuda_value_number(const barecuda_value* value, size_t index,
                                                     double* number);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
