// usage: tune_check STORE SHAPES vendor|builtin fp32|fp16 hash|time
//
// Prints for each shape where its plan came from and a hash of its output, and with `time` the microseconds
// of the rule's plan and the stored one. It rotates operands instead of evicting the L2, so that it does not
// share the tuner's errors of measurement.
#include <barecuda/event.hpp>
#include <barecuda/tuning_store.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/shapes.hpp"
#include "math/form.hpp"
#include "math/tuning.hpp"
#include "tuner/operands.hpp"

using namespace barecuda;

namespace {

struct Rotation {
  std::vector<std::array<AnyView, 3>> sets;  // Input, weights and output.
  Addends addends;

  Rotation(const Gpu& gpu, const detail::Forms& forms) {
    const auto random = [&](const detail::Form& form, unsigned seed) {
      return detail::random_operand(gpu, form.type, form.span(), seed);
    };
    if (forms.has_bias) addends.bias = random(forms.bias, 7);
    sets.push_back({random(forms.input, 8), random(forms.weights, 9), random(forms.out, 10)});
    const auto [input, weights, out] = sets[0];
    const std::size_t bytes = (input.size() + weights.size() + out.size()) * out.element_bytes();
    while (sets.size() < 2 || sets.size() * bytes < 2 * gpu.info().l2_bytes) {
      sets.push_back({detail::copy_of(gpu, input), detail::copy_of(gpu, weights), detail::copy_of(gpu, out)});
    }
  }

  template <class Plan>
  [[nodiscard]] Graph record(const Gpu& gpu, const Plan& plan) const {
    std::vector<PreparedWeights> weights;
    weights.reserve(sets.size());
    for (const auto& set : sets) weights.push_back(plan.prepare(gpu, set[1]));
    return gpu.capture([&] {
      for (std::size_t i = 0; i < sets.size(); ++i)
        plan.run(gpu, sets[i][0], weights[i], sets[i][2], addends);
    });
  }
};

void print_medians(const Gpu& gpu, const std::array<Graph, 2>& graphs, std::size_t runs) {
  std::array<std::array<double, 9>, 2> times{};
  for (std::size_t round = 0; round < times[0].size(); ++round) {
    for (std::size_t side = 0; side < 2; ++side) {
      graphs[side].launch(gpu);
      const Event start = Event::record(gpu);
      graphs[side].launch(gpu);
      times[side][round] = Event::record(gpu).since(start).count() / static_cast<double>(runs);
    }
  }
  for (auto& side : times) {
    std::ranges::sort(side);
    std::printf("\t%.2f", side[side.size() / 2]);
  }
}

template <class Planner, class Spec>
void check(const Gpu& gpu, const TuningStore& store, Spec spec, DType type, bool timed) {
  spec.type = type;
  const auto by_rule = Planner(gpu).plan(spec);
  const auto stored = Planner(gpu, store).plan(spec);
  const Rotation rotation(gpu, detail::forms_of(spec));
  const Graph graph = rotation.record(gpu, stored);
  graph.launch(gpu);
  const AnyView& out = rotation.sets[0][2];
  std::string bytes(out.size() * out.element_bytes(), '\0');
  out.copy_to(gpu, std::as_writable_bytes(std::span(bytes)));
  std::printf("%s\t%s\t%zx", to_string(detail::tuning_key(gpu, spec)).c_str(),
              std::string(to_string(stored.info().source)).c_str(), std::hash<std::string>()(bytes));
  if (timed && by_rule.info().config != stored.info().config) {
    print_medians(gpu, {rotation.record(gpu, by_rule), graph}, rotation.sets.size());
  }
  std::puts("");
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto store = TuningStore::open(words.at(0));
  const cli::ShapeList shapes = cli::read_shapes(words.at(1));
  const Profile profile = words.at(2) == "vendor" ? Profile::with_libraries() : Profile::driver_only();
  const DType type = words.at(3) == "fp16" ? DType::f16 : DType::f32;
  const bool timed = words.at(4) == "time";
  const Gpu gpu = Gpu::open(0, profile, Options::from_environment());
  for (const Matmul& spec : shapes.gemm) check<MatmulPlanner>(gpu, store, spec, type, timed);
  for (const Conv2d& spec : shapes.conv) check<ConvPlanner>(gpu, store, spec, type, timed);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tune_check: %s\n", error.what());
  return 1;
}
