#include "loader/driver.hpp"

#include <mutex>

#include "base/fail.hpp"
#include "base/os/lifetime.hpp"
#include "base/os/system.hpp"
#include "loader/locate.hpp"
#include "loader/release.hpp"

namespace barecuda::detail {
namespace fs = std::filesystem;

constinit std::atomic<ProcessState> process_state{ProcessState::running};

namespace {

using raw::Result;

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
  info.release = find_release(info.path, info.cuda);
  return info;
}

}  // namespace

const LibrarySpec& driver_spec() {
  static const auto* spec =
      new LibrarySpec{.name = "the driver",
                      .majors = {{.file = os::is_windows ? "nvcuda.dll" : "libcuda.so.1"}},
                      .advice = os::is_windows ? "install NVIDIA's own display driver (551 or newer)"
                                               : "install the NVIDIA driver (550 or newer), or in a "
                                                 "container pass the GPU in (docker run --gpus all)",
                      .system_only = os::is_windows};
  return *spec;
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
  if (const Result result = driver.api.init(0); result != Result::success)
    throw start_error(driver.api, info, result);
  if (info.cuda < oldest_driver) {
    fail(ErrorKind::driver_too_old, info.path, " (release ", info.release, ") is for CUDA ", info.cuda,
         "; barecuda needs CUDA ", oldest_driver, ", so upgrade to release ", os::is_windows ? 551 : 550,
         " or newer");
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

void refuse_forked() {
  fail(ErrorKind::forked,
       "CUDA cannot be used in a child forked after it started; fork first, or exec in the child");
}

}  // namespace barecuda::detail
