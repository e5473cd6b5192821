// What each entry needs, and how many of its blocks a GPU holds.
#include <algorithm>

#include "kernels/simulator_notes.hpp"
#include "sim/driver/api.hpp"
#include "sim/ptx/interpreter.hpp"

namespace barecuda::sim {
namespace {

/// What a block may have without opting in to more.
constexpr std::size_t default_shared_bytes = std::size_t{48} << 10U;

/// An SM has four register files of 16,384, and a warp takes its registers from one, 256 at a time.
unsigned warps_by_registers(const EntryLimits& limits) {
  return 4 * (16384 / 256 / std::max((limits.registers + 7) / 8, 1U));
}

EntryLimits read_limits(ptx::Source& source, const ptx::Function& function) {
  const ptx::LaunchBounds& bounds = function.bounds;
  EntryLimits limits{.required_threads = bounds.required_threads,
                     .required_cluster = bounds.required_cluster};
  const auto [x, y, z] = bounds.required_threads;
  for (const unsigned most : {bounds.max_threads, x * y * z}) {
    if (most != 0) limits.max_threads = std::min(limits.max_threads, most);
  }
  try {
    const ptx::Program& program = source.program(function);
    limits.static_shared_bytes = program.static_shared_bytes;
    limits.local_bytes = program.local_bytes;
  } catch (const ptx::Unreadable&) {
    return limits;  // A stand-in can still run the entry. Without one, the launch reports the reason.
  }
  return limits;
}

}  // namespace

Entry& entry_at(raw::Entry handle) {
  for (const auto& [module_handle, module] : machine().modules.all()) {
    for (Entry& entry : module->entries) {
      if (reinterpret_cast<raw::Entry>(&entry) == handle) return entry;
    }
  }
  throw Status(Result::invalid_handle);
}

const EntryLimits& limits_of(Entry& entry) {
  if (!entry.limits) {
    ptx::Source* source = entry.module->source.get();
    const ptx::Function* function = source == nullptr ? nullptr : source->entry(entry.image.name);
    entry.limits = function == nullptr ? EntryLimits{} : read_limits(*source, *function);
  }
  entry.limits->max_threads = std::min(entry.limits->max_threads, 32 * warps_by_registers(*entry.limits));
  return *entry.limits;
}

std::size_t max_dynamic_shared(Entry& entry) {
  return entry.max_dynamic_shared.value_or(
      default_shared_bytes - std::min(limits_of(entry).static_shared_bytes, default_shared_bytes));
}

int blocks_per_sm(Entry& entry, std::size_t threads, std::size_t dynamic_shared_bytes) {
  const Architecture& sm = architecture_of(*entry.module->device);
  const std::size_t unit = sm.capability.major < 8 ? 256 : 128;
  const std::size_t shared = limits_of(entry).static_shared_bytes + dynamic_shared_bytes +
                             static_cast<std::size_t>(sm.reserved_shared_bytes());
  const std::size_t units = std::max<std::size_t>((shared + unit - 1) / unit, 1);
  const std::size_t by_shared = static_cast<std::size_t>(sm.shared_kib) * 1024 / unit / units;
  const unsigned warps =
      std::min(static_cast<unsigned>(sm.threads) / 32, warps_by_registers(limits_of(entry)));
  const std::size_t by_threads = warps / ((threads + 31) / 32);
  return std::min(sm.blocks, static_cast<int>(std::min(by_shared, by_threads)));
}

extern "C" BARECUDA_EXPORT detail::SignatureExport barecuda_sim_note_signature;

void barecuda_sim_note_signature(raw::Entry entry, const detail::Parameter* declared, std::size_t count) {
  const std::scoped_lock guard(lock());
  try {
    std::vector<bool>& flags = entry_at(entry).const_pointers;
    flags.resize(count);
    std::transform(declared, declared + count, flags.begin(),
                   [](detail::Parameter parameter) { return parameter.points_to_const; });
  } catch (const Status&) {
    return;  // The entry belonged to an earlier machine.
  }
}

void api::func_get_attribute(int* value, FunctionAttribute attribute, Entry entry) {
  sim::Entry& asked = entry_at(entry);
  const EntryLimits& limits = limits_of(asked);
  *value = static_cast<int>([&]() -> std::size_t {
    using enum FunctionAttribute;
    switch (attribute) {
      case max_threads_per_block: return limits.max_threads;
      case shared_size_bytes: return limits.static_shared_bytes;
      case local_size_bytes: return limits.local_bytes;
      case num_regs: return limits.registers;
      case max_dynamic_shared_size_bytes: return max_dynamic_shared(asked);
      case required_cluster_width: return limits.required_cluster[0];
      case required_cluster_height: return limits.required_cluster[1];
      case required_cluster_depth: return limits.required_cluster[2];
      case non_portable_cluster_size_allowed: return asked.large_clusters ? 1 : 0;
      default: return 0;
    }
  }());
}

void api::func_set_attribute(Entry entry, FunctionAttribute attribute, int value) {
  sim::Entry& changed = entry_at(entry);
  if (attribute == FunctionAttribute::non_portable_cluster_size_allowed) changed.large_clusters = value != 0;
  if (attribute != FunctionAttribute::max_dynamic_shared_size_bytes) return;
  const int room = architecture_of(*changed.module->device).shared_bytes_per_block() -
                   static_cast<int>(limits_of(changed).static_shared_bytes);
  require(value >= 0 && value <= room);
  changed.max_dynamic_shared = static_cast<std::size_t>(value);
}

void api::func_get_param_info(Entry entry, Size index, Size* offset, Size* size) {
  const auto& parameters = entry_at(entry).image.parameters;
  require(index < parameters.size());
  *offset = *size = 0;
  for (const auto& parameter : std::span(parameters).first(index + 1)) {
    const std::size_t alignment = std::min(parameter.size & (~parameter.size + 1), 8U);
    *offset = (*offset + *size + alignment - 1) / alignment * alignment;
    *size = parameter.size;
  }
}

void api::occupancy_max_active_blocks(int* blocks, Entry entry, int threads, Size shared_bytes) {
  sim::Entry& asked = entry_at(entry);
  require(threads > 0);
  *blocks = blocks_per_sm(asked, static_cast<std::size_t>(threads), shared_bytes);
}

void api::occupancy_max_active_clusters(int* clusters, Entry entry, const LaunchConfig* config) {
  require(config->attribute_count == 1 &&
          config->attributes->id == raw::LaunchAttributeId::cluster_dimension);
  const auto& cluster = config->attributes->value;
  occupancy_max_active_blocks(clusters, entry,
                              static_cast<int>(config->block[0] * config->block[1] * config->block[2]),
                              config->shared_bytes);
  *clusters = *clusters * entry_at(entry).module->device->config.sm_count /
              static_cast<int>(cluster[0] * cluster[1] * cluster[2]);
}

}  // namespace barecuda::sim
