#include <barecuda/kernel.hpp>

#include <algorithm>
#include <optional>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "kernels/module_state.hpp"

namespace barecuda {

using namespace detail;

namespace {

using Axes3 = std::array<unsigned, 3>;
constexpr unsigned portable_cluster_blocks = 8;

template <class... Parts>
[[noreturn]] BARECUDA_COLD BARECUDA_NOINLINE void refuse_launch(const KernelState& kernel, ErrorKind kind,
                                                                const Parts&... parts) {
  fail(kind, "cannot launch '", kernel.info.name, "': ", parts...);
}

std::string axes_text(const Axes3& axes) { return join(axes, " x "); }

std::uint64_t volume(const Axes3& axes) noexcept { return std::uint64_t{axes[0]} * axes[1] * axes[2]; }

// The checks below are on every launch's path. Their refusals take values, so that nothing is spilled for
// them.

[[noreturn]] BARECUDA_COLD BARECUDA_NOINLINE void refuse_axis(const KernelState& kernel, const char* what,
                                                              char axis, std::int64_t extent, int least,
                                                              int limit) {
  refuse_launch(kernel, ErrorKind::invalid_argument, what, ' ', axis, " is ", extent, ", outside ", least,
                " to ", limit, extent > limit ? "; move work to another axis, or loop in the kernel" : "");
}

[[noreturn]] BARECUDA_COLD BARECUDA_NOINLINE void refuse_block(const KernelState& kernel, Axes3 block) {
  refuse_launch(kernel, ErrorKind::invalid_argument, "a block of ", axes_text(block), " exceeds the ",
                kernel.info.max_threads, " threads that its registers and launch bounds allow");
}

[[noreturn]] BARECUDA_COLD BARECUDA_NOINLINE void refuse_shared(const KernelState& kernel, Extent bytes) {
  refuse_launch(kernel, ErrorKind::invalid_argument, bytes, " bytes of dynamic shared memory exceed the ",
                kernel.max_dynamic_shared, " that this GPU has beside its ", kernel.info.static_shared_bytes,
                " static bytes");
}

BARECUDA_ALWAYS_INLINE inline Axes3 checked_axes(const KernelState& kernel, const char* what,
                                                 const Dim3& dims, int least,
                                                 const std::array<int, 3>& limits) {
  const auto check = [&](std::int64_t extent, char axis, int limit) {
    if (static_cast<std::uint64_t>(extent - least) > static_cast<unsigned>(limit - least))
      refuse_axis(kernel, what, axis, extent, least, limit);
    return static_cast<unsigned>(extent);
  };
  return {check(dims.x, 'x', limits[0]), check(dims.y, 'y', limits[1]), check(dims.z, 'z', limits[2])};
}

BARECUDA_ALWAYS_INLINE inline raw::LaunchConfig checked_block(const KernelState& kernel,
                                                              const DeviceInfo& device, const Dim3& block,
                                                              Extent shared_bytes) {
  const Axes3 axes = checked_axes(kernel, "block", block, 1, device.max_block);
  if (volume(axes) > static_cast<unsigned>(kernel.info.max_threads)) refuse_block(kernel, axes);
  if (shared_bytes > kernel.max_dynamic_shared) refuse_shared(kernel, shared_bytes);
  return {.block = axes, .shared_bytes = static_cast<unsigned>(shared_bytes)};
}

int blocks_per_sm(const KernelState& kernel, const raw::LaunchConfig& config) {
  const Context& context = kernel.module->context;
  context.require_usable();
  const DriverScope scope(context);
  int blocks = 0;
  context.call(context.api.occupancy_max_active_blocks, &blocks, kernel.entry,
               static_cast<int>(volume(config.block)), config.shared_bytes);
  return blocks;
}

/// The cluster that the launch or the entry asks for.
Axes3 checked_cluster(const KernelState& kernel, const Dim3& asked) {
  const Context& context = kernel.module->context;
  const Axes3 cluster = checked_axes(kernel, "cluster", asked, 1, {16, 16, 16});
  if (kernel.fixed_cluster[0] != 0) {
    if (volume(cluster) == 1 || cluster == kernel.fixed_cluster) return kernel.fixed_cluster;
    refuse_launch(kernel, ErrorKind::invalid_argument, "it was compiled for clusters of ",
                  axes_text(kernel.fixed_cluster));
  }
  if (volume(cluster) > 1 && !context.info.clusters) {
    refuse_launch(kernel, ErrorKind::unsupported, "clusters need compute capability 9.0, and this GPU is ",
                  context.info.capability);
  }
  if (volume(cluster) > portable_cluster_blocks) {
    context.require_usable();
    const DriverScope scope(context);
    context.call(context.api.func_set_attribute, kernel.entry,
                 raw::FunctionAttribute::non_portable_cluster_size_allowed, 1);
  }
  return cluster;
}

raw::LaunchAttribute cluster_attribute(const Axes3& cluster) {
  return {raw::LaunchAttributeId::cluster_dimension, {cluster[0], cluster[1], cluster[2]}};
}

void check_cooperative(const KernelState& kernel, const raw::LaunchConfig& config) {
  const DeviceInfo& device = kernel.module->context.info;
  if (!device.cooperative_launch)
    refuse_launch(kernel, ErrorKind::unsupported, "this GPU has no cooperative launch");
  if (in_conditional_body(*kernel.module->device) &&
      kernel.module->context.driver.info.cuda < Version{12, 6}) {
    refuse_launch(
        kernel, ErrorKind::driver_too_old,
        "a cooperative launch in the body of run_if or run_while needs a driver for CUDA 12.6; upgrade "
        "the driver, or move the launch out of the body");
  }
  const int capacity = blocks_per_sm(kernel, config) * device.sm_count;
  if (volume(config.grid) > static_cast<unsigned>(capacity)) {
    refuse_launch(kernel, ErrorKind::invalid_argument, "a cooperative grid of ", volume(config.grid),
                  " blocks exceeds the ", capacity, " that fit at once; size it with resident_blocks()");
  }
}

/// The bound that a launch which passed our own checks must have broken, or nothing.
std::string broken_bound(const raw::LaunchConfig& config, raw::Result result) {
  if (result == raw::Result::invalid_value)
    return "; an entry with .reqntid, as Triton's have, takes only the block that its PTX names there";
  const std::span attributes(config.attributes, config.attribute_count);
  const auto cluster =
      std::ranges::find(attributes, raw::LaunchAttributeId::cluster_dimension, &raw::LaunchAttribute::id);
  if (result != raw::Result::invalid_cluster_size || cluster == attributes.end()) return "";
  return cat("; its cluster of ", axes_text({cluster->value[0], cluster->value[1], cluster->value[2]}),
             " is too large for this GPU or entry: ", portable_cluster_blocks,
             " blocks fit on every GPU, and resident_clusters() tells whether more do");
}

[[noreturn]] BARECUDA_COLD void raise_launch(const KernelState& kernel, const raw::LaunchConfig& config,
                                             raw::Result result, const char* call) {
  // A fault that shows here is an earlier kernel's, so this one must not be blamed.
  kernel.module->context.raise(
      result, call,
      is_fatal(result) ? ""
                       : cat("launching '", kernel.info.name, "' with a grid of ", axes_text(config.grid),
                             " and a block of ", axes_text(config.block), broken_bound(config, result)));
}

using Attributes = std::array<raw::LaunchAttribute, 2>;

/// Checks a launch's cluster and its cooperation, and gives `config` the attributes for them.
BARECUDA_NOINLINE void add_attributes(const KernelState& kernel, const Launch& launch,
                                      raw::LaunchConfig& config, Attributes& attributes) {
  config.attributes = attributes.data();
  const Axes3 cluster = checked_cluster(kernel, launch.cluster);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (cluster[axis] == 1 || config.grid[axis] % cluster[axis] == 0) continue;
    refuse_launch(kernel, ErrorKind::invalid_argument, "grid ", "xyz"[axis], " is ", config.grid[axis],
                  ", which the cluster's ", cluster[axis], " does not divide");
  }
  if (volume(cluster) > 1) attributes[config.attribute_count++] = cluster_attribute(cluster);
  if (launch.cooperative) {
    check_cooperative(kernel, config);
    attributes[config.attribute_count++] = {raw::LaunchAttributeId::cooperative, {1}};
  } else if (kernel.info.dependent_launch) {
    attributes[config.attribute_count++] = {raw::LaunchAttributeId::programmatic_stream_serialization, {1}};
  }
}

bool may_need_attributes(const KernelState& kernel, const Launch& launch) noexcept {
  const Dim3& cluster = launch.cluster;
  return cluster.x != 1 || cluster.y != 1 || cluster.z != 1 || kernel.fixed_cluster[0] != 0 ||
         launch.cooperative || kernel.info.dependent_launch;
}

/// `cuLaunchKernelEx` is optional, so a launch with no attributes does without it.
BARECUDA_ALWAYS_INLINE inline void call_driver(const KernelState& kernel, const raw::LaunchConfig& config,
                                               void** arguments) {
  const Context& context = kernel.module->context;
  const auto& [grid, block] = std::tie(config.grid, config.block);
  const bool plain = config.attribute_count == 0;
  const raw::Result result =
      plain ? context.api.launch_kernel(kernel.entry, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                        config.shared_bytes, config.stream, arguments, nullptr)
            : context.attempt(context.api.launch_kernel_ex, &config, kernel.entry, arguments, nullptr);
  if (result != raw::Result::success) [[unlikely]]
    raise_launch(kernel, config, result,
                 plain ? context.api.launch_kernel.name : context.api.launch_kernel_ex.name);
}

}  // namespace

