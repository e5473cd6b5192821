#include "bench/host_suites.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

#include "base/json.hpp"
#include "cli/gpu_flags.hpp"
#include "cli/print.hpp"

namespace barecuda::bench {
namespace {

void print_host_json(const Gpu& gpu, const std::string& suite, const std::vector<HostRow>& rows) {
  using detail::Json;
  Json::Array list;
  for (const HostRow& row : rows) {
    Json::Object fields{{"suite", suite},         {"case", row.name},       {"mode", "fp32"},
                        {"ours_us", row.ours_us}, {"peer_us", row.peer_us}, {"error", 0.0},
                        {"peer_error", 0.0}};
    if (row.ceiling_us) fields.emplace_back("ceiling_us", *row.ceiling_us);
    list.emplace_back(std::move(fields));
  }
  cli::print_line(Json(Json::Object{{"device", gpu.info().name},
                                    {"provider", gpu.driver().provider},
                                    {"driver", to_string(gpu.driver().release)},
                                    {"rows", std::move(list)}})
                      .dump(2));
}

void print_host_table(const Gpu& gpu, const std::vector<HostRow>& rows) {
  cli::print_line(gpu.info().name, " (", gpu.driver().provider, "), driver ", gpu.driver().release);
  std::printf("%-18s %12s %12s %6s %6s%s\n", "case", "ours us", "peer us", "cost", "speed",
              rows[0].ceiling_us ? "    pinned us" : "");
  for (const HostRow& row : rows) {
    std::printf("%-18s %12.3f %12.3f %6.3f %6.2f", row.name.c_str(), row.ours_us, row.peer_us,
                row.ours_us / row.peer_us, row.peer_us / row.ours_us);
    if (row.ceiling_us) std::printf(" %12.3f", *row.ceiling_us);
    std::puts("");
  }
}

}  // namespace

double microseconds_of(detail::FunctionRef<void()> action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

double quantile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  const auto below = static_cast<std::size_t>(fraction * static_cast<double>(samples.size()));
  return samples[std::min(below, samples.size() - 1)];
}

std::vector<double> alternate(std::initializer_list<Side> sides, int rounds) {
  for (const Side& side : sides) side();
  std::vector<std::vector<double>> samples(sides.size());
  for (std::size_t round = 0; round < static_cast<std::size_t>(rounds); ++round) {
    for (std::size_t turn = 0; turn < sides.size(); ++turn) {
      const std::size_t side = (round + turn) % sides.size();
      samples[side].push_back(std::data(sides)[side]());
    }
  }
  std::vector<double> medians(samples.size());
  std::ranges::transform(samples, medians.begin(), [](const auto& times) { return quantile(times, 0.5); });
  return medians;
}

cli::Command host_suite_command(const std::string& suite, const std::string& help,
                                std::vector<HostRow> (*measure)(const Gpu&)) {
  struct Flags {
    cli::GpuFlags gpu;
    bool json = false;
  };
  const auto flags = std::make_shared<Flags>();
  return {.name = suite,
          .help = help,
          .parameters = flags->gpu.parameters({{"--json", &flags->json, "Print JSON"}}),
          .run = [=] {
            const Gpu gpu = Gpu::open(flags->gpu.device, flags->gpu.profile(), flags->gpu.options());
            const std::vector<HostRow> rows = measure(gpu);
            flags->json ? print_host_json(gpu, suite, rows) : print_host_table(gpu, rows);
            return cli::Exit::fine;
          }};
}

}  // namespace barecuda::bench
