#pragma once

// The everyday API. The raw tables, barecuda::testing and the headers for other libraries are included by
// name.

#include <barecuda/control_flow.hpp>
#include <barecuda/conv.hpp>
#include <barecuda/error.hpp>
#include <barecuda/event.hpp>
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
