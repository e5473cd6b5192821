#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "sim/driver/api.hpp"
#include "sim/ptx/interpreter.hpp"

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

/// A stand-in takes a `Slice` as two parameters, even where its entry takes it as one.
std::vector<std::string> with_split_slices(const detail::StandIn& stand_in,
                                           const std::vector<std::string>& arguments) {
  std::vector<std::string> split;
  for (const std::string& argument : arguments) {
    const bool is_slice = argument.size() == sizeof(Slice<void>) &&
                          split.size() < stand_in.parameters.size() &&
                          stand_in.parameters[split.size()].role != Role::value;
    split.push_back(is_slice ? argument.substr(0, sizeof(void*)) : argument);
    if (is_slice) split.push_back(argument.substr(sizeof(void*)));
  }
  return split;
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

const ptx::Texture* find_texture(std::uint64_t handle) {
  const auto found = machine().textures.all().find(handle);
  return found == machine().textures.all().end() ? nullptr : found->second.get();
}

/// One launch, with copies of all that it will need when its turn comes.
struct PendingLaunch {
  std::weak_ptr<Module> module;
  std::string name;
  std::vector<bool> const_pointers;
  testing::Grid grid{};
  bool cooperative = false;
  std::uint64_t resident_blocks = 0;
  std::vector<std::string> arguments{};

  /// The allocations that the kernel is given only through pointers to `const`.
  [[nodiscard]] std::vector<raw::Address> read_only_allocations() const {
    std::map<raw::Address, bool> only_const;
    for (std::size_t i = 0; i < const_pointers.size(); ++i) {
      // Any word of a struct may be a pointer to the same memory.
      for (std::size_t at = 0; at + sizeof(raw::Address) <= arguments[i].size(); at += sizeof(raw::Address)) {
        raw::Address pointer = 0;
        std::memcpy(&pointer, &arguments[i][at], sizeof pointer);
        if (const auto* found = allocation_at(pointer))
          only_const.try_emplace(found->first, true).first->second &= const_pointers[i];
      }
    }
    std::vector<raw::Address> starts;
    for (const auto& [start, is_const] : only_const) {
      if (is_const) starts.push_back(start);
    }
    return starts;
  }

  void interpret(Module& loaded) const {
    const ptx::Function* entry = loaded.source ? loaded.source->entry(name) : nullptr;
    if (entry == nullptr) {
      throw std::runtime_error(detail::cat(
          "it has no stand-in, and ", loaded.source ? "its PTX has no such entry" : loaded.why_no_source));
    }
    const auto find_region = [read_only = read_only_allocations()](std::uint64_t address) -> ptx::Region {
      const auto next = machine().memory.upper_bound(address);
      if (next == machine().memory.begin()) return {};
      const auto& [start, allocation] = *std::prev(next);
      // An address a little past the end is reported with the allocation that it has left.
      if (!allocation.live || address - start > allocation.bytes + 255) return {};
      return {start, allocation.bytes, allocation.read_only || std::ranges::binary_search(read_only, start)};
    };
    machine().warp_instructions += ptx::run(
        loaded.source->program(*entry), {grid, arguments, loaded.source_globals, find_region, set_condition,
                                         static_cast<std::uint32_t>(loaded.device->config.sm_count),
                                         resident_blocks, cooperative, find_texture});
  }

  void operator()() const {
    try {
      const std::shared_ptr<Module> loaded = module.lock();
      if (!loaded) throw std::runtime_error("its module has been unloaded");
      if (const detail::StandIn* stand_in = find_stand_in(name))
        return run_checked(*stand_in, grid, with_split_slices(*stand_in, arguments));
      if (!loaded->built_in && !machine().config.run_ptx) {
        throw std::runtime_error(
            "it has no stand-in; set SimulatedMachine::run_ptx to run its PTX, or give it one with "
            "Simulator::define");
      }
      interpret(*loaded);
    } catch (const std::exception& error) {
      throw std::runtime_error(detail::cat("kernel '", name, "': ", error.what()));
    }
  }
};

void check_cluster(const Entry& entry, const testing::Grid& grid) {
  constexpr unsigned portable_size = 8;
  const auto& required = entry.limits->required_cluster;
  require(required[0] == 0 || grid.cluster == required, Result::invalid_cluster_size);
  const unsigned largest =
      entry.large_clusters ? architecture_of(*entry.module->device).largest_cluster : portable_size;
  std::uint64_t blocks = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    blocks *= grid.cluster[axis];
    require(blocks != 0 && blocks <= largest && grid.blocks[axis] % grid.cluster[axis] == 0,
            Result::invalid_cluster_size);
  }
}

