#pragma once

#include "sim/driver/machine.hpp"

/// The driver's functions, declared from its one list. They return nothing, and throw `Status` to fail.
namespace barecuda::sim::api {

// The raw names, not the simulator's own classes.
using raw::AccessDescriptor, raw::Address, raw::CaptureMode, raw::CaptureStatus, raw::Context,
    raw::DeviceAttribute, raw::EdgeData;
using raw::AllocationProperties, raw::Limit, raw::Location, raw::PhysicalMemory, raw::Uuid;
using raw::Array, raw::ArrayDescriptor, raw::Copy3d, raw::ResourceDescriptor, raw::ResourceViewDescriptor,
    raw::TextureDescriptor, raw::TextureObject;
using raw::Entry, raw::Event, raw::FunctionAttribute, raw::Graph, raw::GraphExec, raw::HostFunction,
    raw::JitOption, raw::LaunchConfig;
using raw::Module, raw::Node, raw::NodeParameters, raw::PointerAttribute, raw::Pool, raw::PoolAttribute,
    raw::PoolProperties;
using raw::Size, raw::Stream, raw::TensorMapBytes, raw::UpdateResult;

/// Around every call: refuses a forked child, then takes the lock.
class Guard {
 public:
  Guard();

 private:
  std::unique_lock<std::recursive_mutex> held_;
};

#define BARECUDA_SIM_DECLARE(member, symbol, need, result, parameters) void member parameters;
BARECUDA_DRIVER_FUNCTIONS(BARECUDA_SIM_DECLARE)
#undef BARECUDA_SIM_DECLARE

}  // namespace barecuda::sim::api