void detail::refuse_value(ArgumentSite site, const std::string& value, std::size_t bytes) {
  refuse_launch(*site.kernel, ErrorKind::invalid_argument, "argument ", site.index + 1, " is ", value,
                ", which does not fit its ", 8 * bytes, "-bit parameter; widen the parameter");
}

void detail::refuse_strided(ArgumentSite site, const AnyView& view) {
  refuse_launch(*site.kernel, ErrorKind::invalid_argument, "argument ", site.index + 1, ", of shape ",
                view.shape(), " and strides [", join(view.strides()),
                "], is not contiguous; copy it, or pass strided(view) if the kernel takes strides");
}

void detail::check_element(ArgumentSite site, const AnyView& view, Element element) {
  if (view.empty() || (view.dtype() == element.type && view.element_bytes() == element.bytes)) return;
  refuse_launch(*site.kernel, ErrorKind::invalid_argument, "argument ", site.index + 1, " holds ",
                view.dtype(), ", but the parameter points to ", element.type);
}

const KernelInfo& AnyKernel::info() const noexcept { return state_->info; }

int AnyKernel::occupancy(Dim3 block, Extent shared_bytes) const {
  return blocks_per_sm(*state_, checked_block(*state_, state_->module->context.info, block, shared_bytes));
}

int AnyKernel::resident_blocks(Dim3 block, Extent shared_bytes) const {
  return occupancy(block, shared_bytes) * state_->module->context.info.sm_count;
}

