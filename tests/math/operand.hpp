#pragma once

#include <barecuda/any_view.hpp>

#include <cstddef>
#include <initializer_list>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "trials/oracle.hpp"

namespace barecuda::test {

using trials::a_steps, trials::b_steps, trials::out_steps;
using trials::Expected, trials::HostOperands, trials::oracle;

/// The same sequence with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(std::int64_t n) { return between(1, n) == 1; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  /// From -1 to 1.
  std::vector<double> values(std::size_t count);

 private:
  std::mt19937_64 engine_;
};

/// Device memory between guard bands of NaN, with its values on the host.
class Operand {
 public:
  /// `values` are rounded to `type`. The view starts `offset` elements past a multiple of 256 bytes.
  Operand(const Stream& stream, DType type, std::vector<double> values, std::int64_t offset = 0);

  operator const AnyView&() const noexcept { return view_; }
  [[nodiscard]] const AnyView& view() const noexcept { return view_; }
  [[nodiscard]] std::span<const double> host() const noexcept { return values_; }
  /// Guard bands included.
  [[nodiscard]] std::vector<std::byte> download(const Stream& stream) const;
  /// Puts back the first values.
  void reset(const Stream& stream) const { whole_.copy_from(stream, bytes_); }

  /// Empty if the outputs are as expected and every other byte is untouched; else the first difference.
  [[nodiscard]] std::string difference(const Stream& stream, std::span<const Expected> expected) const;

 private:
  std::vector<double> values_;
  std::vector<std::byte> bytes_;
  std::size_t first_;
  AnyView whole_, view_;
};

}  // namespace barecuda::test
