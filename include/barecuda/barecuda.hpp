#pragma once

#include <barecuda/error.hpp>
#include <barecuda/event.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/probe.hpp>
#include <barecuda/runtime.hpp>
#include <barecuda/tensor.hpp>
#if __has_include(<barecuda/matmul.hpp>)
#include <barecuda/matmul.hpp>
#endif
#if __has_include(<barecuda/conv.hpp>)
#include <barecuda/conv.hpp>
#endif
#if __has_include(<barecuda/safetensors.hpp>)
#include <barecuda/safetensors.hpp>
#endif
