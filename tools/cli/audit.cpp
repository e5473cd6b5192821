#include "cli/audit.hpp"

#include <algorithm>
#include <array>
#include <barecuda/probe.hpp>
#include <cstdio>
#include <memory>
#include <set>

#include "cli/gpu_flags.hpp"
#include "cli/toolchain/support.hpp"
#include "core/core.hpp"

namespace barecuda::cli {
namespace {

struct AuditArguments {
  std::filesystem::path binary{};
  bool here = false;
  bool json = false;
  GpuFlags gpu{};
};

/// " (from GCC 12.1)", for the versions of libstdc++'s symbols that a C++20 compiler can ask for.
std::string first_gcc_with(Version glibcxx) {
  constexpr int first = 26;
  constexpr std::array releases{"9.1", "9.2", "9.3", "11.1", "12.1", "13.1", "13.2", "14.1", "15.1"};
  const auto index = static_cast<std::size_t>(glibcxx.patch - first);
  return index < releases.size() ? detail::cat(" (from GCC ", releases[index], ')') : "";
}

/// Writes each finding as text and as JSON at once.
class Audit {
  using Json = detail::Json;

 public:
  explicit Audit(const AuditArguments& arguments)
      : arguments_(arguments),
        profile_(arguments.gpu.profile()),
        name_(detail::path_text(arguments.binary)),
        bytes_(detail::read_file(arguments.binary, std::size_t{16} << 30U)),
        binary_(toolchain::Binary::read(bytes_, name_)) {}

  Exit run() {
    report_libraries();
    report_areas();
    if (!binary_.areas.empty()) report_generations();
    const bool runs_here = !arguments_.here || report_here();
    std::fputs((arguments_.json ? Json(json_).dump(2) + '\n' : text_).c_str(), stdout);
    if (!binary_.nvidia.empty()) return Exit::failed;
    return runs_here ? Exit::fine : Exit::no_gpu;
  }

 private:
  static Json list(const std::vector<std::string>& items) { return Json::Array(items.begin(), items.end()); }
  static std::string padded(std::string_view text, std::size_t width) {
    return std::string(text).append(width - std::min(text.size(), width - 1), ' ');
  }
  static std::string explain(const toolchain::Support& support) {
    if (support.refusal) return support.refusal->what();
    std::vector<std::string> notes;
    if (!support.jit_areas.empty()) notes.push_back("compiled at load: " + detail::join(support.jit_areas));
    if (!support.missing_modes.empty()) notes.push_back("no math in " + detail::join(support.missing_modes));
    return detail::join(notes, "; ");
  }
  template <class... Parts>
  void line(const Parts&... parts) {
    text_ += detail::cat(parts...);
    text_.erase(text_.find_last_not_of(' ') + 1) += '\n';
  }

  void report_libraries() {
    json_ = {{"file", name_},
             {"bytes", bytes_.size()},
             {"system", binary_.linkage.windows ? "windows" : "linux"},
             {"libraries", list(binary_.linkage.needed)},
             {"nvidia_libraries", list(binary_.nvidia)}};
    line(arguments_.binary, ", ", detail::bytes_text(bytes_.size()));
    line("Links: ",
         binary_.linkage.needed.empty() ? "no shared library" : detail::join(binary_.linkage.needed));
    binary_.linkage.windows ? report_compiler_dlls() : report_versions();
    line("NVIDIA libraries linked: ", binary_.nvidia.empty() ? "none" : detail::join(binary_.nvidia));
    if (binary_.nvidia.empty()) return;
    line("  Take them off the link line, and load what is needed at run time through the Profile.");
  }

  /// What decides whether a Linux program starts on another machine.
  void report_versions() {
    const auto newest = [&](const char* family, const char* key) {
      const auto found = binary_.linkage.versions.find(family);
      const auto version =
          found != binary_.linkage.versions.end() ? std::optional(found->second) : std::nullopt;
      json_.emplace_back(key, version ? Json(to_string(*version)) : Json());
      return version;
    };
    const auto glibc = newest("GLIBC", "glibc");
    const auto library = newest("GLIBCXX", "glibcxx");
    const auto runtime = newest("CXXABI", "cxxabi");
    line("Needs glibc: ", glibc ? detail::cat(*glibc, " or newer") : "no");
    if (!library && !runtime) return line("Needs libstdc++: no");
    std::vector<std::string> versions;
    if (library) versions.push_back(detail::cat("GLIBCXX_", *library, first_gcc_with(*library)));
    if (runtime) versions.push_back(detail::cat("CXXABI_", *runtime));
    line("Needs libstdc++: ", detail::join(versions, " and "));
    line("  To run where that is older, link with -static-libstdc++ -static-libgcc.");
  }

  void report_compiler_dlls() {
    std::vector<std::string> dlls;
    for (const std::string& dll : binary_.linkage.needed) {
      for (const char* prefix :
           {"libstdc++", "libc++", "libgcc", "libunwind", "libwinpthread", "vcruntime", "msvcp1"}) {
        if (detail::fold(dll).starts_with(prefix)) dlls.push_back(dll);
      }
    }
    json_.emplace_back("compiler_libraries", list(dlls));
    line("Needs the compiler's DLLs: ", dlls.empty() ? "no" : detail::join(dlls));
    if (!dlls.empty()) line("  Windows does not have them. Ship them, or link with -static (for MSVC, /MT).");
  }

