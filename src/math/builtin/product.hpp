// A matrix product or a convolution in the one form that the built-in kernels know, and ways to run it.
// Everything here is plain data: choosing a kernel and laying out its launch need no GPU.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "kernels-embedded/gemm/tiles.hpp"
#include "math/builtin/hardware.hpp"

namespace barecuda::builtin {

using gemm::Access;
using gemm::Divisor;
using gemm::Mode;
using std::int64_t;

constexpr int64_t ceil_div(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }
constexpr Divisor divisor(int64_t value) { return Divisor::of(value < 1 ? 1 : static_cast<int>(value)); }

struct Product {
  Mode mode = Mode::fp32;
  gemm::Problem problem{};  ///< Its schedule is left to the config, and its accesses to `classify`.
  gemm::Batch batches{1, 1};
  bool adds_c = false;
  bool pinned = false;  ///< A row's bits may not depend on m.

  [[nodiscard]] int element_bytes() const { return gemm::bytes_of(gemm::scalar_of(mode)); }
  [[nodiscard]] int vector() const { return gemm::vector_bytes / element_bytes(); }
  [[nodiscard]] int64_t batch_count() const { return int64_t{batches.outer} * batches.inner; }
  [[nodiscard]] int images() const { return problem.m / problem.window.output_pixels.value; }
  [[nodiscard]] int output_height() const {
    return problem.window.output_pixels.value / problem.window.output_width.value;
  }
};

/// How far the last window's first tap lies past the last pixel.
constexpr int overhang(const gemm::WindowAxis& axis, int outputs) {
  return (outputs - 1) * axis.stride - axis.padding - (axis.extent - 1);
}

/// Sets how each operand is accessed, from its strides. All of them start on a vector.
void classify(Product& product);

/// Whether TMA can read both operands as they lie.
[[nodiscard]] bool is_mappable(const Product& product);

/// Whether it can also write the result, which leaves a bias, C and the activation to the kernel.
[[nodiscard]] bool has_mappable_output(const Product& product);

enum class Family { tiled, hopper, gemv, depthwise, pipelined };

/// How operands are copied to the workspace first.
enum class Staging {
  none,
  align,  ///< Those that vectors cannot read become dense, aligned and contiguous along k.
  fold,   ///< A thin image is padded so that a whole filter row reads as the channels of one tap.
};

struct Config {
  Family family = Family::tiled;
  int rows = 0;
  int columns = 0;
  int splits = 1;
  int residents = 1;  ///< CTAs that one SM's shared memory is divided between.
  int cluster_rows = 1;
  int cluster_columns = 1;
  Staging staging = Staging::none;
  bool streams =
      false;  ///< Stream-K: the tiles that would leave a wave short are shared out between all CTAs.

  [[nodiscard]] int cluster_size() const { return cluster_rows * cluster_columns; }
  friend auto operator<=>(const Config&, const Config&) = default;
};

/// "hopper 128x64 split 2 resident 2 aligned". Tuning files hold it, so a text keeps its meaning.
[[nodiscard]] std::string to_string(const Config& config);

/// The name of the mode, and of the kernel area that holds it.
[[nodiscard]] std::string to_string(Mode mode);

}  // namespace barecuda::builtin
