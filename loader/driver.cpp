#include "loader/driver.hpp"

#include <cstdlib>
#include <mutex>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/os/lifetime.hpp"
#include "loader/locate.hpp"

namespace barecuda::detail {
namespace fs = std::filesystem;

constinit std::atomic<ProcessState> process_state{ProcessState::running};

namespace {

using raw::Result;

DriverRelease kernel_module_release() {
  try {
    return release_in_kernel_report(read_file("/proc/driver/nvidia/version"));
  } catch (const Error&) {
    return {};
  }
}

/// WSL names its file libcuda.so.1.1 and has no kernel report, but keeps a versioned library beside it.
DriverRelease release_beside(const fs::path& file) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(file.parent_path(), absent)) {
    const std::string name = entry.path().filename();
    const DriverRelease release =
        name.starts_with("libnvidia-") ? release_in_file_name(name) : DriverRelease();
    if (release.known()) return release;
  }
  return {};
}

DriverInfo describe_driver(const SharedObject& object, const raw::Driver& api) {
  std::error_code gone;
  DriverInfo info{.provider = "nvidia", .path = fs::canonical(object.path(), gone)};
  if (gone) info.path = object.path();
  if (int level = 0; api.driver_get_version(&level) == Result::success)
    info.cuda = {level / 1000, level % 1000 / 10};

  if (auto* simulated_release = object.find<const char*()>("barecuda_sim_release")) {
    info.provider = "simulator";
    info.release = DriverRelease::parse(simulated_release()).value_or(DriverRelease());
    return info;
  }
  info.release = release_in_file_name(info.path.filename().native());
  if (!info.release.known()) info.release = kernel_module_release();
  if (!info.release.known() && info.path.native().starts_with("/usr/lib/wsl/"))
    info.release = release_beside(info.path);
  return info;
}

std::pair<ErrorKind, std::string> start_advice(Result result, const DriverInfo& info) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string variable = visible == nullptr ? "" : cat("CUDA_VISIBLE_DEVICES is '", visible, "'");
  const std::string releases =
      cat("it is release ", info.release, " and the kernel module is ", kernel_module_release());
  constexpr ErrorKind broken = ErrorKind::broken_driver;
  switch (result) {
    case Result::not_initialized:
      return {ErrorKind::forked,
              "this process may have been forked after CUDA started; fork first, or exec in the child"};
    case Result::stub_library:
      return {broken, "that file is the toolkit's link stub; take its folder off the library path"};
    case Result::no_device:
      return {ErrorKind::no_device,
              visible != nullptr
                  ? cat(variable, ", which selects no GPU; correct or unset it")
                  : "the driver sees no GPU; in a container, pass one in (docker run --gpus all)"};
    case Result::invalid_device:
      return {broken, cat(visible != nullptr ? variable : "the device list is invalid",
                          "; name each GPU at most once")};
    case Result::system_not_ready:
      return {broken,
              "the system is not ready; on NVSwitch machines, start nvidia-fabricmanager of the driver's "
              "release"};
    case Result::system_driver_mismatch:
      return {broken,
              cat(releases,
                  "; reboot after a driver upgrade, or take a stale compat folder off the library path")};
    case Result::compat_not_supported_on_device:
      return {broken,
              cat(releases, "; this GPU cannot use a forward-compatibility driver, so remove cuda-compat")};
    default:
      return {broken,
              "the kernel module did not answer; check /dev/nvidia*, and reload nvidia_uvm after a suspend"};
  }
}

std::pair<ErrorKind, std::string_view> usual_cure(Result result) {
  if (is_fatal(result)) {
    return {ErrorKind::device_fault,
            "a kernel faulted and the device is unusable, so the process must restart; "
            "Tracing::wait_after_launch names the kernel"};
  }
  const int code = static_cast<int>(result);
  if (code >= 900 && code <= 908) return {ErrorKind::capture, "the call cannot be part of a graph capture"};
  switch (result) {
    case Result::out_of_memory: return {ErrorKind::out_of_memory, "free some memory, or call Gpu::trim()"};
    case Result::device_unavailable:
      return {ErrorKind::no_device, "another process holds this GPU exclusively"};
    case Result::not_supported: return {ErrorKind::unsupported, "this GPU or driver cannot do that"};
    default: return {ErrorKind::driver, ""};
  }
}

