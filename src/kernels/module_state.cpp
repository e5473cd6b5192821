#include "kernels/module_state.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "kernels/driver_level.hpp"

namespace barecuda::detail {
namespace {

[[noreturn]] void refuse_load(const Context& context, raw::Result result, const ArtifactId& id,
                              std::string_view jit_log) {
  const char* call = context.api.module_load_data_ex.name;
  const std::string advice =
      cat("the driver refused ", id, trim(jit_log).empty() ? "" : "; its compiler said: ", trim(jit_log));
  if (is_fatal(result) || result == raw::Result::out_of_memory) context.raise(result, call, advice);
  const Error error = driver_error(context.api, call, result, advice);
  throw Error(error.kind() == ErrorKind::driver ? ErrorKind::invalid_image : error.kind(), error.what(), call,
              error.status(), std::string(error.status_name()));
}

template <class Items>
[[noreturn]] void refuse_name(const ArtifactId& id, std::string_view what, std::string_view name,
                              const Items& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  fail(ErrorKind::missing_entry, "'", id.area, "' has no ", what, " named '", name, "'; ",
       suggest(name, names));
}

}  // namespace

Module ModuleState::load(GpuState& gpu, const char* bytes, ArtifactId id, ImageInfo image, bool jit) {
  const Context& context = gpu.context;
  context.require_usable();
  require_driver_for(image, id, context.driver.info, context.info.capability);
  const auto state = std::make_shared<ModuleState>(gpu.device);
  std::string jit_log(16384, '\0');
  std::array keys{raw::JitOption::error_log_buffer, raw::JitOption::error_log_buffer_size_bytes};
  std::array<void*, 2> values{jit_log.data(), reinterpret_cast<void*>(jit_log.size())};

  const DriverScope scope(context);
  const auto start = std::chrono::steady_clock::now();
  raw::Module handle = nullptr;
  const raw::Result result = context.api.module_load_data_ex(&handle, bytes, 2, keys.data(), values.data());
  if (result != raw::Result::success) refuse_load(context, result, id, jit_log.substr(0, jit_log.find('\0')));
  Owned<raw::Module, &raw::Driver::module_unload> loaded(context, handle);
  state->on_release([&context, handle] { context.release(context.api.module_unload, handle); });
  state->handle_ = loaded.disown();

  Ledger::note(gpu, Ledger::List::artifacts,
               {id.sha256, cat(id.tier, ' ', id.format, ' ', id.target), id.area});
  state->info_ = {.id = std::move(id), .jit = jit, .load_time = std::chrono::steady_clock::now() - start};
  for (const ImageEntry& entry : image.entries) state->info_.entries.push_back(entry.name);
  state->image_ = std::move(image);
  if (jit) gpu.count_jit();
  return Module(state);
}

const KernelState& ModuleState::kernel(std::string_view name) {
  context.require_usable();
  const std::scoped_lock guard(lock_);
  auto found = kernels_.find(name);
  if (found == kernels_.end()) {
    found = kernels_.emplace(name, describe(std::string(name))).first;
    found->second.info.name = found->first;
  }
  return found->second;
}

/// Only for a compressed fatbin: the probe past the last parameter shows as an error under compute-sanitizer.
std::vector<ImageParameter> ModuleState::ask_parameters(raw::Entry entry) const {
  std::vector<ImageParameter> parameters;
  for (std::size_t offset = 0, size = 0;; parameters.push_back({static_cast<std::uint32_t>(size)})) {
    const raw::Result result =
        context.attempt(context.api.func_get_param_info, entry, parameters.size(), &offset, &size);
    if (result == raw::Result::invalid_value) return parameters;
    context.check(result, context.api.func_get_param_info.name);
  }
}

KernelState ModuleState::describe(const std::string& name) {
  using enum raw::FunctionAttribute;
  const auto listed = std::ranges::find(image_.entries, name, &ImageEntry::name);
  if (listed == image_.entries.end() && !image_.compressed)
    refuse_name(info_.id, "entry", name, image_.entries);

  const DriverScope scope(context);
  KernelState kernel{.module = this};
  const raw::Result result = context.api.module_get_function(&kernel.entry, handle_, name.c_str());
  if (result == raw::Result::not_found) refuse_name(info_.id, "entry", name, image_.entries);
  context.check(result, context.api.module_get_function.name, name);
  kernel.parameters = listed != image_.entries.end() ? listed->parameters : ask_parameters(kernel.entry);

  const auto attribute = [&](raw::FunctionAttribute which) {
    int value = 0;
    context.call(context.api.func_get_attribute, &value, which, kernel.entry);
    return static_cast<unsigned>(value);
  };
  const auto marker = std::ranges::find(image_.globals, "barecuda_dependent_" + name, &ImageGlobal::name);
  kernel.info = {.registers = static_cast<int>(attribute(num_regs)),
                 .max_threads = static_cast<int>(attribute(max_threads_per_block)),
                 .static_shared_bytes = attribute(shared_size_bytes),
                 .local_bytes = attribute(local_size_bytes),
                 // A fatbin's globals are those of all its members, not of the one that the driver chose.
                 .dependent_launch = marker != image_.globals.end() && image_.format != ImageFormat::fatbin &&
                                     // Code for an older GPU cannot hold the wait that makes it safe.
                                     info_.id.tier.target.sm >= 90};

  // Opting in to the most that this entry could ask for costs no occupancy, and keeps it off the launch path.
  if (context.api.func_set_attribute) {
    const std::size_t most = context.info.shared_bytes_per_block - kernel.info.static_shared_bytes;
    context.call(context.api.func_set_attribute, kernel.entry, max_dynamic_shared_size_bytes,
                 static_cast<int>(most));
    kernel.max_dynamic_shared = static_cast<std::int64_t>(most);
  } else {
    kernel.max_dynamic_shared = static_cast<std::int64_t>(attribute(max_dynamic_shared_size_bytes));
  }
  if (context.info.clusters) {
    kernel.fixed_cluster = {attribute(required_cluster_width), attribute(required_cluster_height),
                            attribute(required_cluster_depth)};
  }
  return kernel;
}

AnyView ModuleState::global(std::string_view name) {
  context.require_usable();
  const bool listed = std::ranges::find(image_.globals, name, &ImageGlobal::name) != image_.globals.end();
  raw::Address address = 0;
  std::size_t bytes = 0;
  const DriverScope scope(context);
  const raw::Result result = listed || image_.compressed
                                 ? context.attempt(context.api.module_get_global, &address, &bytes, handle_,
                                                   std::string(name).c_str())
                                 : raw::Result::not_found;
  if (result == raw::Result::not_found && listed) {
    fail(ErrorKind::missing_entry, "'", info_.id.area, "' declares the global '", name,
         "', but the driver left it out, as it may when no code uses one");
  }
  if (result == raw::Result::not_found) refuse_name(info_.id, "global", name, image_.globals);
  context.check(result, context.api.module_get_global.name);
  AnyView view = Internals::view(shared_from_this(), reinterpret_cast<void*>(address),
                                 element_of<std::uint8_t>, {bytes});
  // Launches only read their module, so that streams can share it; a kernel may still write the variable.
  Internals::make_exclusive(view);
  return view;
}

}  // namespace barecuda::detail
