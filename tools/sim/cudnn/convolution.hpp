#pragma once

#include <barecuda/dtype.hpp>

#include <array>
#include <optional>

#include "sim/cudnn/node.hpp"

namespace barecuda::sim::cudnn {

struct Tensor {
  explicit Tensor(const Node& node);
  [[nodiscard]] std::int64_t at(std::int64_t n, std::int64_t c, std::int64_t h, std::int64_t w) const {
    return n * strides[0] + c * strides[1] + h * strides[2] + w * strides[3];
  }
  [[nodiscard]] std::int64_t span() const {
    return at(extents[0] - 1, extents[1] - 1, extents[2] - 1, extents[3] - 1) + 1;
  }

  std::int64_t id;
  std::size_t alignment;
  DType type = DType::f32;
  std::array<std::int64_t, 4> extents{}, strides{};
  void* data = nullptr;
};

/// An operation graph of the one pattern that is simulated: convolution [+ residual] [+ bias] [+ ReLU].
struct Convolution {
  /// Throws "not supported" for any other graph.
  explicit Convolution(const Node& graph);
  void bind(const Node& variant_pack);
  void run(bool tf32) const;

  Tensor x, w, y;
  std::optional<Tensor> residual, bias;
  bool relu = false;
  std::array<std::int64_t, 2> stride{}, padding{}, dilation{};

 private:
  void take_pointwise(const Node& operation);
  [[nodiscard]] float sum(const float* image, const float* filter, std::int64_t p, std::int64_t q) const;
};

}  // namespace barecuda::sim::cudnn
