#include "weights.hpp"

#include <cmath>
#include <stdexcept>

namespace resnet {
namespace {

template <class T>
void upload_as(const bc::Stream& stream, std::span<const float> values, const bc::AnyView& to) {
  bc::TensorView<T>(to).copy_from(stream, std::vector<T>(values.begin(), values.end()));
}

[[noreturn]] void refuse_tensor(const std::string& name, const std::string& problem) {
  throw std::runtime_error("tensor '" + name + "' " + problem +
                           "; pass the weights of a plain ResNet, such as timm/resnet18.a1_in1k");
}

}  // namespace

void upload(const bc::Stream& stream, std::span<const float> values, const bc::AnyView& to) {
  if (to.dtype() == bc::DType::f16) return upload_as<bc::Half>(stream, values, to);
  if (to.dtype() == bc::DType::bf16) return upload_as<bc::BFloat16>(stream, values, to);
  bc::TensorView<float>(to).copy_from(stream, values);
}

bc::Shape Weights::shape_of(const std::string& name, std::size_t rank) const {
  const bc::Shape shape = file_.info(name).shape;
  if (shape.rank() != rank || shape.size() == 0) refuse_tensor(name, "has shape " + to_string(shape));
  return shape;
}

std::vector<float> Weights::read(const std::string& name, std::size_t size) {
  std::vector<float> values = file_.read<float>(name, bc::Convert::floats);
  if (values.size() != size)
    refuse_tensor(name, "has " + std::to_string(values.size()) + " elements, not " + std::to_string(size));
  read_.insert(name);
  return values;
}

Weights::Layer Weights::folded(const std::string& conv, const std::string& norm) {
  constexpr double epsilon = 1e-5;
  const bc::Shape shape = shape_of(conv + ".weight", 4);
  const auto filters = static_cast<std::size_t>(shape[0]);
  Layer layer{shape, read(conv + ".weight", shape.size()), read(norm + ".bias", filters)};
  const std::vector<float> gain = read(norm + ".weight", filters);
  const std::vector<float> mean = read(norm + ".running_mean", filters);
  const std::vector<float> variance = read(norm + ".running_var", filters);
  const std::size_t taps = shape.size() / filters;
  for (std::size_t k = 0; k < filters; ++k) {
    const auto scale = static_cast<float>(gain[k] / std::sqrt(variance[k] + epsilon));
    for (float& weight : std::span(layer.weight).subspan(k * taps, taps)) weight *= scale;
    layer.bias[k] -= mean[k] * scale;
  }
  return layer;
}

Weights::Layer Weights::linear(const std::string& name) {
  const bc::Shape shape = shape_of(name + ".weight", 2);
  return {shape, read(name + ".weight", shape.size()),
          read(name + ".bias", static_cast<std::size_t>(shape[0]))};
}

void Weights::require_all_read() const {
  for (const bc::StoredTensor& tensor : file_.tensors()) {
    if (!read_.contains(tensor.name) && !tensor.name.ends_with(".num_batches_tracked")) {
      refuse_tensor(tensor.name, "belongs to a layer that this program does not know");
    }
  }
}

}  // namespace resnet
