// One seeded call of an operation, with its operands and its FP64 answer.
#pragma once

#include <barecuda/gpu.hpp>

#include <deque>
#include <functional>
#include <initializer_list>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "trials/tensor.hpp"

namespace barecuda::trials {

/// How a trial lays its tensors out.
enum class Arrangement {
  dense,       ///< Row-major, and aligned to 256 bytes.
  padded,      ///< With gaps between rows that keep their alignment.
  misaligned,  ///< Row-major, but starting anywhere.
  scattered,   ///< With the axes in any order, steps along them, and any start.
};

/// How far an element is from its answer, and how far it may be. A wrong NaN is infinitely far.
struct Deviation {
  double error = 0;
  double limit = 0;

  /// The one that takes more of its limit.
  static std::optional<Deviation> worse(std::optional<Deviation> a, std::optional<Deviation> b);
};

/// A scenario draws its sizes and options from a trial, asks it for tensors, and tells it what to `run` and
/// what to `expect`. Whatever is not expected to change must not, guard bands included.
class Trial {
 public:
  Trial(const Gpu& gpu, std::uint64_t seed, Arrangement arrangement, bool empty = false);

  [[nodiscard]] const Gpu& gpu() const noexcept { return gpu_; }
  /// The simulator is too slow for large problems.
  [[nodiscard]] bool simulated() const noexcept { return gpu_.driver().provider != "nvidia"; }

  /// Both ends included. Draws are the same with every standard library.
  std::int64_t between(std::int64_t low, std::int64_t high);
  bool one_in(std::int64_t n) { return between(1, n) == 1; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  /// From 1 to `most`, or 0 in a trial of empty work. Give it to an axis that every output has.
  std::int64_t batch(std::int64_t most) { return empty_ ? 0 : between(1, most); }
  /// From 1 to about `most`, with small values as likely as large ones, and half the time a multiple of 8.
  std::int64_t length(std::int64_t most);
  /// In most trials this is always one floating type. In the others, each call draws afresh.
  DType float_type();
  /// Uniform between the bounds.
  Numbers numbers(std::size_t count, double low, double high);

  const Tensor& tensor(DType type, const Shape& shape, Numbers values);
  const Tensor& uniform(DType type, const Shape& shape, double low = -1, double high = 1) {
    return tensor(type, shape, numbers(shape.size(), low, high));
  }
  /// `i32` values, both ends included.
  const Tensor& integers(const Shape& shape, std::int64_t low, std::int64_t high);
  /// It starts as NaN or -1.
  const Tensor& output(DType type, const Shape& shape) { return tensor(type, shape, {}); }

  /// Capture tensors by reference and the rest by value, since it runs after the scenario has returned.
  void run(std::function<void(const Stream&)> operation) { operation_ = std::move(operation); }
  /// An element may be off by its type's rounding, and by `absolute` plus `relative` times its size.
  void expect(const Tensor& tensor, Numbers answer, double absolute = 0, double relative = 0);
  /// The same with a tolerance for each element.
  void expect(const Tensor& tensor, Numbers answer, Numbers tolerances);
  /// For a result that is not one fixed answer. `judge` returns what is wrong, or nothing.
  void expect(const Tensor& tensor, std::function<std::string(const Numbers&)> judge);

  // The rest is for those who run scenarios.
  void enqueue(const Stream& stream) const { operation_(stream); }
  void reset(const Stream& stream) const;
  void make_outputs_read_only();
  using Memory = std::vector<std::vector<std::byte>>;
  [[nodiscard]] Memory download(const Stream& stream) const;
  /// Empty if all is as expected, or else the first difference.
  [[nodiscard]] std::string problem(const Memory& memory) const;
  /// The worst of all elements that have a fixed answer.
  [[nodiscard]] std::optional<Deviation> deviation(const Memory& memory) const;
  [[nodiscard]] bool untouched(const Memory& memory) const;
  [[nodiscard]] std::string description() const;

 private:
  struct Member {
    Tensor tensor;
    std::function<std::string(const Numbers&)> judge{};
    Numbers answer{};
    Numbers tolerances{};

    [[nodiscard]] Deviation deviation(std::size_t index, double got) const;
  };
  Member& member_of(const Tensor& tensor);

  Gpu gpu_;
  std::mt19937_64 engine_;
  Arrangement arrangement_;
  bool empty_;
  bool mixes_types_ = one_in(4);
  DType float_type_ = among({DType::f32, DType::f16, DType::bf16});
  std::deque<Member> members_;
  std::function<void(const Stream&)> operation_;
};

using Scenario = std::function<void(Trial&)>;

}  // namespace barecuda::trials
