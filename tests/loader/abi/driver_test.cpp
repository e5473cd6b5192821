// cuda.h comes first here and last in headers_test.cpp, since the public headers must compile in either
// order.
#include <cuda.h>

#include <barecuda/barecuda.hpp>
#include <barecuda/raw/driver.hpp>

#include "support/abi.hpp"
#include "support/check.hpp"

using namespace barecuda::raw;

namespace barecuda::test {
template <>
inline constexpr bool corresponds<PoolProperties, CUmemPoolProps> = true;
template <>
inline constexpr bool corresponds<AccessDescriptor, CUmemAccessDesc> = true;
template <>
inline constexpr bool corresponds<LaunchConfig, CUlaunchConfig> = true;
template <>
inline constexpr bool corresponds<TensorMapBytes, CUtensorMap> = true;
template <>
inline constexpr bool corresponds<NodeParameters, CUgraphNodeParams> = true;
template <>
inline constexpr bool corresponds<UpdateResult, CUgraphExecUpdateResultInfo> = true;
}  // namespace barecuda::test

TEST_CASE("the comparison can fail") {
  using barecuda::test::same_abi;
  CHECK(same_abi<Result (*)(unsigned), decltype(&cuInit)>());
  CHECK_FALSE(same_abi<Result (*)(int), decltype(&cuInit)>());
  CHECK_FALSE(same_abi<Result (*)(Address*, unsigned), decltype(&cuMemAlloc_v2)>());
  CHECK_FALSE(same_abi<Result (*)(Address*), decltype(&cuMemAlloc_v2)>());
  CHECK_FALSE(same_abi<Result (*)(Event), decltype(&cuStreamSynchronize)>());
}

TEST_CASE("the driver's functions, constants and structs are cuda.h's") {
  int compared = 0;
  BARECUDA_DRIVER_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_DRIVER_RESULTS(ABI_ENUMERATOR)
  BARECUDA_DRIVER_DEVICE_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_FUNCTION_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_POOL_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_POINTER_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_MEMORY_TYPES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_JIT_OPTIONS(ABI_ENUMERATOR)
  BARECUDA_DRIVER_CAPTURE_MODES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_CAPTURE_STATUSES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_LAUNCH_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_CONDITIONAL_TYPES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_CONSTANTS(ABI_ENUMERATOR)
  ABI_MEMBER(Location, type, CUmemLocation, type)
  ABI_MEMBER(Location, id, CUmemLocation, id)
  ABI_MEMBER(PoolProperties, allocation_type, CUmemPoolProps, allocType)
  ABI_MEMBER(PoolProperties, handle_types, CUmemPoolProps, handleTypes)
  ABI_MEMBER(PoolProperties, location, CUmemPoolProps, location)
  ABI_MEMBER(AccessDescriptor, location, CUmemAccessDesc, location)
  ABI_MEMBER(AccessDescriptor, flags, CUmemAccessDesc, flags)
  ABI_MEMBER(LaunchAttribute, id, CUlaunchAttribute, id)
  ABI_MEMBER(LaunchAttribute, value, CUlaunchAttribute, value)
  ABI_MEMBER(LaunchConfig, grid, CUlaunchConfig, gridDimX)
  ABI_MEMBER(LaunchConfig, block, CUlaunchConfig, blockDimX)
  ABI_MEMBER(LaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes)
  ABI_MEMBER(LaunchConfig, stream, CUlaunchConfig, hStream)
  ABI_MEMBER(LaunchConfig, attributes, CUlaunchConfig, attrs)
  ABI_MEMBER(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs)
  ABI_MEMBER(NodeParameters, type, CUgraphNodeParams, type)
  ABI_MEMBER(NodeParameters, handle, CUgraphNodeParams, conditional.handle)
  ABI_MEMBER(NodeParameters, conditional_type, CUgraphNodeParams, conditional.type)
  ABI_MEMBER(NodeParameters, body_count, CUgraphNodeParams, conditional.size)
  ABI_MEMBER(NodeParameters, bodies, CUgraphNodeParams, conditional.phGraph_out)
  ABI_MEMBER(NodeParameters, context, CUgraphNodeParams, conditional.ctx)
  ABI_MEMBER(UpdateResult, result, CUgraphExecUpdateResultInfo, result)
  ABI_MEMBER(UpdateResult, node, CUgraphExecUpdateResultInfo, errorNode)
  ABI_MEMBER(UpdateResult, from_node, CUgraphExecUpdateResultInfo, errorFromNode)
  CHECK_GT(compared, 150);
  CHECK_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
}
