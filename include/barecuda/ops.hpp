// Includes every operation of namespace `barecuda::ops`. They run on embedded kernels under every profile,
// and a program links only those that it calls. These rules hold unless a comment says otherwise:
//
// - Form: A call is `name(stream, inputs..., out, {options})`. Sizes come from the views, and must agree
//   exactly. To leave an optional operand out, leave its view at the default.
// - Layout: Any strides and alignment give the right answer. A last axis of stride 1 is the fast case.
// - Types: Each floating operand may be `f32`, `f16` or `bf16`, and the arithmetic is FP32. Indices, lengths
//   and positions are `i32` tensors on the device, and no value in them can fault the GPU.
// - Leading axes: An operand that "has the leading axes" of another has its first few axes. Each has the same
//   extent as there, or the extent 1, which broadcasts.
// - Overlap: An output may be exactly an input where its comment says so. Any other overlap is refused.
// - Errors: A refusal is an `invalid_argument` that names the operand, or `unsupported` past a size limit.
//   Nothing is then enqueued. Empty work enqueues nothing either.
// - Graphs: Every operation works in a capture, in `run_while` and in a `HotSection`.
#pragma once

#include <barecuda/ops/attention.hpp>
#include <barecuda/ops/elementwise.hpp>
#include <barecuda/ops/group_norm.hpp>
#include <barecuda/ops/linear.hpp>
#include <barecuda/ops/loop.hpp>
#include <barecuda/ops/lstm.hpp>
#include <barecuda/ops/norm.hpp>
#include <barecuda/ops/pad.hpp>
#include <barecuda/ops/pool.hpp>
#include <barecuda/ops/quantized.hpp>
#include <barecuda/ops/random.hpp>
#include <barecuda/ops/reduce.hpp>
#include <barecuda/ops/rope.hpp>
#include <barecuda/ops/rows.hpp>
#include <barecuda/ops/sample.hpp>
#include <barecuda/ops/softmax.hpp>
#include <barecuda/ops/top_k.hpp>
