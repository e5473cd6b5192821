#include "cli/tune.hpp"

#include <barecuda/tuner.hpp>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <memory>

#include "base/os/process.hpp"
#include "base/text.hpp"
#include "cli/gpu_flags.hpp"
#include "cli/shapes.hpp"
#include "cli/tune_store.hpp"

namespace barecuda::cli {
namespace {

using detail::cat;
using detail::Json;

volatile std::sig_atomic_t tuning_interrupted = 0;

struct TuneRunFlags {
  StoreFlags store;
  GpuFlags gpu;
  std::filesystem::path shapes;
  std::vector<std::string> precisions;
  std::string layout = "nchw";
  bool force = false;
};

/// One `tune run`: it reports each problem as it ends, and all of them at the end.
class TuneRun {
 public:
  TuneRun(const TuneRunFlags& flags, const TuningStore& store, std::size_t total)
      : flags_(flags),
        store_(store),
        total_(total),
        gpu_(Gpu::open(flags.gpu.device, flags.gpu.profile(), flags.gpu.options())) {
    if (flags.store.json) return;
    std::puts(
        cat(gpu_.info().name, " (", gpu_.driver().provider, "), driver ", gpu_.driver().release).c_str());
  }

  template <class Spec>
  void tune(const Spec& spec) {
    if (tuning_interrupted != 0) return;
    const auto progress = [&](const TuneProgress& now) {
      show(cat('[', results_.size() + 1, '/', total_, "] candidate ", now.done, " of ", now.total));
      return tuning_interrupted == 0;
    };
    const TuneResult result = Tuner(gpu_, store_, {.force = flags_.force, .progress = progress}).tune(spec);
    show("");
    if (result.outcome == TuneOutcome::cancelled) return;
    results_.push_back(result);
    if (flags_.store.json) return;
    std::printf("%-12s %s\n", std::string(to_string(result.outcome)).c_str(),
                record_line(result.record).c_str());
    if (result.outcome != TuneOutcome::reused) std::printf("%12s timed: %s\n", "", result.reason.c_str());
    for (const std::string& why : result.rejected) std::printf("%12s rejected %s\n", "", why.c_str());
    std::fflush(stdout);
  }

  [[nodiscard]] Exit finish() const {
    std::puts((flags_.store.json ? json_report().dump(2) : summary()).c_str());
    if (results_.size() == total_) return Exit::fine;
    std::fputs("barecuda: interrupted; finished records are saved, and the same command carries on\n",
               stderr);
    return Exit::failed;
  }

 private:
  static void show(const std::string& status) {
    if (detail::os::standard_error_is_terminal()) std::fprintf(stderr, "\r\033[K%s", status.c_str());
  }

  [[nodiscard]] std::ptrdiff_t count(TuneOutcome outcome) const {
    return std::ranges::count(results_, outcome, &TuneResult::outcome);
  }

  /// The geometric mean.
  [[nodiscard]] double speedup() const {
    double logs = 0;
    for (const auto& result : results_) {
      const TuningRecord& record = result.record;
      if (record.chosen_us > 0 && record.default_us > 0)
        logs += std::log(record.default_us / record.chosen_us);
    }
    return std::round(1e3 * std::exp(logs / std::max(static_cast<double>(results_.size()), 1.0))) / 1e3;
  }

  [[nodiscard]] std::string summary() const {
    return cat(count(TuneOutcome::improved), " improved, ", count(TuneOutcome::kept_default),
               " kept the default, ", count(TuneOutcome::reused), " reused; mean speed-up ", speedup(),
               "; records in ", store_.path());
  }

  [[nodiscard]] Json json_report() const {
    Json::Array rows;
    for (const TuneResult& result : results_) {
      Json::Object row = record_members(result.record);
      row.insert(row.end(), {{"outcome", to_string(result.outcome)},
                             {"reason", result.reason},
                             {"timed", result.timed},
                             {"rejected", Json::Array(result.rejected.begin(), result.rejected.end())}});
      rows.emplace_back(std::move(row));
    }
    return Json::Object{{"device", gpu_.info().name},
                        {"provider", gpu_.driver().provider},
                        {"driver", to_string(gpu_.driver().release)},
                        {"store", store_.path().string()},
                        {"speedup", speedup()},
                        {"rows", std::move(rows)}};
  }

  const TuneRunFlags& flags_;
  TuningStore store_;
  std::size_t total_;
  Gpu gpu_;
  std::vector<TuneResult> results_;
};

template <class Spec>
Spec in_precision(Spec spec, std::string_view name) {
  spec.type = name == "fp16" ? DType::f16 : name == "bf16" ? DType::bf16 : DType::f32;
  spec.math = name == "tf32" ? Math::tf32 : name == "tf32x3" ? Math::tf32x3 : Math::fp32;
  return spec;
}

Exit tune_shapes(TuneRunFlags& flags) {
  const TuningStore store = flags.store.open();
  ShapeList shapes = read_shapes(flags.shapes);
  for (Conv2d& spec : shapes.conv) spec.layout = flags.layout == "nhwc" ? Layout::nhwc : Layout::nchw;
  if (flags.precisions.empty()) flags.precisions = {"fp32"};

  TuneRun run(flags, store, flags.precisions.size() * (shapes.gemm.size() + shapes.conv.size()));
  std::signal(SIGINT, [](int number) {
    tuning_interrupted = 1;
    std::signal(number, SIG_DFL);  // A second Ctrl-C ends it at once, which the store survives too.
  });
  for (const std::string& precision : flags.precisions) {
    for (const Matmul& spec : shapes.gemm) run.tune(in_precision(spec, precision));
    for (const Conv2d& spec : shapes.conv) run.tune(in_precision(spec, precision));
  }
  return run.finish();
}

Command tune_run_command() {
  const auto flags = std::make_shared<TuneRunFlags>();
  return {
      .name = "run",
      .help = "Time the candidates for each shape that has no record, and store the choices",
      .parameters = flags->store.parameters(flags->gpu.parameters({
          {.name = "--shapes", .target = &flags->shapes, .help = "A JSON list of shapes", .required = true},
          {.name = "--precision",
           .target = &flags->precisions,
           .help = "One or more (default: fp32)",
           .choices = {"fp32", "tf32", "tf32x3", "fp16", "bf16"}},
          {.name = "--layout",
           .target = &flags->layout,
           .help = "Of the convolutions (default: nchw)",
           .choices = {"nchw", "nhwc"}},
          {.name = "--force", .target = &flags->force, .help = "Also time the shapes that have a record"},
      })),
      .run = [flags] { return tune_shapes(*flags); }};
}

}  // namespace

Command tune_command() {
  return {.name = "tune",
          .help = "Tune matrix products and convolutions, and manage the tuning file",
          .subcommands = {tune_run_command(), tune_list_command(), tune_prune_command()}};
}

}  // namespace barecuda::cli
