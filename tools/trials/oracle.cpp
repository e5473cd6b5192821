#include "trials/oracle.hpp"

#include <algorithm>
#include <cmath>

#include "trials/reference.hpp"

namespace barecuda::trials {
namespace {

using Index = std::int64_t;

double at(std::span<const double> values, Index index) { return values[static_cast<std::size_t>(index)]; }

struct Sum {
  double value = 0;
  double magnitude = 0;
  void add(double term) {
    value += term;
    magnitude += std::abs(term);
  }
};

template <class Spec>
Expected finish(const Spec& spec, Index index, Sum sum, double residual, double bias) {
  double per_term = 1e-6;
  if (spec.type != DType::f32) per_term = 4e-6;  // Tensor cores truncate as they add.
  if (spec.math == Math::tf32) per_term = 0x1p-9;
  const DType output = spec.output_type.value_or(spec.type);
  double rounding = 0x1p-22;
  if (output != DType::f32) rounding = output == DType::f16 ? 0x1p-11 : 0x1p-8;
  // Each step that is not fused rounds again, and GELU's slope reaches 1.13.
  const double parts = std::abs(sum.value) + std::abs(residual) + std::abs(bias);
  const double value = activated(spec.activation, sum.value + residual + bias, spec.negative_slope);
  return {static_cast<std::size_t>(index), value,
          1.2 * (per_term * sum.magnitude + 3 * rounding * std::max(parts, std::abs(value))) + 1e-7};
}

Index place(Layout layout, Index n, Index c, Index h, Index w, Index channels, Index height, Index width) {
  return layout == Layout::nchw ? ((n * channels + c) * height + h) * width + w
                                : ((n * height + h) * width + w) * channels + c;
}

Sum window(const Conv2d& spec, const HostOperands& host, Index n, Index k, Index p, Index q) {
  const Index channels = spec.c / spec.groups;
  const Index first = k / (spec.k / spec.groups) * channels;
  const Layout filter_layout = spec.filter_layout.value_or(spec.layout);
  Sum sum;
  for (Index r = 0; r < spec.r; ++r) {
    for (Index s = 0; s < spec.s; ++s) {
      const Index h = p * spec.stride.h + r * spec.dilation.h - spec.padding.h;
      const Index w = q * spec.stride.w + s * spec.dilation.w - spec.padding.w;
      if (h < 0 || h >= spec.h || w < 0 || w >= spec.w) continue;
      for (Index c = 0; c < channels; ++c) {
        sum.add(at(host.input, place(spec.layout, n, first + c, h, w, spec.c, spec.h, spec.w)) *
                at(host.weights, place(filter_layout, k, c, r, s, channels, spec.r, spec.s)));
      }
    }
  }
  return sum;
}

}  // namespace

MatrixSteps::MatrixSteps(const MatrixStrides& given, Batch batch, Index rows, Index columns)
    : row(given.row.value_or(columns)) {
  const Index matrix = std::max(rows * row, (rows - 1) * row + columns);
  inner = given.inner.value_or(matrix);
  outer = given.outer.value_or(std::max(matrix, inner * batch.inner));
  if (rows * columns * batch.outer * batch.inner == 0) return;
  span = static_cast<std::size_t>((batch.outer - 1) * outer + (batch.inner - 1) * inner + (rows - 1) * row +
                                  columns);
}

MatrixSteps a_steps(const Matmul& s) {
  return {s.a_strides, s.batch, s.a_transposed ? s.k : s.m, s.a_transposed ? s.m : s.k};
}
MatrixSteps b_steps(const Matmul& s) {
  return {s.b_strides, s.batch, s.b_transposed ? s.n : s.k, s.b_transposed ? s.k : s.n};
}
MatrixSteps out_steps(const Matmul& s) { return {s.out_strides, s.batch, s.m, s.n}; }

std::vector<Expected> oracle(const Matmul& spec, const HostOperands& host) {
  const MatrixSteps a = a_steps(spec), b = b_steps(spec), out = out_steps(spec);
  std::vector<Expected> expected;
  for (Index matrix = 0; matrix < spec.batch.outer * spec.batch.inner; ++matrix) {
    const auto where = [&](const MatrixSteps& steps, bool transposed, Index row, Index column) {
      if (transposed) std::swap(row, column);
      return matrix / spec.batch.inner * steps.outer + matrix % spec.batch.inner * steps.inner +
             row * steps.row + column;
    };
    const Index a_next = spec.a_transposed ? a.row : 1;
    const Index b_next = spec.b_transposed ? 1 : b.row;
    for (Index i = 0; i < spec.m; ++i) {
      for (Index j = 0; j < spec.n; ++j) {
        const Index a_first = where(a, spec.a_transposed, i, 0);
        const Index b_first = where(b, spec.b_transposed, 0, j);
        Sum sum;
        for (Index l = 0; l < spec.k; ++l) {
          sum.add(spec.alpha * at(host.input, a_first + l * a_next) * at(host.weights, b_first + l * b_next));
        }
        const Index index = where(out, false, i, j);
        expected.push_back(finish(spec, index, sum, spec.beta == 0 ? 0 : spec.beta * at(host.residual, index),
                                  spec.bias ? at(host.bias, j) : 0));
      }
    }
  }
  return expected;
}

std::vector<Expected> oracle(const Conv2d& spec, const HostOperands& host) {
  const Index height = (spec.h + 2 * spec.padding.h - spec.dilation.h * (spec.r - 1) - 1) / spec.stride.h + 1;
  const Index width = (spec.w + 2 * spec.padding.w - spec.dilation.w * (spec.s - 1) - 1) / spec.stride.w + 1;
  // Winograd's and Fourier's transforms spread the rounding of a whole tile over each of its outputs.
  const bool transforms = spec.engine == Engine::vendor && spec.r * spec.s > 1 && spec.type == DType::f32;
  const Index terms = spec.c / spec.groups * spec.r * spec.s;
  const double spread = transforms ? 4e-6 * std::sqrt(static_cast<double>(terms)) : 0;
  std::vector<Expected> expected;
  for (Index plane = 0; plane < spec.n * spec.k; ++plane) {
    for (Index pixel = 0; pixel < height * width; ++pixel) {
      const Index n = plane / spec.k, k = plane % spec.k, p = pixel / width, q = pixel % width;
      const Index index = place(spec.layout, n, k, p, q, spec.k, height, width);
      expected.push_back(finish(spec, index, window(spec, host, n, k, p, q),
                                spec.residual ? at(host.residual, index) : 0,
                                spec.bias ? at(host.bias, k) : 0));
      expected.back().tolerance += spread;
    }
  }
  return expected;
}

}  // namespace barecuda::trials
