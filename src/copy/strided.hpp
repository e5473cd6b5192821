#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::detail {

// The copy engines move only runs and rows, so other layouts take a built-in kernel. The caller
// has checked the views, which are not empty.
void copy_strided(const Stream& stream, const AnyView& to, const AnyView& from);
void fill_strided(const Stream& stream, const AnyView& to, std::span<const std::byte> element);

}  // namespace barecuda::detail
