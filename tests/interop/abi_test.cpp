#include <barecuda/raw/curand.hpp>
#include <barecuda/raw/dlpack.hpp>
#include <barecuda/raw/nccl.hpp>
#include <barecuda/raw/nvjitlink.hpp>
#include <barecuda/raw/nvrtc.hpp>

#include "support/abi.hpp"
#include "support/check.hpp"

#if __has_include(<nvrtc.h>) && __has_include(<nvJitLink.h>) && __has_include(<curand.h>)
#include <curand.h>
#include <nvJitLink.h>
#include <nvrtc.h>

TEST_CASE("our declarations of NVRTC, nvJitLink and cuRAND are NVIDIA's") {
  using namespace barecuda::raw;
  int compared = 0;
  BARECUDA_NVRTC_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_NVRTC_STATUSES(ABI_ENUMERATOR)
  BARECUDA_NVJITLINK_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_NVJITLINK_STATUSES(ABI_ENUMERATOR)
  BARECUDA_NVJITLINK_INPUTS(ABI_ENUMERATOR)
  BARECUDA_CURAND_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_CURAND_STATUSES(ABI_ENUMERATOR)
  BARECUDA_CURAND_ALGORITHMS(ABI_ENUMERATOR)
  CHECK_GE(compared, 60);
}
#else
TEST_CASE("our declarations of NVRTC, nvJitLink and cuRAND are NVIDIA's") {
  barecuda::test::skip("their headers were not found");
}
#endif

#if __has_include(<nccl.h>)
#include <nccl.h>

template <>
inline constexpr bool barecuda::test::corresponds<barecuda::raw::nccl::Id, ncclUniqueId> = true;

// Ours is the start of theirs, by design, so only the members are compared.
template <>
constexpr bool barecuda::test::same_abi<barecuda::raw::nccl::Config, ncclConfig_t>() {
  return sizeof(raw::nccl::Config) == offsetof(ncclConfig_t, splitShare);
}

TEST_CASE("our declarations of NCCL are NVIDIA's") {
  using namespace barecuda::raw;
  int compared = 0;
  BARECUDA_NCCL_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_NCCL_STATUSES(ABI_ENUMERATOR)
  BARECUDA_NCCL_TYPES(ABI_ENUMERATOR)
  BARECUDA_NCCL_OPERATIONS(ABI_ENUMERATOR)
  ABI_MEMBER(nccl::Config, magic, ncclConfig_t, magic)
  ABI_MEMBER(nccl::Config, version, ncclConfig_t, version)
  ABI_MEMBER(nccl::Config, blocking, ncclConfig_t, blocking)
  ABI_MEMBER(nccl::Config, cluster_size, ncclConfig_t, cgaClusterSize)
  ABI_MEMBER(nccl::Config, min_blocks, ncclConfig_t, minCTAs)
  ABI_MEMBER(nccl::Config, max_blocks, ncclConfig_t, maxCTAs)
  ABI_MEMBER(nccl::Config, network, ncclConfig_t, netName)
  CHECK_GE(compared, 46);

  const ncclConfig_t theirs = NCCL_CONFIG_INITIALIZER;
  CHECK_EQ(nccl::Config().magic, theirs.magic);
  CHECK_EQ(nccl::Config().blocking, theirs.blocking);
}
#else
TEST_CASE("our declarations of NCCL are NVIDIA's") { barecuda::test::skip("nccl.h was not found"); }
#endif

// Debian's header predates 1.0, so .ci/package compiles this file with a newer one.
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("our declarations of DLPack are its own") {
  using namespace barecuda::raw::dlpack;
  int compared = 0;
  BARECUDA_DLPACK_DEVICES(ABI_ENUMERATOR)
  BARECUDA_DLPACK_CODES(ABI_ENUMERATOR)
  ABI_MEMBER(Type, bits, DLDataType, bits)
  ABI_MEMBER(Type, lanes, DLDataType, lanes)
  ABI_MEMBER(Tensor, device_type, DLTensor, device.device_type)
  ABI_MEMBER(Tensor, device_id, DLTensor, device.device_id)
  ABI_MEMBER(Tensor, rank, DLTensor, ndim)
  ABI_MEMBER(Tensor, type, DLTensor, dtype)
  ABI_MEMBER(Tensor, shape, DLTensor, shape)
  ABI_MEMBER(Tensor, strides, DLTensor, strides)
  ABI_MEMBER(Tensor, byte_offset, DLTensor, byte_offset)
  ABI_MEMBER(Managed, minor, DLManagedTensorVersioned, version.minor)
  ABI_MEMBER(Managed, context, DLManagedTensorVersioned, manager_ctx)
  ABI_MEMBER(Managed, deleter, DLManagedTensorVersioned, deleter)
  ABI_MEMBER(Managed, flags, DLManagedTensorVersioned, flags)
  ABI_MEMBER(Managed, tensor, DLManagedTensorVersioned, dl_tensor)
  CHECK_GE(compared, 22);
  static_assert(sizeof(Managed) == sizeof(DLManagedTensorVersioned));
  static_assert(read_only_flag == DLPACK_FLAG_BITMASK_READ_ONLY);
  static_assert(Managed().major == DLPACK_MAJOR_VERSION);
}
#else
TEST_CASE("our declarations of DLPack are its own") {
  barecuda::test::skip("no dlpack.h of version 1.0 or newer was found");
}
#endif
