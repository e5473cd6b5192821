#include <algorithm>
#include <cstdio>

#include "base/fail.hpp"
#include "kernels/simulator_notes.hpp"
#include "sim/driver/api.hpp"
#include "sim/ptx/interpreter.hpp"

namespace barecuda::sim {
namespace {

using detail::ImageInfo;

constinit thread_local const detail::EmbeddedOrigin* noted_origin = nullptr;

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

raw::Address define_global(Module& module, const std::string& name, std::size_t bytes) {
  if (!module.globals.contains(name))
    module.globals[name] = {allocate({Allocation::Kind::global, module.device, bytes}), bytes};
  return module.globals[name].first;
}

/// Text that the interpreter cannot read does not refuse the module, since stand-ins can still run it.
void attach_source(Module& module, std::string_view text) {
  try {
    auto source = ptx::Source::parse(text);
    for (const ptx::Symbol& variable : source->declarations().globals)
      module.source_globals.push_back(define_global(module, std::string(variable.name), variable.bytes));
    source->initialise(module.source_globals);
    module.source = std::move(source);
  } catch (const ptx::Unreadable& error) {
    module.why_no_source = detail::cat("the simulator cannot read its module: ", error.what());
  }
}

void find_source(Module& module, std::string_view bytes, const ImageInfo& image) {
  module.built_in = noted_origin != nullptr && noted_origin->built_in;
  if (image.format == ImageFormat::ptx) {
    attach_source(module, bytes);
  } else if (noted_origin == nullptr) {
    module.why_no_source = "the simulator runs PTX, and its image is machine code; load the PTX instead";
  } else if (noted_origin->ptx.empty()) {
    module.why_no_source =
        "this program embeds its cubin without the PTX that the simulator would run; build it with the PTX";
  } else {
    attach_source(module, noted_origin->ptx);
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] detail::OriginNote::Export barecuda_sim_note_origin;

void barecuda_sim_note_origin(const detail::EmbeddedOrigin* origin) { noted_origin = origin; }

void api::module_load_data_ex(Module* handle, const void* image, unsigned count, JitOption* options,
                              void** values) {
  const auto module = std::make_shared<sim::Module>();
  module->device = &current();
  try {
    const std::string_view bytes(static_cast<const char*>(image), detail::image_length(image));
    const ImageInfo info = accept_image(bytes, *module->device);
    for (const auto& entry : info.entries) module->entries.push_back({module.get(), entry});
    find_source(*module, bytes, info);
    for (const auto& global : info.globals) define_global(*module, global.name, global.bytes);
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

}  // namespace barecuda::sim
