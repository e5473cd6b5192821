// The one header through which the layers above reach core. How work is ordered, captured and freed stays
// behind it: `Device` and `StreamState` are incomplete types here.
#pragma once

#include <barecuda/detail/function_ref.hpp>

#include "core/device/internals.hpp"
#include "core/device/opening.hpp"
#include "core/memory/pinned_block.hpp"
#include "core/order/submit_scope.hpp"
#include "core/order/turn.hpp"
#include "core/trace/ledger.hpp"

namespace barecuda::detail {

/// Work that has entered the gate: its context is bound, and it has its stream's turn.
struct Submission {
  Submission(const Stream& stream, const Uses& uses, const Work& work);
  const Binding binding;
  const Turn turn;
};

/// For the rare work whose `submit` has to be wrapped: in a capture, under a trace, or when it is reentrant.
BARECUDA_COLD void pass_gate_wrapped(const Stream& stream, const Uses& uses, const Work& work, Submit submit);

/// The gate, which all device work passes; see `Stream::enqueue`. `submit` has the stream's turn, so it may
/// block in the driver or a library without holding up other streams, but it must not pass the gate itself.
template <class Submitter>
BARECUDA_ALWAYS_INLINE inline void pass_gate(const Stream& stream, const Uses& uses, const Work& work,
                                             const Submitter& submit) {
  if (this_thread.capture != nullptr || state_of(stream).tracer || work.reentrant) [[unlikely]]
    return pass_gate_wrapped(stream, uses, work, submit);
  Submission(stream, uses, work).turn.take(work, submit);
}

/// Passes the gate with a call into a vendor library, inside a `SubmitScope`. Unlike the bodies of
/// `Stream::enqueue`, such calls run side by side on different streams.
void pass_library_call(const Stream& stream, const Uses& uses, const char* label, Submit submit);

/// Enters a use that another framework makes of a buffer on the stream. That happens now, so it is not
/// recorded by a capture in progress.
void note_foreign_use(const Stream& stream, Use use, const char* label);

/// Copies between contiguous views on two GPUs. The stream is the destination's.
void copy_between_gpus(const Stream& stream, const AnyView& to, const AnyView& from);

/// Lets another GPU of this process reach the owner's tensors directly, if the hardware can.
void allow_peer(Device& owner, const Device& reader);

/// Numbers the streams of a device. A number is used again only once its stream's work has finished.
std::uint32_t index_of(const Stream& stream) noexcept;

/// Memory for state that outlives a capture in progress, such as a cache's: never a graph's reusable scratch.
AnyView allocate_lasting(const Stream& stream, Element element, const Shape& shape,
                         CallSite site = CallSite::here());

/// Counts a host wait, after refusing it inside a capture, a hot section, a callback or `Stream::enqueue`.
void begin_wait(Device& device, std::string_view what);

/// Throws `capture`, saying that `what` cannot happen inside one, if this thread is capturing on the device.
void refuse_in_capture(const Device& device, std::string_view what, std::string_view cure);

/// Whether this thread is recording the body of `run_if` or `run_while` on the device.
bool in_conditional_body(const Device& device) noexcept;

/// Records a conditional node in the capture in progress. `set_condition` enqueues the kernel that gives the
/// node's handle its value.
void record_conditional(const Stream& stream, raw::ConditionalType type, const char* name,
                        FunctionRef<void(std::uint64_t handle)> set_condition, FunctionRef<void()> body);

}  // namespace barecuda::detail
