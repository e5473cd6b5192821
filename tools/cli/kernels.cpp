#include "cli/kernels.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <thread>

#include "cli/toolchain/build.hpp"
#include "cli/toolchain/check.hpp"
#include "cli/toolchain/describe.hpp"
#include "cli/toolchain/storage.hpp"
#include "cli/toolchain/warnings.hpp"

namespace barecuda::cli {
namespace {

/// Tiers or targets, from a flag that may be repeated.
template <class T>
std::vector<T> parse_all(std::string_view flag, const std::vector<std::string>& words) {
  std::vector<T> values;
  for (const std::string& word : words) {
    const auto value = T::parse(word);
    if (!value)
      detail::fail(ErrorKind::invalid_argument, flag, " is '", word, "'; write one like sm80 or sm_90a");
    values.push_back(*value);
  }
  return values;
}

struct KernelsArguments {
  std::vector<std::string> projects{};
  toolchain::BuildOptions build{};
  std::vector<std::string> tiers{};
  std::vector<std::string> targets{};
  std::int64_t jobs = 0;
  bool rebuild = false;
  bool json = false;
  std::filesystem::path image{};

  /// All are read first, so that a mistake in the last does not wait for the others to compile.
  [[nodiscard]] std::vector<toolchain::Project> read_projects() const {
    std::vector<toolchain::Project> all;
    for (const std::string& path : projects.empty() ? std::vector<std::string>{"."} : projects) {
      all.push_back(toolchain::Project::read(path));
    }
    return all;
  }

