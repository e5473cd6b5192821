// Includes the everyday API. Include the operations, the raw tables, `barecuda::testing` and the headers for
// other libraries by name. These rules hold unless a comment says otherwise:
//
// - Ordering: A call whose first parameter is a `Stream` enqueues work there, and returns without waiting.
//   Work on different streams is ordered by the buffers that it touches. A capture records it instead.
// - Threads: Any threads may call const members at once. Objects may be dropped on any thread, in any order.
// - Errors: A failure throws `Error` or `std::bad_alloc`, and the `Gpu` stays usable. After a kernel's fault,
//   every call on that device throws `device_fault`.
// - Releases: Programs keep compiling and working. Structs gain fields at their end and enums gain values, so
//   initialise by name. Namespace `detail`, and the wording of messages and reasons, may change.
#pragma once

#include <barecuda/control_flow.hpp>
#include <barecuda/conv.hpp>
#include <barecuda/error.hpp>
#include <barecuda/event.hpp>
#include <barecuda/gguf.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/graph_cache.hpp>
#include <barecuda/hot_section.hpp>
#include <barecuda/indirect.hpp>
#include <barecuda/library_handle.hpp>
#include <barecuda/matmul.hpp>
#include <barecuda/probe.hpp>
#include <barecuda/readback.hpp>
#include <barecuda/receipt.hpp>
#include <barecuda/runtime.hpp>
#include <barecuda/safetensors.hpp>
#include <barecuda/tensor.hpp>
#include <barecuda/tensor_map.hpp>
#include <barecuda/trace.hpp>
#include <barecuda/tuner.hpp>
#include <barecuda/tuning_store.hpp>