Error error_of_kind(ErrorKind kind, const raw::Driver& api, const char* call, Result result,
                    std::string_view advice) {
  const char* name = raw::name_of(result);
  if (name == nullptr && api.get_error_name) api.get_error_name(result, &name);
  if (name == nullptr) name = "an unknown status";
  const int status = static_cast<int>(result);
  return {kind, cat(call, " failed with ", name, " (", status, ')', advice.empty() ? "" : ": ", advice), call,
          status, name};
}

}  // namespace

const LibrarySpec& driver_spec() {
  static const auto* spec = new LibrarySpec{.name = "the driver",
                                            .majors = {{.file = "libcuda.so.1"}},
                                            .advice =
                                                "install the NVIDIA driver (550 or newer), or in a container "
                                                "pass the GPU in (docker run --gpus all)"};
  return *spec;
}

DriverRelease release_in_file_name(std::string_view name) {
  const std::size_t suffix = name.find(".so.");
  if (suffix == std::string_view::npos) return {};
  return DriverRelease::parse(name.substr(suffix + 4)).value_or(DriverRelease());
}

DriverRelease release_in_kernel_report(std::string_view text) {
  for (const std::string_view word : split(text.substr(0, text.find('\n')), ' ')) {
    if (const auto release = DriverRelease::parse(word)) return *release;
  }
  return {};
}

LoadedDriver load_driver(const Profile& profile, const Options& options) {
  if (process_state == ProcessState::forked) refuse_forked();
  const SharedObject object = [&] {
    const bool searched = options.driver_path.empty();
    try {
      return locate(driver_spec(), options.driver_path,
                    searched ? SearchPlaces::of_this_process(profile.search_folders) : SearchPlaces(), {});
    } catch (const NotInstalled& error) {
      throw Error(ErrorKind::no_driver, error.what());
    } catch (const Error& error) {
      throw Error(ErrorKind::broken_driver, error.what());
    }
  }();
  SymbolNames symbols = required_symbols<raw::Driver>();
  for (const RequiredSymbol& extra : profile.symbols) {
    if (fold(extra.library) == "driver") symbols.push_back(extra.symbol);
  }
  object.preflight(symbols);
  const auto api = object.bind<raw::Driver>();
  return {object, api, describe_driver(object, api)};
}

void start_driver(const LoadedDriver& driver) {
  const DriverInfo& info = driver.info;
  if (const Result result = driver.api.init(0); result != Result::success) {
    const auto [kind, advice] = start_advice(result, info);
    throw error_of_kind(kind, driver.api, "cuInit", result, cat("loaded ", info.path, ", but ", advice));
  }
  if (info.cuda < oldest_driver) {
    fail(ErrorKind::driver_too_old, info.path, " (release ", info.release, ") is for CUDA ", info.cuda,
         "; barecuda needs CUDA ", oldest_driver, ", so upgrade to release 550 or newer");
  }
  // After cuInit, so that at exit this runs before the driver's own handlers do.
  static std::once_flag watching;
  std::call_once(watching, [] {
    os::in_forked_child([]() noexcept { process_state = ProcessState::forked; });
    os::at_exit([]() noexcept {
      auto running = ProcessState::running;
      process_state.compare_exchange_strong(running, ProcessState::exiting);
    });
  });
}

Error driver_error(const raw::Driver& api, const char* call, Result result, std::string_view advice) {
  const auto [kind, cure] = usual_cure(result);
  return error_of_kind(kind, api, call, result,
                       advice.empty() || cure.empty() ? cat(advice, cure) : cat(advice, "; ", cure));
}

bool is_fatal(Result result) noexcept {
  const int code = static_cast<int>(result);
  return result == Result::illegal_address || result == Result::launch_timeout ||
         result == Result::assert_failed || result == Result::ecc_uncorrectable ||
         (code >= 714 && code <= 719);
}

void refuse_forked() {
  fail(ErrorKind::forked,
       "CUDA cannot be used in a child forked after it started; fork first, or exec in the child");
}

}  // namespace barecuda::detail
