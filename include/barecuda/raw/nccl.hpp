// NCCL, through which a `Communicator` reaches other GPUs.
#pragma once

#include <array>
#include <barecuda/raw/driver_types.hpp>
#include <barecuda/raw/table.hpp>
#include <climits>
#include <cstddef>

struct ncclComm;

// clang-format off
#define BARECUDA_NCCL_STATUSES(E) \
  E(success, ncclSuccess, 0) \
  E(unhandled_cuda_error, ncclUnhandledCudaError, 1) \
  E(system_error, ncclSystemError, 2) \
  E(internal_error, ncclInternalError, 3) \
  E(invalid_argument, ncclInvalidArgument, 4) \
  E(invalid_usage, ncclInvalidUsage, 5) \
  E(remote_error, ncclRemoteError, 6) \
  E(in_progress, ncclInProgress, 7)

#define BARECUDA_NCCL_TYPES(E) \
  E(i8, ncclInt8, 0) \
  E(u8, ncclUint8, 1) \
  E(i32, ncclInt32, 2) \
  E(u32, ncclUint32, 3) \
  E(i64, ncclInt64, 4) \
  E(u64, ncclUint64, 5) \
  E(f16, ncclFloat16, 6) \
  E(f32, ncclFloat32, 7) \
  E(f64, ncclFloat64, 8) \
  E(bf16, ncclBfloat16, 9)

#define BARECUDA_NCCL_OPERATIONS(E) \
  E(sum, ncclSum, 0) \
  E(product, ncclProd, 1) \
  E(max, ncclMax, 2) \
  E(min, ncclMin, 3) \
  E(mean, ncclAvg, 4)

#define BARECUDA_NCCL_FUNCTIONS(X) \
  X(get_version, ncclGetVersion, required, nccl::Status, (int*)) \
  X(get_last_error, ncclGetLastError, required, const char*, (nccl::Comm)) \
  X(get_unique_id, ncclGetUniqueId, required, nccl::Status, (nccl::Id*)) \
  X(init_rank, ncclCommInitRankConfig, required, nccl::Status, (nccl::Comm*, int, nccl::Id, int, nccl::Config*)) \
  X(get_async_error, ncclCommGetAsyncError, required, nccl::Status, (nccl::Comm, nccl::Status*)) \
  X(finalize, ncclCommFinalize, required, nccl::Status, (nccl::Comm)) \
  X(destroy, ncclCommDestroy, required, nccl::Status, (nccl::Comm)) \
  X(abort, ncclCommAbort, required, nccl::Status, (nccl::Comm)) \
  X(group_start, ncclGroupStart, required, nccl::Status, ()) \
  X(group_end, ncclGroupEnd, required, nccl::Status, ()) \
  X(all_reduce, ncclAllReduce, required, nccl::Status, \
    (const void*, void*, Size, nccl::Type, nccl::Operation, nccl::Comm, Stream)) \
  X(reduce_scatter, ncclReduceScatter, required, nccl::Status, \
    (const void*, void*, Size, nccl::Type, nccl::Operation, nccl::Comm, Stream)) \
  X(all_gather, ncclAllGather, required, nccl::Status, (const void*, void*, Size, nccl::Type, nccl::Comm, Stream)) \
  X(broadcast, ncclBroadcast, required, nccl::Status, \
    (const void*, void*, Size, nccl::Type, int, nccl::Comm, Stream)) \
  X(send, ncclSend, required, nccl::Status, (const void*, Size, nccl::Type, int, nccl::Comm, Stream)) \
  X(receive, ncclRecv, required, nccl::Status, (void*, Size, nccl::Type, int, nccl::Comm, Stream))
// clang-format on

namespace barecuda::raw {

/// The handles, structs and enums of nccl.h.
namespace nccl {
using Comm = ncclComm*;
enum class Status : int { BARECUDA_NCCL_STATUSES(BARECUDA_RAW_ENUMERATOR) };
enum class Type : int { BARECUDA_NCCL_TYPES(BARECUDA_RAW_ENUMERATOR) };
enum class Operation : int { BARECUDA_NCCL_OPERATIONS(BARECUDA_RAW_ENUMERATOR) };

struct Id {
  std::array<std::byte, 128> bytes{};
};

/// `ncclConfig_t` as of NCCL 2.17. Later releases append to it, and go by `size`. INT_MIN means "default".
struct Config {
  Size size = sizeof(Config);
  unsigned magic = 0xCAFEBEEF;
  unsigned version = 21700;
  int blocking = INT_MIN;
  int cluster_size = INT_MIN;
  int min_blocks = INT_MIN;
  int max_blocks = INT_MIN;
  const char* network = nullptr;
};
}  // namespace nccl

/// The NCCL functions that a `Communicator` calls.
struct Nccl {
  BARECUDA_RAW_TABLE(BARECUDA_NCCL_FUNCTIONS)
};

}  // namespace barecuda::raw
