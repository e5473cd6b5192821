#include "bench/math_suite.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>

#include "base/fail.hpp"
#include "base/json.hpp"
#include "cli/gpu_flags.hpp"

namespace barecuda::bench {
namespace {

using detail::Json;

constexpr std::string_view default_math_shapes =
#include "default_shapes.inc"
    ;

std::vector<MathMode> math_modes() {
  return {{"fp32"},
          {"tf32x3", DType::f32, Math::tf32x3},
          {"tf32", DType::f32, Math::tf32, 0x1p-10},
          {"fp16", DType::f16, Math::fp32, 0x1p-11},
          {"bf16", DType::bf16, Math::fp32, 0x1p-8}};
}

struct MathFlags {
  cli::GpuFlags gpu{.profile_name = "with-libraries"};
  std::filesystem::path shapes{};
  std::vector<std::string> modes{};
  bool json = false;
};

struct Bout {
  Score ours;
  Score peer;

  [[nodiscard]] double speed() const { return peer.microseconds / ours.microseconds; }
};

/// The mode's own rounding, and that of a sum in FP32, whose errors add up as a random walk does.
double error_limit(const MathMode& mode, const MathCase& shape) {
  return mode.rounding + 0x1p-24 * (8 + std::sqrt(static_cast<double>(shape.terms)));
}

Bout run_case(const Gpu& gpu, const MathMode& mode, const RandomOperands& values, const MathCase& shape) {
  const std::vector<Score> scores = duel(gpu, values, shape.sizes, shape.contenders(gpu, mode, values));
  return {scores.front(),
          *std::ranges::min_element(scores.begin() + 1, scores.end(), {}, &Score::microseconds)};
}

Json::Object json_row(const std::string& suite, const MathMode& mode, const MathCase& shape,
                      const Bout& bout) {
  Json::Object sizes;
  for (const auto& [column, value] : shape.shape) sizes.emplace_back(column, value);
  return {{"suite", suite},
          {"case", shape.name},
          {"mode", mode.name},
          {"ours_us", bout.ours.microseconds},
          {"peer_us", bout.peer.microseconds},
          {"error", bout.ours.error},
          {"peer_error", bout.peer.error},
          {"config", bout.ours.config},
          {"peer_config", bout.peer.config},
          {"shape", std::move(sizes)},
          {"copies", bout.ours.copies},
          {"launches", bout.ours.launches}};
}

/// Adds the mode's rows, and says whether every result was accurate.
bool run_mode(const Gpu& gpu, const std::string& suite, const MathMode& mode,
              const std::vector<MathCase>& cases, bool prints, Json::Array& rows) {
  const RandomOperands values(gpu, mode.type);
  if (prints) {
    std::printf("\n%-34s %9s %9s %6s %8s %8s  kernel\n", mode.name.c_str(), "ours us", "peer us", "speed",
                "error", "peer's");
  }
  std::vector<double> speeds;
  bool accurate = true;
  for (const MathCase& shape : cases) {
    const Bout bout = run_case(gpu, mode, values, shape);
    rows.emplace_back(json_row(suite, mode, shape, bout));
    speeds.push_back(bout.speed());
    if (prints) {
      std::printf("%-34s %9.2f %9.2f %6.2f %8.1e %8.1e  %s\n", shape.name.c_str(), bout.ours.microseconds,
                  bout.peer.microseconds, bout.speed(), bout.ours.error, bout.peer.error,
                  bout.ours.config.c_str());
      std::fflush(stdout);
    }
    const double limit = error_limit(mode, shape);
    if (bout.ours.error <= limit) continue;
    accurate = false;
    std::fprintf(stderr, "barecuda: %s in %s has error %.2e, against a limit of %.2e\n", shape.name.c_str(),
                 mode.name.c_str(), bout.ours.error, limit);
  }
  double logs = 0;
  for (const double speed : speeds) logs += std::log(speed);
  if (prints) {
    std::printf("geometric mean %.2f, lowest %.2f\n", std::exp(logs / static_cast<double>(speeds.size())),
                std::ranges::min(speeds));
  }
  return accurate;
}

cli::Exit run_suite(const std::string& suite, const MathFlags& flags, const CasesOf& cases_of) {
  const std::vector<MathCase> cases =
      cases_of(flags.shapes.empty() ? cli::parse_shapes(default_math_shapes, "the default shapes")
                                    : cli::read_shapes(flags.shapes));
  if (cases.empty()) {
    detail::fail(ErrorKind::invalid_file, flags.shapes, " has no \"", suite,
                 "\" shapes; add some, or run the other suite");
  }
  const Gpu gpu = Gpu::open(flags.gpu.device, flags.gpu.profile(), flags.gpu.options());
  const DriverInfo& driver = gpu.driver();
  if (!flags.json)
    std::puts(detail::cat(gpu.info().name, " (", driver.provider, "), driver ", driver.release).c_str());

  Json::Array rows;
  bool accurate = true;
  for (const MathMode& mode : math_modes()) {
    const bool everywhere = mode.name == "fp32" || mode.name == "fp16";
    const bool wanted = flags.modes.empty() ? everywhere || gpu.info().capability.major >= 8
                                            : std::ranges::count(flags.modes, mode.name) != 0;
    if (wanted) accurate = run_mode(gpu, suite, mode, cases, !flags.json, rows) && accurate;
  }
  if (flags.json) {
    const Json report = Json::Object{{"device", gpu.info().name},
                                     {"provider", driver.provider},
                                     {"driver", to_string(driver.release)},
                                     {"rows", std::move(rows)}};
    std::puts(report.dump(2).c_str());
  }
  return accurate ? cli::Exit::fine : cli::Exit::failed;
}

}  // namespace

cli::Command math_suite_command(const std::string& suite, const std::string& help, const CasesOf& cases_of) {
  const auto flags = std::make_shared<MathFlags>();
  std::vector<std::string> modes;
  std::ranges::transform(math_modes(), std::back_inserter(modes), &MathMode::name);
  return {.name = suite,
          .help = help,
          .parameters = flags->gpu.parameters(
              {{.name = "--shapes",
                .target = &flags->shapes,
                .help = "A JSON list of shapes, in place of the default one"},
               {.name = "--mode", .target = &flags->modes, .help = "Only these modes", .choices = modes},
               {.name = "--json", .target = &flags->json, .help = "Print JSON"}}),
          .run = [=] { return run_suite(suite, *flags, cases_of); }};
}

}  // namespace barecuda::bench
