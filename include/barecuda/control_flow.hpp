// Branches and loops that a graph decides on the device, with no readback.
//
// Both work only inside a capture, may nest, and follow everything recorded before them. `flag` is one
// element. `body` is called once, to be recorded. It may enqueue kernels, fills and copies, or nothing, but
// no host callback. A cooperative launch in it needs CUDA 12.6. If it throws, the whole capture fails.
#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/tensor_view.hpp>

namespace barecuda {

/// At each replay, runs the body if the flag is not 0.
BARECUDA_API void run_if(const Stream& stream, const TensorView<const int>& flag,
                         detail::FunctionRef<void()> body);

/// At each replay, runs the body for as long as the flag is not 0. It is read before each pass.
BARECUDA_API void run_while(const Stream& stream, const TensorView<const int>& flag,
                            detail::FunctionRef<void()> body);

}  // namespace barecuda
