// Probing, opening, streams and events.
#include <barecuda/event.hpp>
#include <barecuda/probe.hpp>

#include <algorithm>

#include "c/handles.hpp"

namespace barecuda::c {

struct Probed {
  Diagnosis diagnosis;
  DriverText driver;
};

BARECUDA_BEHIND(barecuda_profile, Profile);
BARECUDA_BEHIND(barecuda_diagnosis, Probed);
BARECUDA_BEHIND(barecuda_event, Event);

namespace {

Options run_options(const barecuda_options* options) {
  const auto given = options_of(options);
  Options result = given.from_environment != 0 ? Options::from_environment() : Options();
  if (given.driver_path != nullptr) result.driver_path = path_of(given.driver_path, "driver_path");
  if (given.tier_limit != nullptr) {
    result.tier_limit = Tier::parse(given.tier_limit);
    if (!result.tier_limit)
      refuse("tier_limit is '" + std::string(given.tier_limit) + "'; give one such as sm80");
  }
  result.force_jit |= given.force_jit != 0;
  result.sleeping_waits |= given.sleeping_waits != 0;
  result.plain_memory |= given.plain_memory != 0;
  return result;
}

DriverText driver_text(const DriverInfo& driver) { return {utf8_of(driver.path), to_string(driver.release)}; }

void describe_driver(barecuda_driver_info* info, const DriverInfo& driver, const DriverText& text) {
  describe(info, {0, driver.provider.c_str(), text.path.c_str(), text.release.c_str(), driver.cuda.major,
                  driver.cuda.minor});
}

void describe_device(barecuda_device_info* info, const DeviceInfo& device, bool usable) {
  describe(info,
           {0, device.name.c_str(), device.uuid.c_str(), device.pci_address.c_str(), device.memory_bytes,
            device.l2_bytes, device.shared_bytes_per_block, device.ordinal, usable ? 1 : 0,
            device.capability.major, device.capability.minor, device.sm_count, device.threads_per_block});
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_profile_create(int32_t kind, barecuda_profile** profile) {
  return create(__func__, profile, [&] {
    check_enumerator(kind, BARECUDA_PROFILE_STRICT, "kind");
    if (kind == BARECUDA_PROFILE_STRICT) return Profile::strict();
    return kind == BARECUDA_PROFILE_DRIVER_ONLY ? Profile::driver_only() : Profile::with_libraries();
  });
}

barecuda_status barecuda_profile_from_file(const char* file, barecuda_profile** profile) {
  return create(__func__, profile, [&] { return Profile::from_file(path_of(file, "file")); });
}

barecuda_status barecuda_probe(const barecuda_options* options, barecuda_diagnosis** diagnosis) {
  return create(__func__, diagnosis, [&] {
    const Diagnosis found = probe(run_options(options));
    return Probed{found, driver_text(found.driver.value_or(DriverInfo()))};
  });
}

barecuda_status barecuda_diagnosis_check(const barecuda_diagnosis* diagnosis) {
  return guarded(__func__, [&] {
    if (const auto& error = held(diagnosis, "diagnosis").diagnosis.error) throw Error(*error);
  });
}

barecuda_status barecuda_diagnosis_driver(const barecuda_diagnosis* diagnosis, barecuda_driver_info* info) {
  return guarded(__func__, [&] {
    const auto& [found, text] = held(diagnosis, "diagnosis");
    if (!found.driver) throw found.error.value_or(Error(ErrorKind::no_driver, "there is no driver"));
    describe_driver(info, *found.driver, text);
  });
}

barecuda_status barecuda_diagnosis_count(const barecuda_diagnosis* diagnosis, size_t* devices) {
  return guarded(__func__, [&] {
    required(devices, "devices") = held(diagnosis, "diagnosis").diagnosis.devices.size();
  });
}

barecuda_status barecuda_diagnosis_device(const barecuda_diagnosis* diagnosis, size_t index,
                                          barecuda_device_info* info) {
  return guarded(__func__, [&] {
    const Diagnosis& found = held(diagnosis, "diagnosis").diagnosis;
    check_index(index, found.devices.size());
    const DeviceInfo& device = found.devices[index];
    describe_device(info, device, std::ranges::count(found.usable, device.ordinal) != 0);
  });
}

barecuda_status barecuda_gpu_open(int32_t ordinal, const barecuda_profile* profile,
                                  const barecuda_options* options, barecuda_gpu** gpu) {
  return create(__func__, gpu, [&] {
    const Gpu opened = Gpu::open(ordinal, held(profile, "profile"), run_options(options));
    return OpenGpu{opened, driver_text(opened.driver())};
  });
}

barecuda_status barecuda_gpu_device(const barecuda_gpu* gpu, barecuda_device_info* info) {
  return guarded(__func__, [&] { describe_device(info, gpu_of(gpu).info(), true); });
}

barecuda_status barecuda_gpu_driver(const barecuda_gpu* gpu, barecuda_driver_info* info) {
  return guarded(__func__, [&] { describe_driver(info, gpu_of(gpu).driver(), held(gpu, "gpu").driver); });
}

barecuda_status barecuda_gpu_memory(const barecuda_gpu* gpu, size_t* free_bytes, size_t* pooled_bytes) {
  return guarded(__func__, [&] {
    const MemoryInfo memory = gpu_of(gpu).memory();
    required(free_bytes, "free_bytes") = memory.free_bytes;
    required(pooled_bytes, "pooled_bytes") = memory.pooled_bytes;
  });
}

barecuda_status barecuda_gpu_trim(const barecuda_gpu* gpu) {
  return guarded(__func__, [&] { gpu_of(gpu).trim(); });
}

barecuda_status barecuda_gpu_stream(const barecuda_gpu* gpu, barecuda_stream** stream) {
  return create(__func__, stream, [&] { return gpu_of(gpu).stream(); });
}

barecuda_status barecuda_stream_create(const barecuda_gpu* gpu, int32_t high_priority,
                                       barecuda_stream** stream) {
  return create(__func__, stream, [&] {
    return Stream::create(gpu_of(gpu), high_priority != 0 ? Priority::high : Priority::normal);
  });
}

barecuda_status barecuda_stream_borrow(const barecuda_gpu* gpu, void* native, barecuda_stream** stream) {
  return create(__func__, stream,
                [&] { return Stream::borrow(gpu_of(gpu), static_cast<NativeStream>(native)); });
}

barecuda_status barecuda_stream_native(const barecuda_stream* stream, void** native) {
  return guarded(__func__, [&] { required(native, "native") = stream_of(stream).native(); });
}

barecuda_status barecuda_stream_synchronize(const barecuda_stream* stream) {
  return guarded(__func__, [&] { stream_of(stream).synchronize(); });
}

barecuda_status barecuda_stream_wait(const barecuda_stream* stream, const barecuda_event* event) {
  return guarded(__func__, [&] { stream_of(stream).wait(held(event, "event")); });
}

barecuda_status barecuda_event_record(const barecuda_stream* stream, barecuda_event** event) {
  return create(__func__, event, [&] { return Event::record(stream_of(stream)); });
}

barecuda_status barecuda_event_ready(const barecuda_event* event, int32_t* ready) {
  return guarded(__func__, [&] { required(ready, "ready") = held(event, "event").ready() ? 1 : 0; });
}

barecuda_status barecuda_event_synchronize(const barecuda_event* event) {
  return guarded(__func__, [&] { held(event, "event").synchronize(); });
}

barecuda_status barecuda_event_since(const barecuda_event* event, const barecuda_event* start,
                                     double* microseconds) {
  return guarded(__func__, [&] {
    required(microseconds, "microseconds") = held(event, "event").since(held(start, "start")).count();
  });
}
