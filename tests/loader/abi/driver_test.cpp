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
template <>
inline constexpr bool corresponds<Uuid, CUuuid> = true;
template <>
inline constexpr bool corresponds<Location, CUmemLocation> = true;
template <>
inline constexpr bool corresponds<AllocationProperties, CUmemAllocationProp> = true;
template <>
inline constexpr bool corresponds<ArrayDescriptor, CUDA_ARRAY3D_DESCRIPTOR> = true;
template <>
inline constexpr bool corresponds<Copy3d, CUDA_MEMCPY3D> = true;
template <>
inline constexpr bool corresponds<ResourceDescriptor, CUDA_RESOURCE_DESC> = true;
template <>
inline constexpr bool corresponds<TextureDescriptor, CUDA_TEXTURE_DESC> = true;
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
  BARECUDA_DRIVER_LIMITS(ABI_ENUMERATOR)
  BARECUDA_DRIVER_ARRAY_FORMATS(ABI_ENUMERATOR)
  BARECUDA_DRIVER_RESOURCE_TYPES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_ADDRESS_MODES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_FILTER_MODES(ABI_ENUMERATOR)
  BARECUDA_DRIVER_CONSTANTS(ABI_ENUMERATOR)
  ABI_MEMBER(Location, type, CUmemLocation, type)
  ABI_MEMBER(Location, id, CUmemLocation, id)
  ABI_MEMBER(PoolProperties, allocation_type, CUmemPoolProps, allocType)
  ABI_MEMBER(PoolProperties, handle_types, CUmemPoolProps, handleTypes)
  ABI_MEMBER(PoolProperties, location, CUmemPoolProps, location)
  ABI_MEMBER(AccessDescriptor, location, CUmemAccessDesc, location)
  ABI_MEMBER(AccessDescriptor, flags, CUmemAccessDesc, flags)
  ABI_MEMBER(AllocationProperties, handle_types, CUmemAllocationProp, requestedHandleTypes)
  ABI_MEMBER(AllocationProperties, location, CUmemAllocationProp, location)
  ABI_MEMBER(ArrayDescriptor, height, CUDA_ARRAY3D_DESCRIPTOR, Height)
  ABI_MEMBER(ArrayDescriptor, depth, CUDA_ARRAY3D_DESCRIPTOR, Depth)
  ABI_MEMBER(ArrayDescriptor, format, CUDA_ARRAY3D_DESCRIPTOR, Format)
  ABI_MEMBER(ArrayDescriptor, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels)
  ABI_MEMBER(ArrayDescriptor, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags)
  ABI_MEMBER(Copy3d, from.type, CUDA_MEMCPY3D, srcMemoryType)
  ABI_MEMBER(Copy3d, from.device, CUDA_MEMCPY3D, srcDevice)
  ABI_MEMBER(Copy3d, from.pitch, CUDA_MEMCPY3D, srcPitch)
  ABI_MEMBER(Copy3d, from.height, CUDA_MEMCPY3D, srcHeight)
  ABI_MEMBER(Copy3d, to.type, CUDA_MEMCPY3D, dstMemoryType)
  ABI_MEMBER(Copy3d, to.array, CUDA_MEMCPY3D, dstArray)
  ABI_MEMBER(Copy3d, width_bytes, CUDA_MEMCPY3D, WidthInBytes)
  ABI_MEMBER(Copy3d, height, CUDA_MEMCPY3D, Height)
  ABI_MEMBER(Copy3d, depth, CUDA_MEMCPY3D, Depth)
  ABI_MEMBER(ResourceDescriptor, memory, CUDA_RESOURCE_DESC, res.array.hArray)
  ABI_MEMBER(ResourceDescriptor, memory, CUDA_RESOURCE_DESC, res.linear.devPtr)
  ABI_MEMBER(ResourceDescriptor, format, CUDA_RESOURCE_DESC, res.linear.format)
  ABI_MEMBER(ResourceDescriptor, channels, CUDA_RESOURCE_DESC, res.linear.numChannels)
  ABI_MEMBER(ResourceDescriptor, width, CUDA_RESOURCE_DESC, res.linear.sizeInBytes)
  ABI_MEMBER(ResourceDescriptor, width, CUDA_RESOURCE_DESC, res.pitch2D.width)
  ABI_MEMBER(ResourceDescriptor, height, CUDA_RESOURCE_DESC, res.pitch2D.height)
  ABI_MEMBER(ResourceDescriptor, pitch, CUDA_RESOURCE_DESC, res.pitch2D.pitchInBytes)
  ABI_MEMBER(TextureDescriptor, filter, CUDA_TEXTURE_DESC, filterMode)
  ABI_MEMBER(TextureDescriptor, flags, CUDA_TEXTURE_DESC, flags)
  ABI_MEMBER(TextureDescriptor, border, CUDA_TEXTURE_DESC, borderColor)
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
