#include "cli/doctor.hpp"

#include <barecuda/probe.hpp>

#include <algorithm>
#include <memory>

#include "base/json.hpp"
#include "cli/gpu_flags.hpp"
#include "cli/print.hpp"
#include "cli/self_test/self_test.hpp"
#include "core/core.hpp"
#include "loader/driver.hpp"
#include "loader/libraries.hpp"

namespace barecuda::cli {
namespace {

using detail::cat;
using detail::Json;

struct LibraryFinding {
  Library library;
  std::optional<LibraryInfo> info{};
  std::optional<Error> error{};
};

struct Examination {
  Diagnosis diagnosis;
  std::vector<LibraryFinding> libraries{};

  [[nodiscard]] bool usable(const DeviceInfo& device) const {
    return std::ranges::count(diagnosis.usable, device.ordinal) != 0;
  }
};

Examination examine(const Profile& profile, const Options& options) {
  Examination found{detail::diagnose(profile, options, [](const DriverInfo&, const DeviceInfo&) {})};
  // With no driver to rule any out, the newest copy of each library is reported.
  DriverInfo driver = found.diagnosis.driver.value_or(DriverInfo{.provider = "nvidia"});
  if (driver.cuda < detail::oldest_driver) driver.cuda = {99};
  for (const Library library : all_libraries()) {
    LibraryFinding& finding = found.libraries.emplace_back(LibraryFinding{library});
    try {
      finding.info = detail::load_library(library, driver, profile, options).info;
    } catch (const Error& error) {
      finding.error = error;
    }
  }
  return found;
}

std::string next_step(const Examination& found) {
  if (!found.diagnosis) {
    return "No GPU is usable: follow the advice above. Meanwhile, `barecuda demo --simulate` runs without "
           "one.";
  }
  const bool vendor = std::ranges::all_of(found.libraries, [](const LibraryFinding& finding) {
    return finding.info || (finding.library != Library::cublas_lt && finding.library != Library::cudnn);
  });
  return cat(
      "Run `barecuda demo`. Driver-only programs will work",
      vendor ? ", and so will the vendor engine." : "; the vendor engine also needs cublasLt and cudnn.");
}

Json error_json(const std::optional<Error>& error) {
  if (!error) return {};
  return Json::Object{{"kind", to_string(error->kind())}, {"message", error->what()}};
}

Json examination_json(const Examination& found) {
  Json driver;
  if (const auto& info = found.diagnosis.driver) {
    driver = Json::Object{{"provider", info->provider},
                          {"path", info->path.string()},
                          {"release", to_string(info->release)},
                          {"cuda", to_string(info->cuda)}};
  }
  Json::Array devices;
  for (const DeviceInfo& device : found.diagnosis.devices) {
    devices.emplace_back(Json::Object{{"ordinal", device.ordinal},
                                      {"name", device.name},
                                      {"capability", to_string(device.capability)},
                                      {"sm_count", device.sm_count},
                                      {"memory_bytes", device.memory_bytes},
                                      {"uuid", device.uuid},
                                      {"pci_address", device.pci_address},
                                      {"allocator", device.memory_pools ? "pool" : "plain"},
                                      {"usable", found.usable(device)}});
  }
  Json::Array libraries;
  for (const auto& [library, info, error] : found.libraries) {
    libraries.emplace_back(Json::Object{{"name", to_string(library)},
                                        {"path", info ? Json(info->path.string()) : Json()},
                                        {"version", info ? Json(to_string(info->version)) : Json()},
                                        {"error", error_json(error)}});
  }
  return Json::Object{{"barecuda", version()},
                      {"usable", static_cast<bool>(found.diagnosis)},
                      {"error", error_json(found.diagnosis.error)},
                      {"driver", driver},
                      {"devices", devices},
                      {"libraries", libraries},
                      {"next", next_step(found)}};
}

void print_labelled(std::string label, std::string text) {
  constexpr std::size_t indent = 11;
  label.resize(indent, ' ');
  if (const std::size_t tried = text.find(" Tried: "); tried != std::string::npos)
    text.replace(tried, 1, '\n' + std::string(indent, ' '));
  print_line(label, text);
}

void print_examination(const Examination& found) {
  print_labelled("barecuda", std::string(version()));
  if (const auto& driver = found.diagnosis.driver) {
    print_labelled("driver", cat(driver->path, ", release ", driver->release, ", CUDA ", driver->cuda,
                                 driver->provider == "nvidia" ? "" : " (SIMULATOR, not a GPU)"));
  }
  for (const DeviceInfo& device : found.diagnosis.devices) {
    print_labelled(
        cat("GPU ", device.ordinal),
        cat(device.name, ", compute capability ", device.capability, ", ", device.sm_count, " SMs, ",
            detail::bytes_text(device.memory_bytes), device.memory_pools ? ", pooled" : ", plain",
            " allocator", found.usable(device) ? "" : " (not usable)"));
    print_labelled("", cat(device.uuid, " at ", device.pci_address));
  }
  if (found.diagnosis.error) print_labelled("problem", found.diagnosis.error->what());
  for (const auto& [library, info, error] : found.libraries) {
    print_labelled(cat(library), info ? cat(info->path, ", version ", info->version) : error->what());
  }
  print_labelled("next", next_step(found));
}

}  // namespace

Command doctor_command() {
  struct Flags {
    GpuFlags gpu{.profile_name = "with-libraries"};
    SelfTest self_test{};
    bool json = false;
  };
  const auto flags = std::make_shared<Flags>();
  return {.name = "doctor",
          .help = "Show the driver, GPUs and libraries that a program would find here, and what to do next",
          .parameters =
              flags->gpu.parameters(flags->self_test.parameters({{"--json", &flags->json, "Print JSON"}})),
          .run = [flags] {
            if (flags->self_test.wanted) return flags->self_test.run(flags->gpu, flags->json);
            const Examination found = examine(flags->gpu.profile(), flags->gpu.options());
            flags->json ? print_line(examination_json(found).dump()) : print_examination(found);
            return found.diagnosis ? Exit::fine : Exit::no_gpu;
          }};
}

}  // namespace barecuda::cli
