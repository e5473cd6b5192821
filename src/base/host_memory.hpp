#pragma once

#include <cstddef>
#include <string_view>

namespace barecuda::detail {

/// The memory that the system could hand out without swapping, its page cache included; 0 if it does not say.
std::size_t available_host_bytes();
/// The same, from the text of Linux's /proc/meminfo.
std::size_t available_in_memory_report(std::string_view text) noexcept;

}  // namespace barecuda::detail
