#pragma once

#include <barecuda/raw/driver_enums.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

// The driver's handles point to these tags, so ours are the same types as cuda.h's.
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphEdgeData_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmemPoolHandle_st;
struct CUmod_st;
struct CUstream_st;

namespace barecuda::raw {

using Address = unsigned long long;
using Context = CUctx_st*;
using EdgeData = CUgraphEdgeData_st;
using Entry = CUfunc_st*;
using Event = CUevent_st*;
using Graph = CUgraph_st*;
using GraphExec = CUgraphExec_st*;
using HostFunction = void (*)(void*);
using Module = CUmod_st*;
using Node = CUgraphNode_st*;
using Pool = CUmemPoolHandle_st*;
using Size = std::size_t;
using Stream = CUstream_st*;

struct Location {
  unsigned type = location_device;
  int id = 0;
};

struct PoolProperties {
  unsigned allocation_type = allocation_pinned;
  unsigned handle_types = 0;
  Location location{};
  std::array<std::uint64_t, 9> unused{};
};

struct AccessDescriptor {
  Location location{};
  unsigned flags = access_read_write;
};

struct LaunchAttribute {
  LaunchAttributeId id{};
  alignas(8) std::array<unsigned, 16> value{};
};

struct LaunchConfig {
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  Stream stream = nullptr;
  LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

struct alignas(64) TensorMapBytes {
  std::array<std::uint64_t, 16> opaque{};
};

/// The general node description, laid out for the one kind that barecuda adds by hand.
struct NodeParameters {
  unsigned type = node_conditional;
  std::array<int, 3> reserved{};
  std::uint64_t handle = 0;
  ConditionalType conditional_type{};
  unsigned body_count = 1;
  Graph* bodies = nullptr;
  Context context = nullptr;
  std::array<std::uint64_t, 26> unused{};
};

struct UpdateResult {
  int result = 0;
  Node node = nullptr;
  Node from_node = nullptr;
};

}  // namespace barecuda::raw
