#include "cli/gpu_flags.hpp"

#include "base/fail.hpp"
#include "base/os/process.hpp"
#include "base/os/system.hpp"

namespace barecuda::cli {

std::vector<Parameter> GpuFlags::parameters(const std::vector<Parameter>& more) {
  std::vector<Parameter> all{
      {"--simulate", &simulate, "Run on the simulator, not a GPU"},
      {.name = "--driver",
       .target = &driver,
       .help = "Use exactly this driver file",
       .excludes = "--simulate"},
      {"--profile", &profile_name,
       "driver-only, with-libraries, strict or a JSON file (default: " + profile_name + ")"},
      {"--device", &device, "The GPU's ordinal (default: 0)"}};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

Profile GpuFlags::profile() const {
  for (const Profile& stock : {Profile::driver_only(), Profile::with_libraries(), Profile::strict()}) {
    if (detail::fold(stock.consumer) == detail::fold(profile_name)) return stock;
  }
  if (!std::filesystem::exists(profile_name)) {
    detail::fail(ErrorKind::invalid_profile, "--profile '", profile_name,
                 "' is neither a file nor one of driver-only, with-libraries and strict");
  }
  return Profile::from_file(profile_name);
}

Options GpuFlags::options() const {
  Options chosen = Options::from_environment();
  if (simulate) chosen.driver_path = simulator_path();
  if (!driver.empty()) chosen.driver_path = driver;
  return chosen;
}

std::filesystem::path simulator_path() {
  const auto prefix = detail::os::program_path().parent_path().parent_path();
  std::vector<std::filesystem::path> tried;
  for (const char* folder : {"lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"}) {
    tried.push_back(prefix / folder / "barecuda" /
                    detail::cat("libbarecuda-sim-driver", detail::os::library_extension));
    if (std::filesystem::exists(tried.back())) return tried.back();
  }
  detail::fail(ErrorKind::library_not_found,
               "the simulator is not installed with this program. Tried: ", detail::join(tried));
}

}  // namespace barecuda::cli
