#include "sim/cudnn/convolution.hpp"

#include <algorithm>
#include <numeric>

#include "sim/numbers.hpp"

namespace barecuda::sim::cudnn {
namespace {

const Node& first_operation(const Node& graph) {
  const auto found = graph.links.find(Attribute::graph_operations);
  require(found != graph.links.end() && !found->second.empty());
  require(found->second[0]->kind == dnn::Kind::convolution_op, dnn::Status::not_supported);
  return *found->second[0];
}

/// As dense FP32, channels last.
std::vector<float> channels_last(const Tensor& t, bool tf32) {
  const Elements elements(t.data, t.type, t.span());
  std::vector<float> values;
  const auto [count, channels, height, width] = t.extents;
  for (std::int64_t pixel = 0; pixel < count * height * width; ++pixel) {
    for (std::int64_t c = 0; c < channels; ++c) {
      const float value = elements[t.at(pixel / width / height, c, pixel / width % height, pixel % width)];
      values.push_back(tf32 ? to_tf32(value) : value);
    }
  }
  return values;
}

}  // namespace

Tensor::Tensor(const Node& node)
    : id(node.one(Attribute::tensor_id)), alignment(node.one<std::size_t>(Attribute::tensor_alignment)) {
  const auto given = node.one<dnn::DataType>(Attribute::tensor_type);
  if (given != dnn::DataType::f32) type = given == dnn::DataType::f16 ? DType::f16 : DType::bf16;
  std::ranges::copy(node.all(Attribute::tensor_dimensions, 4), extents.begin());
  std::ranges::copy(node.all(Attribute::tensor_strides, 4), strides.begin());
  require(std::ranges::min(extents) > 0 && alignment > 0);
}

Convolution::Convolution(const Node& graph)
    : x(first_operation(graph).link(Attribute::forward_x)),
      w(first_operation(graph).link(Attribute::forward_w)),
      y(first_operation(graph).link(Attribute::forward_y)) {
  const Node& geometry = first_operation(graph).link(Attribute::forward_convolution);
  require(geometry.one<dnn::ConvolutionMode>(Attribute::convolution_mode) ==
              dnn::ConvolutionMode::cross_correlation,
          dnn::Status::not_supported);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    stride[axis] = geometry.all(Attribute::convolution_strides, 2)[axis];
    padding[axis] = geometry.all(Attribute::convolution_pre_paddings, 2)[axis];
    dilation[axis] = geometry.all(Attribute::convolution_dilations, 2)[axis];
    const std::int64_t padded =
        x.extents[axis + 2] + padding[axis] + geometry.all(Attribute::convolution_post_paddings, 2)[axis];
    require(stride[axis] > 0 &&
            y.extents[axis + 2] ==
                (padded - dilation[axis] * (w.extents[axis + 2] - 1) - 1) / stride[axis] + 1);
  }
  require(x.type == w.type && y.extents[0] == x.extents[0] && y.extents[1] == w.extents[0] &&
          x.extents[1] % w.extents[1] == 0);
  for (const auto& operation : std::span(graph.links.at(Attribute::graph_operations)).subspan(1))
    take_pointwise(*operation);
  // A lone addend of the bias's shape is the bias.
  if (residual && !bias && residual->extents == std::array<std::int64_t, 4>{1, y.extents[1], 1, 1})
    std::swap(residual, bias);
}

void Convolution::take_pointwise(const Node& operation) {
  require(operation.kind == dnn::Kind::pointwise_op && !relu &&
              Tensor(operation.link(Attribute::pointwise_x)).id == y.id,
          dnn::Status::not_supported);
  y = Tensor(operation.link(Attribute::pointwise_y));
  const auto mode =
      operation.link(Attribute::pointwise_function).one<dnn::PointwiseMode>(Attribute::pointwise_mode);
  relu = mode == dnn::PointwiseMode::relu;
  if (relu) return;
  require(mode == dnn::PointwiseMode::add && !bias, dnn::Status::not_supported);
  (residual ? bias : residual).emplace(operation.link(Attribute::pointwise_b));
}

void Convolution::bind(const Node& variant_pack) {
  std::vector tensors{&x, &w, &y};
  if (residual) tensors.push_back(&*residual);
  if (bias) tensors.push_back(&*bias);
  const auto ids = variant_pack.all(Attribute::pack_ids, tensors.size());
  for (Tensor* tensor : tensors) {
    const auto place = static_cast<std::size_t>(std::ranges::find(ids, tensor->id) - ids.begin());
    require(place < ids.size());
    tensor->data = reinterpret_cast<void*>(variant_pack.all(Attribute::pack_pointers, ids.size())[place]);
    require(tensor->data != nullptr && aligned_to(tensor->data, tensor->alignment));
  }
}

float Convolution::sum(const float* image, const float* filter, std::int64_t p, std::int64_t q) const {
  const auto [filters, channels, rows, columns] = w.extents;
  float total = 0;
  for (std::int64_t tap = 0; tap < rows * columns; ++tap, filter += channels) {
    const std::int64_t row = p * stride[0] - padding[0] + tap / columns * dilation[0];
    const std::int64_t column = q * stride[1] - padding[1] + tap % columns * dilation[1];
    if (row < 0 || row >= x.extents[2] || column < 0 || column >= x.extents[3]) continue;
    total = std::inner_product(filter, filter + channels,
                               image + (row * x.extents[3] + column) * x.extents[1], total);
  }
  return total;
}

void Convolution::run(bool tf32) const {
  const std::vector<float> images = channels_last(x, tf32);
  const std::vector<float> filters = channels_last(w, tf32);
  const Elements out(y.data, y.type, y.span());
  const Elements residuals(residual ? residual->data : nullptr, y.type, y.span());
  const Elements biases(bias ? bias->data : nullptr, y.type, y.extents[1]);
  const auto [count, channels, height, width] = y.extents;
  const std::int64_t per_group = channels / (x.extents[1] / w.extents[1]);
  for (std::int64_t plane = 0; plane < count * channels; ++plane) {
    const std::int64_t n = plane / channels;
    const std::int64_t k = plane % channels;
    const float* image = images.data() + std::ssize(images) / count * n + k / per_group * w.extents[1];
    const float* filter = filters.data() + std::ssize(filters) / channels * k;
    for (std::int64_t pixel = 0; pixel < height * width; ++pixel) {
      const std::int64_t at = y.at(n, k, pixel / width, pixel % width);
      const float value = sum(image, filter, pixel / width, pixel % width) + residuals[at] + biases[k];
      out.store(at, relu ? std::fmax(value, 0.0F) : value);  // As in most real engines, NaN becomes 0.
    }
  }
}

}  // namespace barecuda::sim::cudnn