  void report_areas() {
    line(binary_.areas.empty() ? "\nNo kernels are embedded." : "\nEmbedded areas");
    Json::Array areas;
    for (const toolchain::FoundArea& area : binary_.areas) {
      Json::Array images;
      std::set<Tier> tiers;
      for (const detail::EmbeddedImage& image : area.images) {
        tiers.insert(image.tier);
        images.emplace_back(Json::Object{{"tier", to_string(image.tier)},
                                         {"format", to_string(image.format)},
                                         {"target", to_string(image.target)},
                                         {"bytes", image.end - image.begin},
                                         {"compressed", image.decompress != nullptr},
                                         {"sha256", image.sha256}});
      }
      line("  ", padded(detail::cat(area.set, "::", area.name), 48),
           padded(detail::bytes_text(area.bytes()), 12), images.size(), " images in ", detail::join(tiers));
      areas.emplace_back(Json::Object{
          {"enum", area.set}, {"name", area.name}, {"bytes", area.bytes()}, {"images", std::move(images)}});
    }
    json_.emplace_back("areas", std::move(areas));
  }

  void report_generations() {
    line("\nUnder the profile '", profile_.consumer, "'");
    line("  ", padded("GPU", 28), padded("Runs as", 13), "Oldest driver");
    Json::Array rows;
    for (const toolchain::Generation& generation : toolchain::generations()) {
      const auto oldest = oldest_driver_for(binary_.areas, generation, profile_);
      const auto support =
          support_for(binary_.areas, generation.capability, oldest.value_or(Version{99, 0}), profile_);
      const bool exists = &generation != &toolchain::generations().back();
      const Json capability = exists ? Json(to_string(generation.capability)) : Json();
      const Json driver = exists && oldest ? Json(to_string(*oldest)) : Json();
      line("  ", padded(exists ? to_string(generation.capability) : "", 6), padded(generation.name, 22),
           padded(support.verdict(), 13), padded(driver.is_null() ? "" : "CUDA " + to_string(*oldest), 15),
           support.refusal ? "" : explain(support));
      rows.emplace_back(Json::Object{{"capability", capability},
                                     {"name", generation.name},
                                     {"runs_as", support.verdict()},
                                     {"oldest_driver", driver},
                                     {"reason", explain(support)}});
    }
    json_.emplace_back("profile", profile_.consumer);
    json_.emplace_back("generations", std::move(rows));
  }

  bool report_here() {
    const Options options = arguments_.gpu.options();
    const Diagnosis diagnosis =
        detail::diagnose(profile_, options, [](const DriverInfo&, const DeviceInfo&) {});
    const std::string provider = diagnosis.driver ? diagnosis.driver->provider : "";
    line("\nOn this machine", provider == "simulator" ? " (simulated)" : "");
    Json::Array gpus;
    bool runs = false;
    for (const int ordinal : diagnosis.usable) {
      const DeviceInfo& gpu = diagnosis.devices.at(static_cast<std::size_t>(ordinal));
      const auto support =
          support_for(binary_.areas, gpu.capability, diagnosis.driver->cuda, profile_, options);
      runs = runs || !support.refusal;
      line("  GPU ", ordinal, ", ", gpu.name, " (", gpu.capability, "), driver for CUDA ",
           diagnosis.driver->cuda, ": ", support.verdict(), "  ", explain(support));
      gpus.emplace_back(Json::Object{{"ordinal", ordinal},
                                     {"name", gpu.name},
                                     {"capability", to_string(gpu.capability)},
                                     {"runs_as", support.verdict()},
                                     {"reason", explain(support)}});
    }
    if (diagnosis.error) line("  No usable GPU: ", diagnosis.error->what());
    json_.emplace_back("here",
                       Json::Object{{"runs", runs},
                                    {"provider", provider},
                                    {"error", diagnosis.error ? Json(diagnosis.error->what()) : Json()},
                                    {"gpus", std::move(gpus)}});
    return runs;
  }

  const AuditArguments& arguments_;
  Profile profile_;
  std::string name_;
  std::string bytes_;
  toolchain::Binary binary_;
  std::string text_;
  Json::Object json_;
};

}  // namespace

Command audit_command() {
  const auto arguments = std::make_shared<AuditArguments>();
  std::vector<Parameter> parameters = arguments->gpu.parameters(
      {{"BINARY", &arguments->binary, "A program or shared library; it is not run", true},
       {"--here", &arguments->here, "Also give the verdict for this machine's GPUs"},
       {"--json", &arguments->json, "Report as JSON"}});
  std::erase_if(parameters, [](const Parameter& parameter) { return parameter.name == "--device"; });
  return {.name = "audit",
          .help = "Show which NVIDIA libraries a binary links, and which GPUs its kernels run on",
          .parameters = std::move(parameters),
          .run = [arguments] { return Audit(*arguments).run(); }};
}

}  // namespace barecuda::cli
