// The greatest elements of each row, with their indices.
#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::ops {

/// The k greatest elements along the last axis, in falling order, with their `i32` indices. Both outputs have
/// the shape of `x` with k as the last extent, and k is at most 1024. The order is that of `argmax`.
BARECUDA_API void top_k(const Stream& stream, const AnyView& x, const AnyView& values,
                        const AnyView& indices);

}  // namespace barecuda::ops