  [[nodiscard]] toolchain::BuildOptions build_options() const {
    toolchain::BuildOptions options = build;
    options.jobs = jobs > 0 ? static_cast<std::size_t>(jobs) : std::thread::hardware_concurrency();
    options.limits.tiers = parse_all<Tier>("--tier", tiers);
    options.limits.targets = parse_all<Target>("--target", targets);
    options.progress = [](const std::string& file, const std::string& remarks) {
      std::fprintf(stderr, "compiled %s\n%s%s", file.c_str(), remarks.c_str(), remarks.empty() ? "" : "\n");
    };
    return options;
  }
};

void print_findings(const std::vector<toolchain::Finding>& findings, const char* label = "") {
  for (const toolchain::Finding& finding : findings) {
    std::printf("%s: %s%s [%s]\n", finding.file.string().c_str(), label, finding.message.c_str(),
                finding.check.c_str());
  }
}

void require_something_to_build(const std::vector<toolchain::Project>& projects,
                                const toolchain::BuildLimits& limits) {
  std::vector<std::string_view> areas;
  bool admitted = false;
  for (const toolchain::Project& project : projects) {
    for (const toolchain::Variant& variant : project.variants) {
      if (areas.empty() || areas.back() != variant.area) areas.emplace_back(variant.area);
      admitted = admitted || limits.admit(variant);
    }
  }
  for (const std::string& area : limits.areas) {
    if (std::ranges::count(areas, area) == 0)
      detail::fail(ErrorKind::invalid_argument, "there is no area '", area, "'; ",
                   detail::suggest(area, areas));
  }
  if (!admitted)
    detail::fail(ErrorKind::invalid_argument,
                 "no image matches --area, --tier and --target together; leave one out");
}

Exit build_kernels(const KernelsArguments& arguments) {
  const std::vector<toolchain::Project> projects = arguments.read_projects();
  const toolchain::BuildOptions options = arguments.build_options();
  require_something_to_build(projects, options.limits);
  bool fine = true;
  for (const toolchain::Project& project : projects) {
    const toolchain::BuildResult result = toolchain::build(project, options);
    for (const std::string& failure : result.failures)
      std::fprintf(stderr, "barecuda: %s\n", failure.c_str());
    std::printf("%s: %zu built, %zu up to date\n", project.images().string().c_str(), result.built,
                result.kept);
    auto findings = result.failures.empty() ? toolchain::check(project) : std::vector<toolchain::Finding>();
    const auto unbuilt = [](const toolchain::Finding& each) {
      return each.check == "stale" || each.check == "missing";
    };
    if (options.limits.any() && std::erase_if(findings, unbuilt) != 0) {
      std::printf("%s: the rest is out of date; run %s before you commit\n",
                  project.images().string().c_str(), project.build_command().c_str());
    }
    print_findings(findings);
    print_findings(toolchain::warnings(project), "warning: ");
    // Images by another compiler were asked for, so they and their newer ISA are only a warning here.
    const auto excused = [&](const toolchain::Finding& finding) {
      const auto by_another = [&](const toolchain::Finding& other) {
        return other.check == "stale" && other.file == finding.file;
      };
      return arguments.build.compilers.any_version &&
             (finding.check == "stale" ||
              (finding.check == "isa" && std::ranges::any_of(findings, by_another)));
    };
    fine = fine && result.failures.empty() && std::ranges::all_of(findings, excused);
  }
  return fine ? Exit::fine : Exit::failed;
}

void add_findings(detail::Json::Array& list, const std::vector<toolchain::Finding>& findings) {
  for (const toolchain::Finding& finding : findings) {
    list.emplace_back(detail::Json::Object{
        {"check", finding.check}, {"file", finding.file.string()}, {"message", finding.message}});
  }
}

Exit check_kernels(const KernelsArguments& arguments) {
  using detail::Json;
  Json::Array report;
  Json::Array warned;
  for (const toolchain::Project& project : arguments.read_projects()) {
    std::vector<toolchain::Finding> findings = toolchain::check(project);
    if (arguments.rebuild && findings.empty()) {
      findings = toolchain::compare(project, toolchain::rebuild(project, arguments.build_options()));
    }
    const std::vector<toolchain::Finding> warnings = toolchain::warnings(project);
    add_findings(report, findings);
    add_findings(warned, warnings);
    if (arguments.json) continue;
    print_findings(findings);
    print_findings(warnings, "warning: ");
    if (findings.empty()) {
      std::printf("%s: %s\n", project.images().string().c_str(),
                  arguments.rebuild ? "rebuilt to the same bytes" : "up to date");
    }
  }
  const bool fine = report.empty();
  if (arguments.json)
    std::puts(
        Json(Json::Object{{"ok", fine}, {"findings", std::move(report)}, {"warnings", std::move(warned)}})
            .dump()
            .c_str());
  return fine ? Exit::fine : Exit::failed;
}

Exit inspect_kernels(const KernelsArguments& arguments) {
  const std::string bytes = toolchain::read_image(arguments.image);
  const detail::ImageInfo image = detail::inspect_image(bytes, arguments.image.string());
  if (arguments.json) {
    detail::Json::Object report = toolchain::image_report(image);
    report.insert(report.begin(), {{"file", arguments.image.string()}, {"sha256", detail::sha256(bytes)}});
    std::puts(detail::Json(std::move(report)).dump(2).c_str());
  } else {
    std::printf("%s: %s", arguments.image.string().c_str(), toolchain::describe_image(image).c_str());
  }
  return Exit::fine;
}

}  // namespace

Command kernels_command() {
  const auto arguments = std::make_shared<KernelsArguments>();
  toolchain::CompilerOptions& compilers = arguments->build.compilers;
  const Parameter projects{"PROJECT", &arguments->projects,
                           "A kernels.json, or its folder (default: this folder)"};
  const Parameter jobs{"-j,--jobs", &arguments->jobs, "Compilers to run at once (default: one a core)"};
  const Parameter folders{"--compilers", &compilers.folders,
                          "Look only in these toolkits, or folders of toolkits"};
  const Parameter host{"--host-compiler", &compilers.host_compiler, "The g++ that nvcc preprocesses with"};
  const Parameter json{"--json", &arguments->json, "Report as JSON"};

  const Command build{
      .name = "build",
      .help = "Compile what has changed into PTX, cubins and their manifest, then check them",
      .parameters = {projects,
                     jobs,
                     folders,
                     host,
                     {"--area", &arguments->build.limits.areas, "Build only these areas"},
                     {"--tier", &arguments->tiers, "Build only these tiers"},
                     {"--target", &arguments->targets,
                      "Build only the cubins for these targets, and their PTX"},
                     {"--ptx-only", &arguments->build.limits.ptx_only, "Build no cubin"},
                     {"--force", &arguments->build.force, "Compile everything, changed or not"},
                     {"--any-compiler", &compilers.any_version,
                      "Where a pinned compiler is missing, use the newest"}},
      .run = [arguments] { return build_kernels(*arguments); }};
  const Command check{
      .name = "check",
      .help = "Check and lint the committed images; needs no toolkit",
      .parameters = {projects,
                     json,
                     {"--rebuild", &arguments->rebuild, "Also compile afresh, and demand the same bytes"},
                     jobs,
                     folders,
                     host},
      .run = [arguments] { return check_kernels(*arguments); }};
  const Command inspect{.name = "inspect",
                        .help = "List the format, target and entries of PTX, a cubin or a fatbin",
                        .parameters = {{"FILE", &arguments->image, "The image", true}, json},
                        .run = [arguments] { return inspect_kernels(*arguments); }};
  return {.name = "kernels",
          .help = "Build, check and inspect kernel images",
          .subcommands = {build, check, inspect}};
}

}  // namespace barecuda::cli
