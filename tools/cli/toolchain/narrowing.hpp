#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace barecuda::toolchain {

/// The lines of `ptx` that cut a generic pointer to shared memory down to 32 bits, where the result goes on
/// to be used as an address. It follows registers in the order of the text, not through memory or calls.
std::vector<std::size_t> narrowed_shared_addresses(std::string_view ptx);

}  // namespace barecuda::toolchain
