#pragma once

// What barecuda_add_kernels() would generate, as far as compiling the manual needs.

#include <barecuda/detail/embedded.hpp>

enum class MyKernels { encoder };

template <>
struct barecuda::detail::KernelSet<MyKernels> {
  static std::span<const EmbeddedArea* const> areas() noexcept;
};
