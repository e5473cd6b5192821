// Checks and times several plans for one product, side by side.
#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/graph.hpp>
#include <barecuda/math.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace barecuda::bench {

/// Seeded values in [-1, 1) that repeat with a long prime period, so that the host knows every element of a
/// large operand without holding it.
class RandomValues {
 public:
  RandomValues(const Gpu& gpu, DType type, std::uint32_t seed);

  [[nodiscard]] double operator[](std::int64_t index) const {
    return host_[static_cast<std::size_t>(index) % host_.size()];
  }
  /// The sum of the products of `count` values from `first` on with as many of `other`'s.
  [[nodiscard]] double dot(std::int64_t first, const RandomValues& other, std::int64_t other_first,
                           std::int64_t count) const;
  /// The first `count` values, in new device memory.
  [[nodiscard]] AnyView make(const Gpu& gpu, std::int64_t count) const;

 private:
  std::vector<float> host_;
  AnyView device_;
};

struct RandomOperands {
  RandomOperands(const Gpu& gpu, DType element)
      : type(element), input(gpu, type, 1), weights(gpu, type, 2), bias(gpu, type, 3) {}

  DType type;
  RandomValues input;
  RandomValues weights;
  RandomValues bias;
};

/// In elements.
struct OperandSizes {
  std::int64_t input = 0;
  std::int64_t weights = 0;
  std::int64_t bias = 0;
  std::int64_t out = 0;
};

struct OperandSet {
  AnyView input;
  AnyView weights;
  AnyView bias;
  AnyView out;
};

/// Copies of the operands that fill the L2 twice, or `most` of them.
std::vector<OperandSet> make_sets(const Gpu& gpu, const RandomOperands& values, const OperandSizes& sizes,
                                  std::int64_t most);

/// About a thousand elements, from all over the output.
std::vector<double> sample_of(const Gpu& gpu, const AnyView& out);
double relative_error(const std::vector<double>& values, const std::vector<double>& expected);

/// Each graph's microseconds, as they take turns.
std::vector<double> median_times(const Gpu& gpu, const std::vector<Graph>& graphs, int rounds);

struct Contender {
  std::string config;
  /// Prepares the weights, and gives what is then timed.
  std::function<std::function<void()>(const OperandSet&)> bind;
  /// One element of the output, in FP64.
  std::function<double(std::int64_t index)> reference;
};

template <class Plan>
Contender contender_for(const Gpu& gpu, const Plan& plan, std::function<double(std::int64_t)> reference) {
  const auto bind = [gpu, plan](const OperandSet& set) -> std::function<void()> {
    return [gpu, plan, set, weights = plan.prepare(gpu, set.weights)] {
      plan.run(gpu, set.input, weights, set.out, {.bias = set.bias});
    };
  };
  return {plan.info().config, bind, std::move(reference)};
}

struct Score {
  std::string config;
  double microseconds = 0;
  double error =
      0;  ///< |out - reference| / |reference| over a sample of the outputs; NaN if one was not written.
  std::int64_t copies = 1;    ///< Of the operands.
  std::int64_t launches = 1;  ///< In the graph that was timed.
};

/// Gives each contender's median time in a graph whose launches rotate through twice the L2's worth of
/// operands.
std::vector<Score> duel(const Gpu& gpu, const RandomOperands& values, const OperandSizes& sizes,
                        const std::vector<Contender>& contenders);

}  // namespace barecuda::bench
