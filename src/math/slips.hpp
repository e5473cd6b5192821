#pragma once

#include <barecuda/gpu.hpp>

#include "math/form.hpp"

// Calls that are legal but probably not what was meant. Each kind is logged once for a `Gpu`.
namespace barecuda::detail {

/// A contiguous view is read as flat memory, whatever its shape. If that shape has the spec's extents in
/// another order, it is most likely a matrix that lacks its `transposed` flag, or a tensor in the other
/// layout.
void warn_if_axes_differ(const Gpu& gpu, const Form& form, const AnyView& view);

void warn_of_unread_residual(const Gpu& gpu);

}  // namespace barecuda::detail
