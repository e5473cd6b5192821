// Times many configurations of each case on standard input, for `rule_fit` and for work on the kernels.
//
// usage: rule_sweep [--simulate] [--peer] COUNT < CASES > TIMES
//
// COUNT configurations of each case are timed. A case that ends in a tab and a configuration runs only that.
// Each line gives the microseconds, their estimate, and the error against the first line of the case, which
// with
// --peer is the vendor engine.
// With a COUNT of 0 it is launched once and not timed, which suits a profiler.
#include <barecuda/barecuda.hpp>
#include <barecuda/testing/simulator.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <random>

#include "bench/duel.hpp"
#include "dev/rule/case.hpp"
#include "math/builtin/choose.hpp"
#include "math/builtin/routine.hpp"

namespace barecuda::rule {
namespace {

using std::int64_t;

constexpr double graph_microseconds = 150;
constexpr int round_count = 3;

bench::OperandSizes sizes_of(const Matmul& s) {
  const int64_t count = s.batch.inner;
  return {count * s.m * s.k, count * s.n * s.k, s.bias ? s.n.value() : 0, count * s.m * s.n};
}

bench::OperandSizes sizes_of(const Conv2d& s) {
  const detail::ConvProblem c = detail::resolve(s);
  return {c.n * c.c * c.h * c.w, c.k * c.c * c.r * c.s, c.k, c.n * c.k * c.p * c.q};
}

/// Two thirds are the rule's favourites. The rest are drawn from those behind them, to find its blind spots.
std::vector<builtin::Option> pick(std::vector<builtin::Option> options, std::size_t count) {
  const double hopeless = 2.5 * options.front().microseconds;
  std::erase_if(options, [&](const builtin::Option& option) { return option.microseconds > hopeless; });
  options.resize(std::min(options.size(), 4 * count));
  if (options.size() <= count) return options;
  std::mt19937 random(static_cast<unsigned>(options.size()));
  std::shuffle(options.begin() + static_cast<std::ptrdiff_t>((2 * count + 2) / 3), options.end(), random);
  options.resize(count);
  return options;
}

/// Successive graphs take successive operands from one ring, so each finds them gone from the L2.
template <class Planner, class Spec>
void sweep(const Gpu& gpu, const bench::RandomOperands& values, const std::string& name, Spec spec,
           const std::vector<builtin::Option>& options, bool timed) {
  const std::vector<bench::OperandSet> sets = bench::make_sets(gpu, values, sizes_of(spec), timed ? 96 : 1);
  std::vector<std::optional<PreparedWeights>> prepared(sets.size());
  const Planner planner(gpu);
  const double fastest = options.front().microseconds;
  const int launches = timed ? std::clamp(static_cast<int>(graph_microseconds / fastest), 3, 20) : 1;
  const AnyView addend = values.bias.make(gpu, product_of(spec).adds_c ? sizes_of(spec).out : 0);

  std::size_t next = 0;
  std::vector<Graph> graphs;
  std::vector<std::vector<double>> samples;
  std::vector<std::pair<std::string, double>> labels;
  const auto record = [&](const auto& plan) {
    for (int i = 0; i < launches; ++i) {
      const std::size_t at = (next + static_cast<std::size_t>(i)) % sets.size();
      if (!prepared[at] || !plan.accepts(*prepared[at])) prepared[at] = plan.prepare(gpu, sets[at].weights);
    }
    const AnyView& out = sets[next % sets.size()].out;
    graphs.push_back(gpu.capture([&] {
      for (int i = 0; i < launches; ++i, ++next) {
        const bench::OperandSet& set = sets[next % sets.size()];
        plan.run(gpu, set.input, *prepared[next % sets.size()], set.out, {set.bias, addend});
      }
    }));
    out.fill(gpu, std::vector(out.element_bytes(), std::byte{0xff}));
    graphs.back().launch(gpu);
    samples.push_back(bench::sample_of(gpu, out));
  };
  if (gpu.profile().allows(Library::cublas_lt)) {
    Spec peer = spec;
    peer.engine = Engine::vendor;
    if (peer.math == Math::tf32x3) peer.math = Math::fp32;
    record(planner.plan(peer));
    labels.emplace_back("vendor", 0);
  }
  for (const builtin::Option& option : options) {
    labels.emplace_back(to_string(option.config), option.microseconds);
    record(planner.plan(spec, labels.back().first));
  }
  if (!timed) return;

  const std::vector<double> times = bench::median_times(gpu, graphs, round_count);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    std::printf("%s\t%s\t%.2f\t%.2f\t%.0e\n", name.c_str(), labels[i].first.c_str(), times[i] / launches,
                labels[i].second, bench::relative_error(samples[i], samples[0]));
  }
  std::fflush(stdout);
}

void sweep_all(const Gpu& gpu, std::size_t count) {
  std::optional<bench::RandomOperands> values;
  for (std::string line; std::getline(std::cin, line);) {
    const std::size_t tab = line.find('\t');
    const std::string name = line.substr(0, tab);
    const Spec spec = parse_case(name);
    const builtin::Product product = product_of(spec);
    const builtin::Hardware hardware = builtin::hardware_of(gpu, product.mode);
    std::vector<builtin::Option> options;
    if (tab == std::string::npos) {
      options = builtin::options_for(product, hardware);
    } else if (const auto named = builtin::option_named(product, hardware, line.substr(tab + 1))) {
      options = {*named};
    }
    if (options.empty()) {
      std::cerr << "rule_sweep: nothing runs " << line << '\n';
      continue;
    }
    options = pick(options, std::max<std::size_t>(count, 1));
    const DType type = std::visit([](const auto& any) { return any.type; }, spec);
    if (!values || values->type != type) values.emplace(gpu, type);
    if (const auto* conv = std::get_if<Conv2d>(&spec)) {
      sweep<ConvPlanner>(gpu, *values, name, *conv, options, count != 0);
    } else {
      sweep<MatmulPlanner>(gpu, *values, name, std::get<Matmul>(spec), options, count != 0);
    }
  }
}

}  // namespace
}  // namespace barecuda::rule

int main(int argc, char** argv) try {
  using namespace barecuda;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty())
    throw std::invalid_argument("usage: rule_sweep [--simulate] [--peer] COUNT < CASES > TIMES");
  std::optional<testing::Simulator> simulator;
  const auto given = [&](std::string_view flag) { return std::ranges::count(arguments, flag) != 0; };
  if (given("--simulate")) simulator.emplace(testing::SimulatedMachine{.devices = {{.capability = {9, 0}}}});
  rule::sweep_all(Gpu::open(0, given("--peer") ? Profile::with_libraries() : Profile::driver_only(),
                            simulator ? simulator->options() : Options::from_environment()),
                  std::stoull(arguments.back()));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "rule_sweep: " << error.what() << '\n';
  return 1;
}
