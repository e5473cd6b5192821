#include <algorithm>
#include <cstdio>

#include "base/fail.hpp"
#include "kernels/image/region.hpp"
#include "kernels/simulator_notes.hpp"
#include "sim/driver/api.hpp"
#include "sim/driver/cubin.hpp"
#include "sim/ptx/interpreter.hpp"

namespace barecuda::sim {
namespace {

using detail::ImageInfo;

constinit thread_local const detail::EmbeddedOrigin* noted_origin = nullptr;

struct Refusal {
  Result result;
  std::string log;
};

/// The newest code of this format that the device can run. An image that is no fatbin is its own only member.
const ImageInfo* best_member(const ImageInfo& image, ImageFormat format, const Device& device) {
  const ComputeCapability gpu = device.config.capability;
  const ImageInfo* best = nullptr;
  for (const ImageInfo& member :
       image.format == ImageFormat::fatbin ? std::span(image.members) : std::span(&image, 1)) {
    const bool runs =
        format == ImageFormat::ptx ? member.target.ptx_runs_on(gpu) : member.target.cubin_runs_on(gpu);
    if (member.format == format && runs && (best == nullptr || best->target < member.target)) best = &member;
  }
  return best;
}

/// In a fatbin, each member follows a header that gives its kind and size. Kinds 1 and 2 are PTX and cubins.
std::string_view code_of(const ImageInfo& member, const ImageInfo& image, std::string_view bytes) {
  using detail::load_unaligned;
  if (&member == &image) return bytes;
  bytes.remove_prefix(load_unaligned<std::uint16_t>(&bytes[6]));
  for (const ImageInfo* next = image.members.data();;) {
    const auto kind = load_unaligned<std::uint16_t>(&bytes.front());
    const auto size = load_unaligned<std::uint64_t>(&bytes[8]);
    bytes.remove_prefix(load_unaligned<std::uint32_t>(&bytes[4]));
    if ((kind == 1 || kind == 2) && next++ == &member) return bytes.substr(0, size);
    bytes.remove_prefix(size);
  }
}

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
  if (best_member(image, ImageFormat::cubin, device) == nullptr &&
      best_member(image, ImageFormat::ptx, device) == nullptr)
    throw Refusal{Result::no_binary_for_gpu, ""};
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

/// The members of a fatbin may disagree about a variable's size, and then it gets the largest.
raw::Address define_global(Module& module, const std::string& name, std::size_t bytes) {
  if (const auto found = module.globals.find(name); found != module.globals.end()) {
    if (found->second.second >= bytes) return found->second.first;
    release(found->second.first);
  }
  module.globals[name] = {allocate({Allocation::Kind::global, module.device, bytes}), bytes};
  return module.globals[name].first;
}

void release_globals(const Module& module) {
  for (const auto& [name, variable] : module.globals) release(variable.first);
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

void attach_cubin(Module& module, std::string_view cubin, Target target) {
  const CubinFacts facts = read_cubin_facts(cubin, target);
  for (Entry& entry : module.entries) {
    if (const auto found = facts.entries.find(entry.image.name); found != facts.entries.end())
      entry.limits = found->second;
  }
  for (const auto& [name, variable] : module.globals) {
    if (const auto found = facts.initialisers.find(name); found != facts.initialisers.end())
      found->second.copy(reinterpret_cast<char*>(variable.first), variable.second);
  }
}

/// Takes limits and initial values from the cubin that a GPU would run, and code from the PTX, if either is
/// there.
void attach_code(Module& module, std::string_view bytes, const ImageInfo& image) {
  const auto readable = [&](ImageFormat format) {
    const ImageInfo* member = best_member(image, format, *module.device);
    return member == nullptr || member->compressed ? nullptr : member;
  };
  if (const ImageInfo* cubin = readable(ImageFormat::cubin))
    attach_cubin(module, code_of(*cubin, image, bytes), cubin->target);
  module.built_in = noted_origin != nullptr && noted_origin->built_in;
  if (const ImageInfo* text = readable(ImageFormat::ptx)) {
    attach_source(module, code_of(*text, image, bytes));
  } else if (noted_origin == nullptr) {
    module.why_no_source =
        "the simulator runs PTX, of which its image holds none that is uncompressed; load the PTX instead";
  } else if (noted_origin->ptx.empty()) {
    module.why_no_source =
        "this program embeds its cubin without the PTX that the simulator would run; build it with the PTX";
  } else {
    attach_source(module, noted_origin->ptx);
  }
}

}  // namespace

extern "C" BARECUDA_EXPORT detail::OriginNote::Export barecuda_sim_note_origin;

void barecuda_sim_note_origin(const detail::EmbeddedOrigin* origin) { noted_origin = origin; }

void api::module_load_data_ex(Module* handle, const void* image, unsigned count, JitOption* options,
                              void** values) {
  const auto module = std::make_shared<sim::Module>();
  module->device = &current();
  try {
    const std::string_view bytes(static_cast<const char*>(image), detail::image_length(image));
    const ImageInfo info = accept_image(bytes, *module->device);
    for (const auto& entry : info.entries) module->entries.push_back({module.get(), entry});
    for (const auto& global : info.globals) define_global(*module, global.name, global.bytes);
    attach_code(*module, bytes, info);
  } catch (const Error&) {
    release_globals(*module);
    throw Status(Result::invalid_image);
  } catch (const Refusal& refusal) {
    write_log({options, count}, values, refusal.log);
    throw Status(refusal.result);
  }
  *handle = machine().modules.add(module);
}

void api::module_unload(Module module) {
  release_globals(*machine().modules.at(module));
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
