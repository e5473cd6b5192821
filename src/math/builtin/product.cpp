#include "math/builtin/product.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "base/text.hpp"

namespace barecuda::builtin {
namespace {

bool all_divide_by(int64_t elements, std::initializer_list<int64_t> strides) {
  return std::ranges::all_of(strides, [&](int64_t stride) { return stride % elements == 0; });
}

Access access_of_matrix(const Product& product, const gemm::Operand& operand) {
  if (operand.k_stride != 1) return operand.row_stride == 1 ? Access::across_rows : Access::within_rows;
  return all_divide_by(product.vector(),
                       {product.problem.k, operand.row_stride, operand.batch.outer, operand.batch.inner})
             ? Access::vectors
             : Access::within_rows;
}

Access access_of_image(const Product& product) {
  const gemm::Window& w = product.problem.window;
  if (product.problem.a.k_stride != 1) return Access::across_rows;
  return w.channels_last &&
                 all_divide_by(product.vector(), {w.channels.value, w.x.pitch, w.y.pitch, w.image_stride})
             ? Access::vectors
             : Access::within_rows;
}

bool output_takes_vectors(const Product& product, int elements) {
  const gemm::Placement& at = product.problem.epilogue.at;
  return at.column_stride == 1 && all_divide_by(elements, {product.problem.n, at.row_stride, at.image_stride,
                                                           at.batch.outer, at.batch.inner});
}

/// TMA's limits on a four-axis image.
bool is_mappable_axis(const gemm::WindowAxis& axis, int outputs, int taps) {
  const int beyond = overhang(axis, outputs);
  return axis.stride <= 8 && std::abs(axis.padding) <= 127 && beyond >= -128 && beyond <= 127 &&
         int64_t{taps - 1} * axis.dilation <= 255;
}

}  // namespace

void classify(Product& product) {
  gemm::Problem& p = product.problem;
  p.a.access = p.window.enabled ? access_of_image(product) : access_of_matrix(product, p.a);
  p.b.access = access_of_matrix(product, p.b);
  if (p.b.access == Access::across_rows &&
      all_divide_by(product.vector(), {p.n, p.b.k_stride, p.b.batch.outer, p.b.batch.inner})) {
    p.b.access = Access::column_vectors;
  }
  if (output_takes_vectors(product, 4)) {
    p.epilogue.access = Access::vectors;
  } else {
    const gemm::Placement& d = p.epilogue.at;
    p.epilogue.access = d.column_stride != 1 && d.row_stride == 1 ? Access::across_rows : Access::within_rows;
  }
}

bool is_mappable(const Product& product) {
  const gemm::Problem& p = product.problem;
  const bool n_major = p.b.access == Access::column_vectors && product.element_bytes() == 2;
  if (p.a.access != Access::vectors || (p.b.access != Access::vectors && !n_major)) return false;
  if (!p.window.enabled) return true;
  // A copy that ran past its group's channels would bring the next group's, and with them any infinities.
  const int granule = (product.element_bytes() == 2 ? 64 : 128) / product.element_bytes();
  const gemm::Window& w = p.window;
  return (product.batches.inner == 1 || w.channels.value % granule == 0) &&
         is_mappable_axis(w.x, w.output_width.value, w.filter_width.value) &&
         is_mappable_axis(w.y, product.output_height(), w.taps.value / w.filter_width.value);
}

bool has_mappable_output(const Product& product) {
  const gemm::Epilogue& e = product.problem.epilogue;
  const bool activates = e.activation <= gemm::Function::relu || product.element_bytes() == 2;
  return activates && e.image_rows.value == INT32_MAX && !e.widens &&
         output_takes_vectors(product, product.vector());
}

std::string to_string(const Config& config) {
  constexpr std::array families{"tiled", "hopper", "gemv", "depthwise", "pipelined"};
  constexpr std::array stagings{"", " aligned", " folded"};
  std::string text = detail::cat(families.at(static_cast<std::size_t>(config.family)), ' ', config.rows, 'x',
                                 config.columns);
  if (config.splits > 1) text += detail::cat(" split ", config.splits);
  if (config.streams) text += " stream-k";
  if (config.residents > 1) text += detail::cat(" resident ", config.residents);
  if (config.cluster_size() > 1)
    text += detail::cat(" cluster ", config.cluster_rows, 'x', config.cluster_columns);
  return text + stagings.at(static_cast<std::size_t>(config.staging));
}

std::string to_string(Mode mode) {
  constexpr std::array names{"fp32", "tf32", "tf32x3", "fp16", "bf16"};
  return names.at(static_cast<std::size_t>(mode));
}

}  // namespace barecuda::builtin
