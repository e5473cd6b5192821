#pragma once

#include <map>
#include <unordered_map>

#include "sim/ptx/program.hpp"

namespace barecuda::sim::ptx {

/// What the functions of one program share while they are decoded: constants, the layout of shared memory,
/// and the list of functions that are still to do.
class Linker {
 public:
  Linker(const Declarations& declarations, const Function& entry);
  Program link() &&;

  /// A row that every warp starts with.
  Row preset(u32 argument, Preset::Source source = nullptr);
  Value constant(u64 bits) { return {preset(static_cast<u32>(bits)), preset(static_cast<u32>(bits >> 32U))}; }
  /// The address of a function, or of a global, constant or shared variable in its own space.
  Value address_of(const Symbol& symbol);
  /// Makes sure that the function will be decoded.
  void require(const Function& function);

  const Declarations& module;
  Program program;

 private:
  std::vector<const Function*> required_;
  std::map<std::pair<u32, std::uintptr_t>, Row> presets_;
  std::unordered_map<const Symbol*, u32> shared_addresses_;
  u32 dynamic_alignment_ = 16;
  std::deque<Body> bodies_;
};

/// The value of a special register such as "%tid.x", if it never changes while a thread runs.
std::optional<Preset> special_register(std::string_view name);

}  // namespace barecuda::sim::ptx
