#include "bench/op_suite.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/gpu_flags.hpp"

namespace barecuda::bench {
namespace {

using detail::Json;

constexpr std::string_view default_op_shapes =
#include "default_op_shapes.inc"
    ;

constexpr std::int64_t max_op_copies = 512;
constexpr std::int64_t min_op_launches = 12;
constexpr int op_rounds = 7;

struct OpFlags {
  cli::GpuFlags gpu{};
  std::filesystem::path shapes{};
  std::vector<std::string> modes{};
  bool json = false;
};

struct OpResult {
  std::int64_t copies = 1;
  std::int64_t launches = 1;
  double microseconds = 0;
  double error = 0;
};

/// Checks a case, and gives the graph to time.
Graph record_op(const Gpu& gpu, const OpCase& op, OpResult& result) {
  const bool real = gpu.driver().provider == "nvidia";
  if (real) {
    const std::int64_t wanted = 2 * static_cast<std::int64_t>(gpu.info().l2_bytes) / op.input_bytes + 1;
    result.copies = std::clamp<std::int64_t>(wanted, 2, max_op_copies);
    result.launches = (min_op_launches + result.copies - 1) / result.copies * result.copies;
  }
  std::vector<OpInstance> instances(static_cast<std::size_t>(result.copies));
  std::ranges::generate(instances, op.instantiate);
  Graph graph = gpu.capture([&] {
    for (std::int64_t i = 0; i < result.launches; ++i)
      instances[static_cast<std::size_t>(i % result.copies)].run();
  });
  const OpInstance& checked = instances.back();
  checked.out.fill(gpu, std::vector(checked.out.element_bytes(), std::byte{0xff}));
  graph.launch(gpu);
  result.error = checked.error();
  return graph;
}

/// Ours, and then the peer's if there is one.
std::vector<OpResult> measure_ops(const Gpu& gpu, const std::vector<OpCase>& ops) {
  std::vector<OpResult> results(ops.size());
  std::vector<Graph> graphs;
  graphs.reserve(ops.size());
  for (std::size_t i = 0; i < ops.size(); ++i) graphs.push_back(record_op(gpu, ops[i], results[i]));
  const std::vector<double> times =
      median_times(gpu, graphs, gpu.driver().provider == "nvidia" ? op_rounds : 1);
  for (std::size_t i = 0; i < ops.size(); ++i)
    results[i].microseconds = times[i] / static_cast<double>(results[i].launches);
  return results;
}

void print_results(const std::string& name, const std::vector<OpResult>& results) {
  const OpResult &ours = results.front(), &peer = results.back();
  std::printf("%-34s %9.2f %8.1e", name.c_str(), ours.microseconds, ours.error);
  if (results.size() > 1)
    std::printf(" %9.2f %6.2f", peer.microseconds, peer.microseconds / ours.microseconds);
  std::puts("");
}

std::string case_name(const OpSuite& suite, const cli::ShapeRow& shape) {
  std::string name;
  for (const cli::ShapeColumn& column : suite.columns)
    name += detail::cat(name.empty() ? "" : "x", shape.at(column.name));
  return name;
}

Json::Object op_row(const OpSuite& suite, const OpMode& mode, const cli::ShapeRow& shape,
                    const std::vector<OpResult>& results) {
  const OpResult &result = results.front(), &peer = results.back();
  const auto of_peer = [&](double value) { return results.size() > 1 ? Json(value) : Json(); };
  Json::Object sizes;
  for (const cli::ShapeColumn& column : suite.columns) sizes.emplace_back(column.name, shape.at(column.name));
  return {{"suite", suite.name},
          {"case", case_name(suite, shape)},
          {"mode", mode.name},
          {"ours_us", result.microseconds},
          {"peer_us", of_peer(peer.microseconds)},
          {"error", result.error},
          {"peer_error", of_peer(peer.error)},
          {"shape", std::move(sizes)},
          {"copies", result.copies},
          {"launches", result.launches}};
}

cli::Exit run_op_suite(const OpSuite& suite, const OpFlags& flags) {
  const std::vector<cli::ShapeRow> shapes =
      flags.shapes.empty()
          ? cli::parse_section(default_op_shapes, "the default shapes", suite.name, suite.columns)
          : cli::parse_section(cli::read_shape_text(flags.shapes), flags.shapes.string(), suite.name,
                               suite.columns);
  const Gpu gpu = Gpu::open(flags.gpu.device, flags.gpu.profile(), flags.gpu.options());
  const DriverInfo& driver = gpu.driver();
  if (!flags.json)
    std::puts(detail::cat(gpu.info().name, " (", driver.provider, "), driver ", driver.release).c_str());

  Json::Array rows;
  bool accurate = true;
  for (const OpMode& mode : suite.modes) {
    if (!flags.modes.empty() && std::ranges::count(flags.modes, mode.name) == 0) continue;
    const RandomOperands values(gpu, mode.type);
    if (!flags.json)
      std::printf("\n%-34s %9s %8s%s\n", mode.name.c_str(), "ours us", "error",
                  suite.make_peer ? "   peer us  speed" : "");
    for (const cli::ShapeRow& shape : shapes) {
      std::vector ops{suite.make_case(gpu, mode, values, shape)};
      if (suite.make_peer) ops.push_back(suite.make_peer(gpu, mode, values, shape));
      const std::vector<OpResult> results = measure_ops(gpu, ops);
      const OpResult& result = results.front();
      const double limit = mode.error_limit + ops.front().unavoidable_error;
      const std::string name = case_name(suite, shape);
      rows.emplace_back(op_row(suite, mode, shape, results));
      if (!flags.json) print_results(name, results);
      if (result.error <= limit) continue;
      accurate = false;
      std::fprintf(stderr, "barecuda: %s in %s has error %.2e, against a limit of %.2e\n", name.c_str(),
                   mode.name.c_str(), result.error, limit);
    }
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

cli::Command op_suite_command(const OpSuite& suite) {
  const auto flags = std::make_shared<OpFlags>();
  if (suite.make_peer) flags->gpu.profile_name = "with-libraries";
  std::vector<std::string> modes;
  std::ranges::transform(suite.modes, std::back_inserter(modes), &OpMode::name);
  return {.name = suite.name,
          .help = suite.help,
          .parameters = flags->gpu.parameters(
              {{.name = "--shapes",
                .target = &flags->shapes,
                .help = "A JSON list of shapes, in place of the default one"},
               {.name = "--mode", .target = &flags->modes, .help = "Only these modes", .choices = modes},
               {.name = "--json", .target = &flags->json, .help = "Print JSON"}}),
          .run = [=] { return run_op_suite(suite, *flags); }};
}

}  // namespace barecuda::bench
