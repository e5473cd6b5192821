#include <algorithm>
#include <cstdio>

#include "base/fail.hpp"
#include "sim/driver/api.hpp"

namespace barecuda::sim {
namespace {

using detail::ImageInfo;

struct Refusal {
  Result result;
  std::string log;
};

ImageInfo accept_image(std::string_view bytes, const Device& device) {
  if (bytes.starts_with("\xef\xbb\xbf")) throw Refusal{Result::invalid_image, ""};
  ImageInfo image;
  try {
    image = detail::inspect_image(bytes, "the image");
  } catch (const Error& error) {
    throw Refusal{Result::invalid_image, error.what()};
  }
  if (image.format == ImageFormat::ptx) {
    if (std::ranges::any_of(bytes, [](char c) { return static_cast<unsigned char>(c) >= 0x80; })) {
      throw Refusal{Result::invalid_ptx, "unexpected non-ASCII character"};
    }
    if (detail::oldest_driver_for_isa(image.isa) > machine().config.cuda) {
      throw Refusal{Result::unsupported_ptx_version, detail::cat("Unsupported .version ", image.isa)};
    }
  }
  const auto runs = [&](const ImageInfo& member) {
    const ComputeCapability gpu = device.config.capability;
    return member.format == ImageFormat::ptx ? member.target.ptx_runs_on(gpu)
                                             : member.target.cubin_runs_on(gpu);
  };
  if (image.format == ImageFormat::fatbin ? std::ranges::none_of(image.members, runs) : !runs(image)) {
    throw Refusal{Result::no_binary_for_gpu, ""};
  }
  return image;
}

void write_log(std::span<const raw::JitOption> options, void** values, const std::string& log) {
  const auto value = [&](raw::JitOption option) {
    const auto found = std::ranges::find(options, option);
    return found == options.end() ? nullptr : values[found - options.begin()];
  };
  if (void* buffer = value(raw::JitOption::error_log_buffer)) {
    const auto size = reinterpret_cast<std::uintptr_t>(value(raw::JitOption::error_log_buffer_size_bytes));
    std::snprintf(static_cast<char*>(buffer), size, "%s", log.c_str());
  }
}

int device_number(const Device& device, raw::DeviceAttribute attribute) {
  int value = 0;
  api::device_get_attribute(&value, attribute, static_cast<int>(&device - machine().devices.data()));
  return value;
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

void api::module_load_data_ex(Module* handle, const void* image, unsigned count, JitOption* options,
                              void** values) {
  const auto module = std::make_shared<sim::Module>();
  module->device = &current();
  try {
    const ImageInfo info =
        accept_image({static_cast<const char*>(image), detail::image_length(image)}, *module->device);
    for (const auto& entry : info.entries) module->entries.push_back({module.get(), entry});
    for (const auto& [name, bytes] : info.globals) {
      if (!module->globals.contains(name))
        module->globals[name] = {allocate({Allocation::Kind::global, module->device, bytes}), bytes};
    }
  } catch (const Refusal& refusal) {
    write_log({options, count}, values, refusal.log);
    throw Status(refusal.result);
  }
  *handle = machine().modules.add(module);
}

void api::module_unload(Module module) {
  for (const auto& [name, variable] : machine().modules.at(module)->globals) release(variable.first);
  machine().modules.remove(module);
}

void api::module_get_function(Entry* entry, Module module, const char* name) {
  auto& entries = machine().modules.at(module)->entries;
  const auto found =
      std::ranges::find_if(entries, [&](const sim::Entry& each) { return each.image.name == name; });
  require(found != entries.end(), Result::not_found);
  *entry = reinterpret_cast<Entry>(&*found);
}

void api::module_get_global(Address* address, Size* bytes, Module module, const char* name) {
  const auto& globals = machine().modules.at(module)->globals;
  require(globals.contains(name), Result::not_found);
  std::tie(*address, *bytes) = globals.at(name);
}

void api::func_get_attribute(int* value, FunctionAttribute attribute, Entry entry) {
  const sim::Entry& asked = entry_at(entry);
  *value = 0;
  if (attribute == FunctionAttribute::max_threads_per_block) *value = 1024;
  if (attribute == FunctionAttribute::num_regs) *value = 32;
  if (attribute == FunctionAttribute::max_dynamic_shared_size_bytes)
    *value = static_cast<int>(asked.max_dynamic_shared);
}

void api::func_set_attribute(Entry entry, FunctionAttribute attribute, int value) {
  sim::Entry& changed = entry_at(entry);
  if (attribute != FunctionAttribute::max_dynamic_shared_size_bytes) return;
  require(value >= 0 && value <= device_number(*changed.module->device,
                                               DeviceAttribute::max_shared_memory_per_block_optin));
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
  const Device& device = *entry_at(entry).module->device;
  require(threads > 0);
  const int by_shared = device_number(device, DeviceAttribute::max_shared_memory_per_multiprocessor) /
                        std::max(static_cast<int>(shared_bytes), 1);
  *blocks = std::min(
      {32, by_shared, device_number(device, DeviceAttribute::max_threads_per_multiprocessor) / threads});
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