/// Refuses what the GPU would refuse.
PendingLaunch prepare_launch(Entry& entry, const raw::LaunchConfig& config, void** arguments) {
  const EntryLimits& limits = limits_of(entry);
  const auto& [grid, block] = std::tie(config.grid, config.block);
  require(std::ranges::count(grid, 0U) + std::ranges::count(block, 0U) == 0);
  require(grid[0] <= 0x7fffffffU && grid[1] <= 65535 && grid[2] <= 65535);
  require(block[0] <= 1024 && block[1] <= 1024 && block[2] <= 64);
  const unsigned threads = block[0] * block[1] * block[2];
  require(threads <= limits.max_threads && config.shared_bytes <= max_dynamic_shared(entry));
  require(limits.required_threads[0] == 0 || block == limits.required_threads);

  const testing::SimulatedDevice& device = entry.module->device->config;
  PendingLaunch launch{entry.module->weak_from_this(),
                       entry.image.name,
                       entry.const_pointers,
                       {grid, block, config.shared_bytes}};
  launch.resident_blocks = static_cast<std::uint64_t>(blocks_per_sm(entry, threads, config.shared_bytes)) *
                           static_cast<std::uint64_t>(device.sm_count);
  if (limits.required_cluster[0] != 0) launch.grid.cluster = limits.required_cluster;
  for (const auto& [id, value] : std::span(config.attributes, config.attribute_count)) {
    if (id == raw::LaunchAttributeId::cooperative) {
      launch.cooperative = true;
      require(launch.grid.block_count() <= launch.resident_blocks, Result::cooperative_launch_too_large);
      continue;
    }
    require(device.capability.major >= 9, Result::not_supported);
    if (id == raw::LaunchAttributeId::cluster_dimension) launch.grid.cluster = {value[0], value[1], value[2]};
  }
  check_cluster(entry, launch.grid);

  launch.arguments.reserve(entry.image.parameters.size());
  for (const auto& parameter : entry.image.parameters)
    launch.arguments.emplace_back(static_cast<const char*>(*arguments++), parameter.size);
  return launch;
}

}  // namespace

void api::launch_kernel_ex(const LaunchConfig* config, Entry entry, void** arguments, void** /*extra*/) {
  sim::Stream& stream = stream_at(config->stream);
  sim::Entry& launched = entry_at(entry);
  require(launched.module->device == stream.device, Result::invalid_handle);
  try {
    enqueue(stream, {Activity::Kind::kernel, launched.image.name},
            prepare_launch(launched, *config, arguments));
  } catch (const Status&) {
    if (stream.capture) stream.capture->invalidated = true;
    throw;
  }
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
  encode_tiled(map, type, rank, start, extents, strides, box, steps, interleave, swizzle, promotion, fill);
}

void api::tensor_map_encode_im2col(TensorMapBytes* map, int type, unsigned rank, void* start,
                                   const std::uint64_t* extents, const std::uint64_t* strides,
                                   const int* lower, const int* upper, unsigned channels, unsigned pixels,
                                   const unsigned* steps, int interleave, int swizzle, int promotion,
                                   int fill) {
  encode_im2col(map, type, rank, start, extents, strides, lower, upper, channels, pixels, steps, interleave,
                swizzle, promotion, fill);
}

}  // namespace barecuda::sim
