#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "sim/driver/api.hpp"

namespace barecuda::sim {
namespace {

using Role = detail::StandIn::Role;

struct Touched {
  const Allocation* allocation;
  bool written;
  std::size_t hash;
};

std::size_t content_hash(raw::Address start, const Allocation& allocation) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(start), allocation.bytes});
}

/// Runs the stand-in, and holds it to its declaration as far as its pointer arguments show.
void run_checked(const detail::StandIn& stand_in, const testing::Grid& grid,
                 const std::vector<std::string>& arguments) {
  if (!std::ranges::equal(stand_in.parameters, arguments, {}, &detail::StandIn::Parameter::size,
                          &std::string::size)) {
    throw std::runtime_error("its stand-in's signature is not the entry's");
  }
  std::vector<const void*> addresses;
  std::map<raw::Address, Touched> touched;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    addresses.push_back(arguments[i].data());
    const Role role = stand_in.parameters[i].role;
    raw::Address pointer = 0;
    if (role != Role::value) std::memcpy(&pointer, arguments[i].data(), sizeof pointer);
    if (pointer == 0) continue;
    require_memory(reinterpret_cast<const void*>(pointer), 0);
    const auto& [start, allocation] = *allocation_at(pointer);
    touched.try_emplace(start, Touched{&allocation, false, 0}).first->second.written |= role == Role::written;
  }
  for (auto& [start, use] : touched) use.hash = use.written ? 0 : content_hash(start, *use.allocation);
  stand_in.run(grid, addresses.data());
  for (const auto& [start, use] : touched) {
    if (!guard_intact(start, *use.allocation)) throw std::runtime_error("it wrote past the end of a buffer");
    if (!use.written && use.hash != content_hash(start, *use.allocation))
      throw std::runtime_error("it wrote through a const pointer");
  }
}

void check_geometry(const Entry& entry, const raw::LaunchConfig& config) {
  const auto& [grid, block] = std::tie(config.grid, config.block);
  require(std::ranges::count(grid, 0U) + std::ranges::count(block, 0U) == 0);
  require(grid[0] <= 0x7fffffffU && grid[1] <= 65535 && grid[2] <= 65535 && block[2] <= 64);
  const std::uint64_t threads = std::uint64_t{block[0]} * block[1] * block[2];
  require(threads <= 1024 && config.shared_bytes <= entry.max_dynamic_shared);

  const testing::SimulatedDevice& device = entry.module->device->config;
  for (const auto& [id, value] : std::span(config.attributes, config.attribute_count)) {
    if (id == raw::LaunchAttributeId::cooperative) {
      int per_sm = 0;
      api::occupancy_max_active_blocks(&per_sm, reinterpret_cast<raw::Entry>(const_cast<Entry*>(&entry)),
                                       static_cast<int>(threads), config.shared_bytes);
      require(std::uint64_t{grid[0]} * grid[1] * grid[2] <= static_cast<unsigned>(per_sm * device.sm_count),
              Result::cooperative_launch_too_large);
      continue;
    }
    require(device.capability.major >= 9, Result::not_supported);
    if (id != raw::LaunchAttributeId::cluster_dimension) continue;
    for (std::size_t axis = 0; axis < 3; ++axis)
      require(value[axis] != 0 && grid[axis] % value[axis] == 0, Result::invalid_cluster_size);
  }
}

}  // namespace

void api::launch_kernel_ex(const LaunchConfig* config, Entry entry, void** arguments, void** /*extra*/) {
  sim::Stream& stream = stream_at(config->stream);
  const sim::Entry& launched = entry_at(entry);
  require(launched.module->device == stream.device, Result::invalid_handle);
  try {
    check_geometry(launched, *config);
  } catch (const Status&) {
    if (stream.capture) stream.capture->invalidated = true;
    throw;
  }
  testing::Grid grid{config->grid, config->block, config->shared_bytes};
  for (const auto& [id, value] : std::span(config->attributes, config->attribute_count)) {
    if (id == raw::LaunchAttributeId::cluster_dimension) grid.cluster = {value[0], value[1], value[2]};
  }
  std::vector<std::string> values;
  values.reserve(launched.image.parameters.size());
  for (const auto& parameter : launched.image.parameters)
    values.emplace_back(static_cast<const char*>(*arguments++), parameter.size);
  enqueue(stream, [name = launched.image.name, module = launched.module->weak_from_this(),
                   values = std::move(values), grid] {
    try {
      if (module.expired()) throw std::runtime_error("its module has been unloaded");
      const detail::StandIn* stand_in = find_stand_in(name);
      if (stand_in == nullptr)
        throw std::runtime_error("it has no stand-in; give it one with Simulator::define");
      run_checked(*stand_in, grid, values);
    } catch (const std::exception& error) {
      throw std::runtime_error(detail::cat("kernel '", name, "': ", error.what()));
    }
  });
}

void api::launch_kernel(Entry entry, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream stream,
                        void** arguments, void** extra) {
  const LaunchConfig config{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
  launch_kernel_ex(&config, entry, arguments, extra);
}

void api::tensor_map_encode_tiled(TensorMapBytes* map, int type, unsigned rank, void* start,
                                  const std::uint64_t* extents, const std::uint64_t* strides,
                                  const unsigned* box, const unsigned* steps, int interleave, int swizzle,
                                  int promotion, int fill) {
  require(&encode_tiled != nullptr, Result::not_supported);
  encode_tiled(map, type, rank, start, extents, strides, box, steps, interleave, swizzle, promotion, fill);
}

void api::tensor_map_encode_im2col(TensorMapBytes* map, int type, unsigned rank, void* start,
                                   const std::uint64_t* extents, const std::uint64_t* strides,
                                   const int* lower, const int* upper, unsigned channels, unsigned pixels,
                                   const unsigned* steps, int interleave, int swizzle, int promotion,
                                   int fill) {
  require(&encode_im2col != nullptr, Result::not_supported);
  encode_im2col(map, type, rank, start, extents, strides, lower, upper, channels, pixels, steps, interleave,
                swizzle, promotion, fill);
}

}  // namespace barecuda::sim