int AnyKernel::resident_clusters(const Launch& launch) const {
  const Context& context = state_->module->context;
  raw::LaunchConfig config = checked_block(*state_, context.info, launch.block, launch.shared_bytes);
  config.grid = checked_cluster(*state_, launch.cluster);
  if (volume(config.grid) == 1) return resident_blocks(launch.block, launch.shared_bytes);
  raw::LaunchAttribute attribute = cluster_attribute(config.grid);
  config.attributes = &attribute;
  config.attribute_count = 1;
  context.require_usable();
  const DriverScope scope(context);
  int clusters = 0;
  context.call(context.api.occupancy_max_active_clusters, &clusters, state_->entry, &config);
  return clusters;
}

void AnyKernel::submit(const Stream& stream, const Launch& launch, void** arguments,
                       std::span<Use> uses) const {
  const KernelState& kernel = *state_;
  const DeviceInfo& device = kernel.module->context.info;
  raw::LaunchConfig config = checked_block(kernel, device, launch.block, launch.shared_bytes);
  config.grid = checked_axes(kernel, "grid", launch.grid, 0, device.max_grid);
  if (config.grid[0] == 0 || config.grid[1] == 0 || config.grid[2] == 0) return;
  std::optional<Attributes> attributes;
  if (may_need_attributes(kernel, launch)) add_attributes(kernel, launch, config, attributes.emplace());
  uses.back() = reads(*kernel.module);
  pass_gate(stream, {uses, launch.uses}, {Work::Kind::launch, kernel.info.name},
            [&](NativeStream native) BARECUDA_ALWAYS_INLINE {
              config.stream = native;
              call_driver(kernel, config, arguments);
            });
}

}  // namespace barecuda
