// The sizes of a context's stack, heap and `printf` buffer, and its L2 settings.
#pragma once

#include <barecuda/gpu.hpp>

#include <cstddef>

namespace barecuda {

/// The sizes that the driver keeps for a device's primary context, which the whole process shares. They last
/// while anything holds that context.
enum class ContextLimit {
  stack_bytes,          ///< Each thread's stack. Recursive kernels need more than the driver can work out.
  printf_bytes,         ///< What kernels can print between two waits. Set it before any of them runs.
  heap_bytes,           ///< For `malloc` in kernels. Set it before any of them runs.
  l2_fetch_bytes,       ///< How much a miss in L2 fetches, up to 128. It is a hint.
  persisting_l2_bytes,  ///< The part of L2 for persisting accesses, from compute capability 8.0.
};

/// Reads the limit, in bytes. Throws `unsupported` for a limit that this GPU lacks.
BARECUDA_API std::size_t context_limit(const Gpu& gpu, ContextLimit limit);

/// Waits for all of barecuda's work on the device, and sets the limit. Returns what the driver rounded it to.
/// Throws `invalid_argument`, `out_of_memory` or `unsupported`, and the limit stays. Refused inside a
/// capture.
BARECUDA_API std::size_t set_context_limit(const Gpu& gpu, ContextLimit limit, Extent bytes);

}  // namespace barecuda
