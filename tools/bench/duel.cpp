#include "bench/duel.hpp"

#include <barecuda/event.hpp>
#include <barecuda/tensor_view.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace barecuda::bench {
namespace {

constexpr std::size_t value_period = 262139;
constexpr std::int64_t checked_outputs = 1024;
constexpr std::int64_t max_operand_sets = 512;
constexpr std::int64_t min_launches = 12;
constexpr int timed_rounds = 7;

template <class Action>
auto with_element(DType type, const Action& action) {
  if (type == DType::f16) return action(Half{});
  return type == DType::bf16 ? action(BFloat16{}) : action(float{});
}

/// A step that shares no factor with the size visits every column, whatever the row length.
std::int64_t sample_step(std::int64_t size) {
  std::int64_t step = std::max<std::int64_t>(1, size / checked_outputs);
  while (std::gcd(step, size) != 1) ++step;
  return step;
}

double sampled_error(const Gpu& gpu, const AnyView& out, const Contender& contender) {
  const auto size = static_cast<std::int64_t>(out.size());
  const std::int64_t step = sample_step(size);
  std::vector<double> expected;
  for (std::int64_t index = (size - 1) % step; index < size; index += step)
    expected.push_back(contender.reference(index));
  return relative_error(sample_of(gpu, out), expected);
}

/// Launches enough for the cost of starting a graph to vanish.
std::int64_t launches_for(const std::vector<OperandSet>& sets) {
  const std::int64_t count = std::ssize(sets);
  return count == 1 ? 1 : (min_launches + count - 1) / count * count;
}

Graph record(const Gpu& gpu, const Contender& contender, const std::vector<OperandSet>& sets) {
  std::vector<std::function<void()>> runs(sets.size());
  std::ranges::transform(sets, runs.begin(), contender.bind);
  return gpu.capture([&] {
    for (std::int64_t i = 0; i < launches_for(sets); ++i) runs[static_cast<std::size_t>(i) % runs.size()]();
  });
}

}  // namespace

RandomValues::RandomValues(const Gpu& gpu, DType type, std::uint32_t seed)
    : host_(value_period), device_(AnyView::uninitialized(gpu, type, {value_period})) {
  std::mt19937 random(seed);
  with_element(type, [&]<class T>(T /*unused*/) {
    std::vector<T> stored(value_period);
    for (std::size_t i = 0; i < value_period; ++i) {
      stored[i] = T(static_cast<float>(random()) * 0x1p-31F - 1);
      host_[i] = static_cast<float>(stored[i]);
    }
    device_.copy_from(gpu, std::as_bytes(std::span(stored)));
  });
}

double RandomValues::dot(std::int64_t first, const RandomValues& other, std::int64_t other_first,
                         std::int64_t count) const {
  const std::int64_t period = std::ssize(host_);
  double sum = 0;
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t ours = (first + done) % period;
    const std::int64_t theirs = (other_first + done) % period;
    const std::int64_t length = std::min({count - done, period - ours, period - theirs});
    sum = std::transform_reduce(host_.data() + ours, host_.data() + ours + length,
                                other.host_.data() + theirs, sum, std::plus{}, std::multiplies<double>{});
    done += length;
  }
  return sum;
}

AnyView RandomValues::make(const Gpu& gpu, std::int64_t count) const {
  AnyView values = AnyView::uninitialized(gpu, device_.dtype(), {count});
  for (std::int64_t first = 0; first < count; first += std::ssize(host_)) {
    const std::int64_t length = std::min(std::ssize(host_), count - first);
    values.slice(0, first, first + length).copy_from(gpu, device_.slice(0, 0, length));
  }
  return values;
}

std::vector<OperandSet> make_sets(const Gpu& gpu, const RandomOperands& values, const OperandSizes& sizes,
                                  std::int64_t most) {
  const auto read = (sizes.input + sizes.weights) * static_cast<std::int64_t>(size_of(values.type));
  const auto wanted = 2 * static_cast<std::int64_t>(gpu.info().l2_bytes) / read + 1;
  const std::int64_t count =
      gpu.driver().provider == "nvidia" ? std::min(std::max<std::int64_t>(wanted, 2), most) : 1;
  std::vector<OperandSet> sets;
  sets.reserve(static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i) {
    sets.push_back({values.input.make(gpu, sizes.input), values.weights.make(gpu, sizes.weights),
                    values.bias.make(gpu, sizes.bias),
                    AnyView::uninitialized(gpu, values.type, {sizes.out})});
  }
  return sets;
}

std::vector<double> sample_of(const Gpu& gpu, const AnyView& out) {
  const auto size = static_cast<std::int64_t>(out.size());
  const std::int64_t step = sample_step(size);
  const AnyView sample = out.slice(0, (size - 1) % step, size, step);
  return with_element(out.dtype(), [&]<class T>(T /*unused*/) {
    std::vector<T> host(sample.size());
    sample.copy_to(gpu, std::as_writable_bytes(std::span(host)));
    std::vector<double> values(host.size());
    std::ranges::transform(host, values.begin(), [](T value) { return static_cast<float>(value); });
    return values;
  });
}

double relative_error(const std::vector<double>& values, const std::vector<double>& expected) {
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    difference += std::pow(values[i] - expected[i], 2);
    norm += expected[i] * expected[i];
  }
  return std::sqrt(norm == 0 ? difference : difference / norm);
}

std::vector<double> median_times(const Gpu& gpu, const std::vector<Graph>& graphs, int rounds) {
  // Nothing waits until all is enqueued, and one round goes first, so the device never waits for the host.
  for (const Graph& graph : graphs) graph.launch(gpu);
  std::vector<Event> marks{Event::record(gpu)};
  for (int round = 0; round < rounds; ++round) {
    for (const Graph& graph : graphs) {
      graph.launch(gpu);
      marks.push_back(Event::record(gpu));
    }
  }
  std::vector<double> medians;
  for (std::size_t side = 0; side < graphs.size(); ++side) {
    std::vector<double> times;
    for (std::size_t mark = side; mark + 1 < marks.size(); mark += graphs.size()) {
      times.push_back(marks[mark + 1].since(marks[mark]).count());
    }
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

std::vector<Score> duel(const Gpu& gpu, const RandomOperands& values, const OperandSizes& sizes,
                        const std::vector<Contender>& contenders) {
  const std::vector<OperandSet> sets = make_sets(gpu, values, sizes, max_operand_sets);
  const std::vector<std::byte> not_a_number(size_of(values.type), std::byte{0xff});
  std::vector<Graph> graphs;
  std::vector<Score> scores;
  for (const Contender& contender : contenders) {
    graphs.push_back(record(gpu, contender, sets));
    sets.back().out.fill(gpu, not_a_number);
    graphs.back().launch(gpu);
    scores.push_back({.config = contender.config,
                      .error = sampled_error(gpu, sets.back().out, contender),
                      .copies = std::ssize(sets),
                      .launches = launches_for(sets)});
  }

  const std::vector<double> times = median_times(gpu, graphs, timed_rounds);
  for (std::size_t side = 0; side < scores.size(); ++side)
    scores[side].microseconds = times[side] / static_cast<double>(launches_for(sets));
  return scores;
}

}  // namespace barecuda::bench
