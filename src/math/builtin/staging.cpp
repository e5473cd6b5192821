#include "math/builtin/staging.hpp"

#include <algorithm>
#include <numeric>

namespace barecuda::builtin {
namespace {

using CopyAxis = gemm::Repack::Axis;

CopyAxis copy_axis(int64_t stride, int64_t extent, int64_t padded, int padding = 0) {
  return {stride, static_cast<int>(extent), padding, divisor(std::min<int64_t>(padded, INT32_MAX))};
}

class Stager {
 public:
  explicit Stager(const Product& product) : staged_{.product = product} {}

  std::optional<Staged> align() {
    gemm::Problem& p = staged_.product.problem;
    if (p.epilogue.gated) return std::nullopt;
    if (p.window.enabled) {
      const int64_t channels = round_up(p.window.channels.value, vector());
      if (staged_.product.batches.inner > 1 && channels != p.window.channels.value) return std::nullopt;
      const bool pads = channels != p.window.channels.value;
      if (pads || !is_aligned_image()) copy_image(channels, p.window.x.extent, 0);
      if (pads || !p.window.channels_last || p.b.access != Access::vectors) {
        copy_filters(channels, p.window.filter_width.value);
      }
      set_filter(channels, p.window.filter_width.value);
    } else {
      if (p.a.access != Access::vectors) copy_matrix(p.a, p.m);
      if (p.b.access != Access::vectors) copy_matrix(p.b, p.n);
      set_k(round_up(p.k, vector()));
    }
    classify(staged_.product);
    return finish();
  }

  std::optional<Staged> fold() {
    gemm::Problem& p = staged_.product.problem;
    gemm::Window& w = p.window;
    const int taps = w.filter_width.value;
    const bool thin = w.channels.value * staged_.product.element_bytes() < gemm::k_block_bytes / 2;
    if (!w.enabled || !thin || taps == 1 || w.x.dilation != 1 || staged_.product.batches.inner > 1) {
      return std::nullopt;
    }
    // Every window must start on a vector, and so must every line of the image and of a filter.
    const int64_t channels = round_up(w.channels.value, vector() / std::gcd(vector(), w.x.stride));
    const int64_t whole = vector() / std::gcd<int64_t>(vector(), channels);
    copy_image(channels, round_up(int64_t{w.output_width.value - 1} * w.x.stride + taps, whole), w.x.padding);
    copy_filters(channels, round_up(taps, whole));
    w.x = {.pitch = w.x.stride * channels, .extent = w.output_width.value};
    set_filter(channels * taps, 1);
    p.a.access = p.b.access = Access::vectors;
    return finish();
  }

 private:
  [[nodiscard]] int vector() const { return staged_.product.vector(); }

  [[nodiscard]] bool is_aligned_image() const {
    Product reordered = staged_.product;
    reordered.problem.window.channels_last = true;
    classify(reordered);
    return reordered.problem.a.access == Access::vectors;
  }

  [[nodiscard]] std::optional<Staged> finish() const {
    if (too_large_ || (staged_.input.vectors == 0 && staged_.weights.vectors == 0)) return std::nullopt;
    return staged_;
  }

  void set_k(int64_t k) {
    too_large_ = too_large_ || k > INT32_MAX / 2;
    staged_.product.problem.k = static_cast<int>(k);
  }

  void set_filter(int64_t channels, int width) {
    gemm::Window& w = staged_.product.problem.window;
    w.taps = divisor(int64_t{w.taps.value / w.filter_width.value} * width);
    w.filter_width = divisor(width);
    w.channels = divisor(channels);
    w.channels_last = true;
    set_k(channels * w.taps.value);
  }

  /// Plans a dense copy of the operand, and gives the elements in one `middle` slice of that.
  int64_t copy(gemm::Operand& operand, int64_t outer, gemm::Repack job) {
    const int64_t slice = int64_t{job.row.padded.value} * job.element.padded.value;
    const int64_t slices = outer * job.middle.padded.value;
    gemm::Repack& planned = &operand == &staged_.product.problem.a ? staged_.input : staged_.weights;
    if (slice > INT32_MAX / 2 / slices) {
      planned.vectors = INT32_MAX;
      return 0;
    }
    job.slice_vectors = divisor(slice / vector());
    job.row_vectors = job.element.padded.value / vector();
    job.vectors = static_cast<int>(slices * slice / vector());
    job.transposes =
        job.row.stride == 1 && job.element.stride != 1 && job.element.padded.value % vector() == 0;
    planned = job;
    operand.k_stride = 1;
    return slice;
  }

  void copy_matrix(gemm::Operand& matrix, int rows) {
    const Product& product = staged_.product;
    const int64_t k = round_up(product.problem.k, vector());
    const int outer = matrix.batch.outer == 0 ? 1 : product.batches.outer;
    const int inner = matrix.batch.inner == 0 ? 1 : product.batches.inner;
    const int64_t slice = copy(matrix, outer,
                               {.outer_stride = matrix.batch.outer,
                                .middle = copy_axis(matrix.batch.inner, inner, inner),
                                .row = copy_axis(matrix.row_stride, rows, rows),
                                .element = copy_axis(matrix.k_stride, product.problem.k, k)});
    matrix.row_stride = k;
    matrix.batch = {outer == 1 ? 0 : inner * slice, inner == 1 ? 0 : slice};
  }

  void copy_image(int64_t channels, int64_t width, int padding) {
    gemm::Operand& image = staged_.product.problem.a;
    gemm::Window& w = staged_.product.problem.window;
    const int64_t groups = staged_.product.batches.inner;
    const int64_t line =
        copy(image, staged_.product.images(),
             {.outer_stride = w.image_stride,
              .middle = copy_axis(w.y.pitch, w.y.extent, w.y.extent),
              .row = copy_axis(w.x.pitch, w.x.extent, width, padding),
              .element = copy_axis(image.k_stride, groups * w.channels.value, groups * channels)});
    image.batch.inner = groups == 1 ? 0 : channels;
    w.x.pitch = groups * channels;
    w.y.pitch = line;
    w.image_stride = line * w.y.extent;
  }

  void copy_filters(int64_t channels, int64_t padded_width) {
    gemm::Problem& p = staged_.product.problem;
    const gemm::Window& w = p.window;
    const int64_t groups = staged_.product.batches.inner;
    const int width = w.filter_width.value;
    const int height = w.taps.value / width;
    const int64_t tap = w.channels_last ? w.channels.value : 1;
    const int64_t line =
        copy(p.b, groups * p.n,
             {.outer_stride = p.b.row_stride,
              .middle = copy_axis(width * tap, height, height),
              .row = copy_axis(tap, width, padded_width),
              .element = copy_axis(w.channels_last ? 1 : w.taps.value, w.channels.value, channels)});
    p.b.row_stride = height * line;
    p.b.batch.inner = groups == 1 ? 0 : p.n * p.b.row_stride;
  }

  Staged staged_;
  bool too_large_ = false;
};

}  // namespace

std::optional<Staged> stage(const Product& product, Staging staging) {
  if (staging == Staging::none) return Staged{.product = product};
  Stager stager(product);
  return staging == Staging::align ? stager.align() : stager.fold();
}

}  // namespace barecuda::builtin
