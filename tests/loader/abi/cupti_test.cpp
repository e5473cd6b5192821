#include <barecuda/raw/cupti.hpp>
#include <barecuda/raw/nvtx.hpp>

#include <cstdlib>

#include "support/abi.hpp"
#include "support/check.hpp"

#if __has_include(<cupti_activity.h>) && __has_include(<nvtx3/nvToolsExt.h>)
#include <cupti_activity.h>
#include <cupti_version.h>
#include <nvtx3/nvToolsExt.h>

namespace barecuda::test {
template <>
inline constexpr bool corresponds<raw::cupti::Record, CUpti_Activity> = true;
}

namespace {

/// The same members lie at the same places in every version of a record since CUDA 12.0.
template <class Theirs>
int compare_kernel_record() {
  using Ours = barecuda::raw::cupti::KernelRecord;
  int compared = 0;
  ABI_MEMBER(Ours, start, Theirs, start)
  ABI_MEMBER(Ours, end, Theirs, end)
  ABI_MEMBER(Ours, context, Theirs, contextId)
  ABI_MEMBER(Ours, stream, Theirs, streamId)
  ABI_MEMBER(Ours, correlation, Theirs, correlationId)
  ABI_MEMBER(Ours, name, Theirs, name)
  ABI_MEMBER(Ours, node, Theirs, graphNodeId)
  ABI_MEMBER(Ours, graph, Theirs, graphId)
  return compared;
}

template <class Theirs>
int compare_memory_record() {
  using Ours = barecuda::raw::cupti::MemoryRecord;
  int compared = 0;
  ABI_MEMBER(Ours, start, Theirs, start)
  ABI_MEMBER(Ours, end, Theirs, end)
  ABI_MEMBER(Ours, context, Theirs, contextId)
  ABI_MEMBER(Ours, stream, Theirs, streamId)
  ABI_MEMBER(Ours, correlation, Theirs, correlationId)
  ABI_MEMBER(Ours, node, Theirs, graphNodeId)
  ABI_MEMBER(Ours, graph, Theirs, graphId)
  return compared;
}

}  // namespace

TEST_CASE("CUPTI's and NVTX's functions, constants and structs are their headers'") {
  using namespace barecuda::raw;
  int compared = 0;
  BARECUDA_NVTX_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_CUPTI_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_CUPTI_STATUSES(ABI_ENUMERATOR)
  BARECUDA_CUPTI_ACTIVITY_KINDS(ABI_ENUMERATOR)
  BARECUDA_CUPTI_COPY_KINDS(ABI_ENUMERATOR)
  BARECUDA_CUPTI_DOMAINS(ABI_ENUMERATOR)
  BARECUDA_CUPTI_RESOURCE_EVENTS(ABI_ENUMERATOR)
  BARECUDA_CUPTI_CALL_PHASES(ABI_ENUMERATOR)
  BARECUDA_CUPTI_FLUSHES(ABI_ENUMERATOR)
  ABI_MEMBER(cupti::CallData, function, CUpti_CallbackData, functionName)
  ABI_MEMBER(cupti::CallData, correlation, CUpti_CallbackData, correlationId)
  ABI_MEMBER(cupti::ResourceData, descriptor, CUpti_ResourceData, resourceDescriptor)
  ABI_MEMBER(cupti::GraphData, graph, CUpti_GraphData, graph)
  ABI_MEMBER(cupti::GraphData, node, CUpti_GraphData, node)
  ABI_MEMBER(cupti::GraphData, original_node, CUpti_GraphData, originalNode)
  ABI_MEMBER(cupti::MemoryRecord, direction, CUpti_ActivityMemcpy5, copyKind)
  compared += compare_kernel_record<CUpti_ActivityKernel9>() +
              compare_memory_record<CUpti_ActivityMemcpy5>() + compare_memory_record<CUpti_ActivityMemset4>();
#if CUPTI_API_VERSION >= 130000
  compared +=
      compare_kernel_record<CUpti_ActivityKernel10>() + compare_memory_record<CUpti_ActivityMemcpy6>();
#endif
  CHECK_GT(compared, 60);
}
#else
TEST_CASE("CUPTI's and NVTX's functions, constants and structs are their headers'") {
  REQUIRE_MESSAGE(std::getenv("CI") == nullptr, "CI must check the ABI");
  barecuda::test::skip("cupti_activity.h or nvToolsExt.h was not found");
}
#endif
