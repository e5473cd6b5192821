// The handles and structs of cuda.h. The handles are the same types as there.
#pragma once

#include <barecuda/raw/driver_enums.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

// The driver's handles point to these tags, so ours are the same types as cuda.h's.
struct CUDA_RESOURCE_VIEW_DESC_st;
struct CUarray_st;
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
using Array = CUarray_st*;
using Context = CUctx_st*;
using EdgeData = CUgraphEdgeData_st;
using Entry = CUfunc_st*;
using Event = CUevent_st*;
using Graph = CUgraph_st*;
using GraphExec = CUgraphExec_st*;
using HostFunction = void (*)(void*);
using Module = CUmod_st*;
using Node = CUgraphNode_st*;
using PhysicalMemory = unsigned long long;
using Pool = CUmemPoolHandle_st*;
using ResourceViewDescriptor = CUDA_RESOURCE_VIEW_DESC_st;
using Size = std::size_t;
using Stream = CUstream_st*;
using TextureObject = unsigned long long;

struct Uuid {
  std::array<unsigned char, 16> bytes{};
};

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

struct AllocationProperties {
  unsigned allocation_type = allocation_pinned;
  unsigned handle_types = 0;
  Location location{};
  std::array<std::uint64_t, 2> unused{};
};

/// A height or depth of 0 leaves that axis out.
struct ArrayDescriptor {
  Size width = 0;
  Size height = 0;
  Size depth = 0;
  ArrayFormat format{};
  unsigned channels = 1;
  unsigned flags = 0;
};

struct Copy3d {
  struct Side {
    Size x_bytes = 0;
    Size y = 0;
    Size z = 0;
    Size level = 0;
    MemoryType type{};
    void* host = nullptr;
    Address device = 0;
    Array array = nullptr;
    void* reserved = nullptr;
    Size pitch = 0;
    Size height = 0;
  };
  Side from{};
  Side to{};
  Size width_bytes = 0;
  Size height = 1;
  Size depth = 1;
};

/// The three kinds of resource share one layout, each using a part of it.
struct ResourceDescriptor {
  ResourceType type{};
  Address memory = 0;  ///< Or an `Array`.
  ArrayFormat format{};
  unsigned channels = 0;
  Size width = 0;  ///< In bytes for linear memory, and in texels for pitched memory.
  Size height = 0;
  Size pitch = 0;
  std::array<std::uint64_t, 12> unused{};
};

struct TextureDescriptor {
  std::array<AddressMode, 3> address_modes{};
  FilterMode filter{};
  unsigned flags = 0;
  std::array<unsigned, 5> mipmapping{};
  std::array<float, 4> border{};
  std::array<int, 12> reserved{};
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
