#include "sim/ptx/linker.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"
#include "sim/ptx/decoder.hpp"

namespace barecuda::sim::ptx {
namespace {

/// Room for recursion, beyond one frame of each function. A GPU gives a thread 1 KiB unless asked for more.
constexpr u32 recursion_bytes = 4096;
/// More shared memory than any GPU has. A launch is refused long before.
constexpr u64 largest_shared_variable = 1U << 20U;

/// The argument counts the halves of the addresses of the module's variables.
u32 global_address_half(const Warp& warp, u32 /*lane*/, u32 half) {
  return static_cast<u32>(warp.cluster->grid.launch.globals[half / 2] >> (half % 2 * 32));
}

u32 dynamic_shared_address(const Warp& warp, u32 /*lane*/, u32 /*argument*/) {
  return warp.cluster->program.dynamic_shared_address;
}

}  // namespace

Linker::Linker(const Declarations& declarations, const Function& entry) : module(declarations) {
  for (const Function& function : module.functions) program.routines.push_back({.function = &function});
  program.entry = entry.symbol.index;
  u32 end = 0;
  for (const Symbol& parameter : entry.parameters) {
    program.parameters.push_back({round_up(end, parameter.alignment), static_cast<u32>(parameter.bytes)});
    end = program.parameters.back().offset + program.parameters.back().bytes;
  }
  require(entry);
}

void Linker::require(const Function& function) {
  if (!function.body.empty() && std::ranges::count(required_, &function) == 0) required_.push_back(&function);
}

Row Linker::preset(u32 argument, Preset::Source source) {
  if (argument == 0 && source == nullptr) return 0;
  Row& row = presets_[{argument, reinterpret_cast<std::uintptr_t>(source)}];
  if (row == 0) {
    row = RegisterAllocator(program, {}).fresh(type::b32).low;
    program.presets.push_back({row, argument, source});
  }
  return row;
}

Value Linker::address_of(const Symbol& symbol) {
  if (symbol.kind == Symbol::Kind::function) return constant(first_function_address + symbol.index);
  if (symbol.space != Space::shared) {
    if (symbol.index >= module.globals.size() || &module.globals[symbol.index] != &symbol)
      throw Unreadable(detail::cat("'", symbol.name, "' must be declared at module scope"));
    return {preset(2 * symbol.index, global_address_half), preset(2 * symbol.index + 1, global_address_half)};
  }
  if (symbol.external) {
    dynamic_alignment_ = std::max(dynamic_alignment_, symbol.alignment);
    return {preset(0, dynamic_shared_address)};
  }
  u32& address = shared_addresses_[&symbol];
  if (address == 0) {
    address = round_up(first_shared_address + program.static_shared_bytes, symbol.alignment);
    program.static_shared_bytes =
        address - first_shared_address + static_cast<u32>(std::min(symbol.bytes, largest_shared_variable));
  }
  return constant(address);
}

Program Linker::link() && {
  // NOLINTNEXTLINE(modernize-loop-convert): decoding a function adds its callees to the list
  for (std::size_t i = 0; i < required_.size(); ++i) {
    const Function& function = *required_[i];
    Routine& routine = program.routines[function.symbol.index];
    Decoder(*this, routine, bodies_.emplace_back(parse_body(function, module))).decode();
    program.stack_bytes += round_up(routine.frame_bytes + routine.frame_alignment - 1, 16);
  }
  if (required_.size() > 1) program.stack_bytes += recursion_bytes;
  program.dynamic_shared_address =
      round_up(first_shared_address + program.static_shared_bytes, dynamic_alignment_);
  return std::move(program);
}

Program decode_entry(const Declarations& module, const Function& entry) {
  return Linker(module, entry).link();
}

}  // namespace barecuda::sim::ptx
