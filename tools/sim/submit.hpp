#pragma once

// What the simulated driver offers to the simulated libraries and to the built-in stand-ins.

#include <barecuda/raw/driver_types.hpp>
#include <barecuda/testing/simulator.hpp>

#include <barecuda/export.hpp>
#include <cstddef>
#include <functional>
#include <string_view>

namespace barecuda::sim {

/// Queues host work on a stream, or records it if the stream is capturing. Work runs later, so it must copy
/// what it needs. An exception from it is a device fault.
BARECUDA_EXPORT raw::Result submit(raw::Stream stream, std::function<void()> work);

BARECUDA_EXPORT bool stream_exists(raw::Stream stream);

/// Work throws this to wait for another stream, and is run again later. It cannot be in a conditional's body.
struct Stalled {};

/// Throws unless these bytes lie within one live allocation.
BARECUDA_EXPORT void require_memory(const void* start, std::size_t bytes);

/// Counts a call; returns the status that `Simulator::fail` asked for, or 0.
BARECUDA_EXPORT int note_call(const char* symbol);

/// For a call that a thread-local capture forbids, such as `cublasCreate`: if this thread is in one and not
/// relaxed, invalidates it and returns true.
BARECUDA_EXPORT bool breaks_own_capture();
/// What `cublasDestroy` does: invalidates every capture in the process.
BARECUDA_EXPORT void break_all_captures();

/// The device of the current context; null if there is none.
BARECUDA_EXPORT const testing::SimulatedDevice* current_device();

/// Gives a built-in kernel its stand-in. Call it from a `Registration`.
BARECUDA_EXPORT void define_builtin(std::string_view name, detail::StandIn stand_in);

/// What `cudaGraphSetConditional` does.
BARECUDA_EXPORT void set_condition(std::uint64_t handle, bool value);

// The tensor-map encoders, which tools/sim/kernels defines. They throw `Status` to refuse.
void encode_tiled(raw::TensorMapBytes*, int, unsigned, void*, const std::uint64_t*, const std::uint64_t*,
                  const unsigned*, const unsigned*, int, int, int, int);
void encode_im2col(raw::TensorMapBytes*, int, unsigned, void*, const std::uint64_t*, const std::uint64_t*,
                   const int*, const int*, unsigned, unsigned, const unsigned*, int, int, int, int);

/// A namespace-scope `const Registration gemm_stand_ins(define_them);` in tools/sim/kernels/ adds stand-ins.
struct Registration {
  explicit Registration(void (*define)()) { define(); }
};

}  // namespace barecuda::sim
