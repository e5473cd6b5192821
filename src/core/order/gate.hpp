#pragma once

#include "core/core.hpp"
#include "core/device/device.hpp"

namespace barecuda::detail {

inline Timeline& timeline_of(const Stream& stream) noexcept {
  return Internals::stream_state(stream).timeline;
}

/// Throws if the stream is a borrowed one that its owner is capturing. The caller binds the context.
void require_uncaptured(const Context& context, const Timeline& timeline);

/// The gate for work that happens now even inside a capture, and that no trace shows.
void pass_gate_unrecorded(const Stream& stream, const Uses& uses, const Work& work, Submit submit);

}  // namespace barecuda::detail
