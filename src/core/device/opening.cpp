#include "core/device/opening.hpp"

#include <cstdlib>

#include "base/fail.hpp"
#include "base/os/environment.hpp"
#include "base/policy.hpp"
#include "core/device/device.hpp"
#include "core/device/internals.hpp"

namespace barecuda {
namespace detail {
namespace {

constexpr ComputeCapability oldest_device{7, 5};

template <class... Args>
void query(const raw::Driver& api, const raw::Function<raw::Result(Args...)>& function,
           std::type_identity_t<Args>... args) {
  const raw::Result result = function(args...);
  if (result != raw::Result::success) throw driver_error(api, function.name, result);
}

int device_count(const raw::Driver& api) {
  int count = 0;
  query(api, api.device_get_count, &count);
  return count;
}

std::string uuid_of(const raw::Driver& api, int device) {
  if (!api.device_get_uuid) return "";
  raw::Uuid uuid;
  query(api, api.device_get_uuid, &uuid, device);
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "GPU";
  for (std::size_t i = 0; i < uuid.bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += {digits[uuid.bytes[i] / 16U], digits[uuid.bytes[i] % 16U]};
  }
  return text;
}

std::string pci_address_of(const raw::Driver& api, int device) {
  if (!api.device_get_pci_bus_id) return "";
  std::array<char, 32> text{};
  query(api, api.device_get_pci_bus_id, text.data(), static_cast<int>(text.size() - 1), device);
  // Linux writes these in lower case.
  std::string address = text.data();
  for (char& c : address) c = c >= 'A' && c <= 'F' ? static_cast<char>(c - 'A' + 'a') : c;
  return address;
}

DeviceInfo describe_device(const raw::Driver& api, int ordinal) {
  using enum raw::DeviceAttribute;
  int device = 0;
  query(api, api.device_get, &device, ordinal);
  const auto number = [&](raw::DeviceAttribute which) {
    int value = 0;
    query(api, api.device_get_attribute, &value, which, device);
    return value;
  };
  const auto size = [&](raw::DeviceAttribute which) { return static_cast<std::size_t>(number(which)); };
  std::array<char, 256> name{};
  query(api, api.device_get_name, name.data(), static_cast<int>(name.size() - 1), device);
  std::size_t memory = 0;
  query(api, api.device_total_mem, &memory, device);
  const bool pool_calls = api.mem_pool_create && api.mem_pool_destroy && api.mem_pool_set_attribute &&
                          api.mem_alloc_from_pool_async && api.mem_free_async;
  return {.ordinal = ordinal,
          .name = name.data(),
          .capability = {number(compute_capability_major), number(compute_capability_minor)},
          .sm_count = number(multiprocessor_count),
          .memory_bytes = memory,
          .l2_bytes = size(l2_cache_size),
          .shared_bytes_per_block = size(max_shared_memory_per_block_optin),
          .shared_bytes_per_sm = size(max_shared_memory_per_multiprocessor),
          .threads_per_block = number(max_threads_per_block),
          .threads_per_sm = number(max_threads_per_multiprocessor),
          .max_grid = {number(max_grid_dim_x), number(max_grid_dim_y), number(max_grid_dim_z)},
          .max_block = {number(max_block_dim_x), number(max_block_dim_y), number(max_block_dim_z)},
          .memory_pools = pool_calls && number(memory_pools_supported) != 0,
          .cooperative_launch = number(cooperative_launch) != 0,
          .clusters = number(cluster_launch) != 0,
          .uuid = uuid_of(api, device),
          .pci_address = pci_address_of(api, device),
          .integrated = number(integrated) != 0};
}

void check_device(const DriverInfo& driver, const DeviceInfo& device, DeviceCheck check) {
  if (device.capability < oldest_device) {
    fail(ErrorKind::unsupported_device, "GPU ", device.ordinal, " (", device.name,
         ") has compute capability ", device.capability, "; barecuda needs ", oldest_device, " or newer");
  }
  check(driver, device);
}

[[noreturn]] void refuse_ordinal(Extent ordinal, int count) {
  const auto visible = os::variable("CUDA_VISIBLE_DEVICES");
  fail(ErrorKind::no_device, "there is no GPU ", ordinal, ": the driver shows ", count,
       !visible ? "" : cat(", under CUDA_VISIBLE_DEVICES='", *visible, "'"), "; probe() lists them");
}

void accept_any(const DriverInfo& /*driver*/, const DeviceInfo& /*device*/) {}

}  // namespace

Gpu open_gpu(Extent ordinal, const Profile& profile, const Options& options, DeviceCheck check) {
  check_policy(profile, options);
  const LoadedDriver driver = load_driver(profile, options);
  start_driver(driver);
  if (const int count = device_count(driver.api); ordinal >= count) refuse_ordinal(ordinal, count);
  const DeviceInfo info = describe_device(driver.api, static_cast<int>(ordinal));
  check_device(driver.info, info, check);
  auto device = Device::open(driver, info);
  if (!options.plain_memory) device->allocator.open_pool();
  return Internals::gpu(std::make_shared<GpuState>(std::move(device), profile, options));
}

Diagnosis diagnose(const Profile& profile, const Options& options, DeviceCheck check) noexcept {
  Diagnosis found;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      if (!found.error) found.error = error;
    }
  };
  // If even the diagnosis cannot be built, as when memory has run out, nothing is usable and the log says
  // why.
  or_log([&] {
    attempt([&] {
      check_policy(profile, options);
      const LoadedDriver driver = load_driver(profile, options);
      found.driver = driver.info;
      start_driver(driver);
      const int count = device_count(driver.api);
      if (count == 0) refuse_ordinal(0, count);
      for (int ordinal = 0; ordinal < count; ++ordinal) {
        attempt([&] {
          check_device(driver.info, found.devices.emplace_back(describe_device(driver.api, ordinal)), check);
          found.usable.push_back(ordinal);
        });
      }
    });
  });
  if (found) found.error.reset();
  return found;
}

}  // namespace detail

Diagnosis probe(const Options& options) noexcept { return detail::diagnose({}, options, detail::accept_any); }

Gpu Gpu::open(Extent ordinal, const Profile& profile, const Options& options) {
  return detail::open_gpu(ordinal, profile, options, detail::accept_any);
}

}  // namespace barecuda
