#include <barecuda/kernel.hpp>

#include "core/gate.hpp"
#include "kernels/module_state.hpp"

namespace barecuda {

using namespace detail;

namespace {

using Axes3 = std::array<unsigned, 3>;
constexpr unsigned portable_cluster_blocks = 8;

template <class... Parts>
[[noreturn]] void refuse_launch(const KernelState& kernel, ErrorKind kind, const Parts&... parts) {
  fail(kind, "cannot launch '", kernel.info.name, "': ", parts...);
}

std::string axes_text(const Axes3& axes) { return join(axes, " x "); }

std::uint64_t volume(const Axes3& axes) noexcept { return std::uint64_t{axes[0]} * axes[1] * axes[2]; }

Axes3 checked_axes(const KernelState& kernel, const char* what, const Dim3& dims, int least,
                   const std::array<int, 3>& limits) {
  const auto check = [&](std::int64_t extent, char axis, int limit) {
    if (extent < least || extent > limit) [[unlikely]] {
      refuse_launch(kernel, ErrorKind::invalid_argument, what, ' ', axis, " is ", extent, ", outside ", least,
                    " to ", limit,
                    extent > limit ? "; move work to another axis, or loop in the kernel" : "");
    }
    return static_cast<unsigned>(extent);
  };
  return {check(dims.x, 'x', limits[0]), check(dims.y, 'y', limits[1]), check(dims.z, 'z', limits[2])};
}

raw::LaunchConfig checked_block(const KernelState& kernel, const DeviceInfo& device, const Dim3& block,
                                Extent shared_bytes) {
  const Axes3 axes = checked_axes(kernel, "block", block, 1, device.max_block);
  if (volume(axes) > static_cast<unsigned>(kernel.info.max_threads)) [[unlikely]] {
    refuse_launch(kernel, ErrorKind::invalid_argument, "a block of ", axes_text(axes), " exceeds the ",
                  kernel.info.max_threads, " threads that its registers and launch bounds allow");
  }
  if (shared_bytes > kernel.max_dynamic_shared) [[unlikely]] {
    refuse_launch(kernel, ErrorKind::invalid_argument, shared_bytes,
                  " bytes of dynamic shared memory exceed the ", kernel.max_dynamic_shared,
                  " that this GPU has beside its ", kernel.info.static_shared_bytes, " static bytes");
  }
  return {.block = axes, .shared_bytes = static_cast<unsigned>(shared_bytes)};
}

int blocks_per_sm(const KernelState& kernel, const raw::LaunchConfig& config) {
  const Context& context = kernel.module->device->context;
  context.require_usable();
  const DriverScope scope(context);
  int blocks = 0;
  context.call(context.api.occupancy_max_active_blocks, &blocks, kernel.entry,
               static_cast<int>(volume(config.block)), config.shared_bytes);
  return blocks;
}

/// The cluster that the launch or the entry asks for.
Axes3 checked_cluster(const KernelState& kernel, const Dim3& asked) {
  const Context& context = kernel.module->device->context;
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
  const DeviceInfo& device = kernel.module->device->context.info;
  if (!device.cooperative_launch)
    refuse_launch(kernel, ErrorKind::unsupported, "this GPU has no cooperative launch");
  const int capacity = blocks_per_sm(kernel, config) * device.sm_count;
  if (volume(config.grid) > static_cast<unsigned>(capacity)) {
    refuse_launch(kernel, ErrorKind::invalid_argument, "a cooperative grid of ", volume(config.grid),
                  " blocks exceeds the ", capacity, " that fit at once; size it with resident_blocks()");
  }
}

void check_launched(const KernelState& kernel, const raw::LaunchConfig& config, raw::Result result,
                    const char* call) {
  if (result == raw::Result::success) [[likely]]
    return;
  // A fault that shows here is an earlier kernel's, so this one must not be blamed.
  kernel.module->device->context.raise(
      result, call,
      is_fatal(result) ? ""
                       : cat("launching '", kernel.info.name, "' with a grid of ", axes_text(config.grid),
                             " and a block of ", axes_text(config.block)));
}

/// Any launch that needs more than `cuLaunchKernel` and the uses of its arguments.
void submit_extended(const KernelState& kernel, const Stream& stream, const Launch& launch,
                     raw::LaunchConfig config, void** arguments, std::span<const Use> uses) {
  std::array<raw::LaunchAttribute, 3> attributes{};
  config.attributes = attributes.data();
  const Axes3 cluster = checked_cluster(kernel, launch.cluster);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (config.grid[axis] % cluster[axis] == 0) continue;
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

  std::vector<Use> all = launch.uses;
  if (!all.empty()) all.insert(all.end(), uses.begin(), uses.end());
  const Context& context = kernel.module->device->context;
  pass_gate(stream, all.empty() ? uses : all, {Work::Kind::launch, kernel.info.name},
            [&](NativeStream native) {
              config.stream = native;
              const raw::Result result =
                  context.attempt(context.api.launch_kernel_ex, &config, kernel.entry, arguments, nullptr);
              check_launched(kernel, config, result, context.api.launch_kernel_ex.name);
            });
}

[[gnu::noinline]] raw::LaunchConfig checked_config(const KernelState& kernel, const DeviceInfo& device,
                                                   const Launch& launch) {
  raw::LaunchConfig config = checked_block(kernel, device, launch.block, launch.shared_bytes);
  config.grid = checked_axes(kernel, "grid", launch.grid, 0, device.max_grid);
  return config;
}

/// Whether `cuLaunchKernel` can express it.
[[gnu::always_inline]] inline bool is_plain(const KernelState& kernel, const Launch& launch) noexcept {
  const std::int64_t clustered = (launch.cluster.x.value() ^ 1) | (launch.cluster.y.value() ^ 1) |
                                 (launch.cluster.z.value() ^ 1) | kernel.fixed_cluster[0];
  return clustered == 0 && !launch.cooperative && !kernel.info.dependent_launch && launch.uses.empty();
}

/// The checks of `checked_config` with one branch and no message: a difference is negative where a limit is
/// broken.
[[gnu::always_inline]] inline bool surely_fits(const KernelState& kernel, const DeviceInfo& device,
                                               const Launch& launch) noexcept {
  const auto room = [](std::int64_t extent, int limit) { return (extent - 1) | (limit - extent); };
  const auto room_in = [&](const Dim3& dims, const std::array<int, 3>& limits) {
    return room(dims.x, limits[0]) | room(dims.y, limits[1]) | room(dims.z, limits[2]);
  };
  return (room_in(launch.grid, device.max_grid) | room_in(launch.block, device.max_block) |
          (kernel.max_dynamic_shared - launch.shared_bytes.value())) >= 0 &&
         launch.block.x.value() * launch.block.y.value() * launch.block.z.value() <= kernel.info.max_threads;
}

[[gnu::always_inline]] inline raw::Result launch_plainly(const Context& context, const KernelState& kernel,
                                                         const Launch& launch, NativeStream native,
                                                         void** arguments) {
  const auto narrow = [](Extent extent) { return static_cast<unsigned>(extent.value()); };
  const Dim3& grid = launch.grid;
  const Dim3& block = launch.block;
  return context.api.launch_kernel(kernel.entry, narrow(grid.x), narrow(grid.y), narrow(grid.z),
                                   narrow(block.x), narrow(block.y), narrow(block.z),
                                   narrow(launch.shared_bytes), native, arguments, nullptr);
}

[[gnu::noinline]] void submit_checked(const KernelState& kernel, const Stream& stream, const Launch& launch,
                                      void** arguments, std::span<const Use> uses) {
  const Context& context = state_of(stream).context;
  const raw::LaunchConfig config = checked_config(kernel, context.info, launch);
  if (volume(config.grid) == 0) return;
  if (!is_plain(kernel, launch)) return submit_extended(kernel, stream, launch, config, arguments, uses);
  pass_gate(stream, uses, {Work::Kind::launch, kernel.info.name}, [&](NativeStream native) {
    check_launched(kernel, config, launch_plainly(context, kernel, launch, native, arguments),
                   context.api.launch_kernel.name);
  });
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
  return blocks_per_sm(*state_,
                       checked_block(*state_, state_->module->device->context.info, block, shared_bytes));
}

int AnyKernel::resident_blocks(Dim3 block, Extent shared_bytes) const {
  return occupancy(block, shared_bytes) * state_->module->device->context.info.sm_count;
}

int AnyKernel::resident_clusters(const Launch& launch) const {
  const Context& context = state_->module->device->context;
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
  const Context& context = state_of(stream).context;
  uses.back() = reads(*kernel.module);
  if (is_plain(kernel, launch) && surely_fits(kernel, context.info, launch)) [[likely]] {
    const auto result = pass_gate_at_once(stream, uses, [&](NativeStream native) {
      return launch_plainly(context, kernel, launch, native, arguments);
    });
    if (result == raw::Result::success) [[likely]]
      return;
    if (result)
      check_launched(kernel, checked_config(kernel, context.info, launch), *result,
                     context.api.launch_kernel.name);
  }
  submit_checked(kernel, stream, launch, arguments, uses);
}

}  // namespace barecuda
