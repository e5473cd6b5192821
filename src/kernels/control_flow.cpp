#include <barecuda/control_flow.hpp>
#include <barecuda/embedded/core.hpp>
#include <barecuda/runtime.hpp>

#include "base/fail.hpp"
#include "core/core.hpp"

namespace barecuda {

using namespace detail;

namespace {

void record_flagged(const Stream& stream, const TensorView<const int>& flag, raw::ConditionalType type,
                    const char* name, FunctionRef<void()> body) {
  const Gpu gpu = stream.gpu();
  if (!gpu.capturing())
    fail(ErrorKind::capture, name, " works only inside a capture; call it from the body of Gpu::capture");
  if (flag.size() != 1)
    fail(ErrorKind::invalid_argument, "the flag of ", name, " has shape ", flag.shape(),
         "; give one element");
  const auto set_condition = load(gpu, AreasOf<CoreKernels>::control)
                                 .kernel<void(std::uint64_t, const int*)>("barecuda_set_condition");
  record_conditional(
      stream, type, name, [&](std::uint64_t handle) { set_condition.launch(stream, {}, handle, flag); },
      body);
}

}  // namespace

void run_if(const Stream& stream, const TensorView<const int>& flag, FunctionRef<void()> body) {
  record_flagged(stream, flag, raw::ConditionalType::once, "run_if", body);
}

void run_while(const Stream& stream, const TensorView<const int>& flag, FunctionRef<void()> body) {
  record_flagged(stream, flag, raw::ConditionalType::loop, "run_while", body);
}

}  // namespace barecuda
