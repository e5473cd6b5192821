#include "sim/cublaslt/product.hpp"

#include <numeric>
#include <vector>

#include "sim/numbers.hpp"

namespace barecuda::sim::cublaslt {
namespace {

/// One matrix of a batch, with the summed axis innermost.
std::vector<float> packed(const void* data, const raw::lt::Layout& layout, std::int64_t matrix,
                          bool sums_rows, bool tf32) {
  const Elements elements(data, layout.type, layout.span());
  std::vector<float> values(static_cast<std::size_t>(layout.rows * layout.columns));
  for (std::int64_t column = 0; column < layout.columns; ++column) {
    for (std::int64_t row = 0; row < layout.rows; ++row) {
      const float x = elements[matrix * layout.batch_stride + column * layout.ld + row];
      values[static_cast<std::size_t>(sums_rows ? column * layout.rows + row
                                                : row * layout.columns + column)] = tf32 ? to_tf32(x) : x;
    }
  }
  return values;
}

Activation activation_of(std::uint32_t epilogue) {
  if ((epilogue & raw::lt::epilogue::relu) != 0) return Activation::relu;
  return (epilogue & raw::lt::epilogue::gelu) != 0 ? Activation::gelu_tanh : Activation::none;
}

}  // namespace

void Product::operator()() const {
  const std::int64_t m = d_layout.rows;
  const std::int64_t k = depth();
  const bool has_bias = (operation.epilogue & raw::lt::epilogue::bias) != 0;
  const Elements biases(has_bias ? operation.bias : nullptr, d_layout.type, m);
  const Elements cs(beta != 0 ? c : nullptr, c_layout.type, c_layout.span());
  const Elements ds(d, d_layout.type, d_layout.span());
  const Elements partials(splits > 1 ? workspace : nullptr, partial_type, splits * m * d_layout.columns);

  const auto dot = [&](const float* x, const float* y, std::int64_t slot) {
    if (splits == 1) return std::inner_product(x, x + k, y, 0.0F);
    float sum = 0;
    for (std::int64_t part = 0; part < splits; ++part) {
      const std::int64_t begin = k * part / splits;
      partials.store(slot * splits + part,
                     std::inner_product(x + begin, x + k * (part + 1) / splits, y + begin, 0.0F));
      sum += partials[slot * splits + part];
    }
    return sum;
  };
  for (std::int64_t matrix = 0; matrix < d_layout.batch; ++matrix) {
    const auto as = packed(a, a_layout, matrix, operation.transpose_a == raw::blas::Transpose::yes, tf32);
    const auto bs = packed(b, b_layout, matrix, operation.transpose_b == raw::blas::Transpose::no, tf32);
    for (std::int64_t j = 0; j < d_layout.columns; ++j) {
      for (std::int64_t i = 0; i < m; ++i) {
        const float x = alpha * dot(as.data() + i * k, bs.data() + j * k, j * m + i) +
                        beta * cs[matrix * c_layout.batch_stride + j * c_layout.ld + i] + biases[i];
        ds.store(matrix * d_layout.batch_stride + j * d_layout.ld + i,
                 activated(x, activation_of(operation.epilogue)));
      }
    }
  }
}

}  // namespace barecuda::sim::cublaslt
