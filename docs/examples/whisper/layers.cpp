#include "layers.hpp"

namespace whisper {

Tensor Affine::project(const bc::Stream& stream, const Tensor& x, const ops::InputNorm& norm,
                       bc::Activation activation) const {
  Tensor out = empty(stream, {x.shape()[0], x.shape()[1], weight.shape()[0]});
  ops::linear(stream, x, weight, out, {.norm = norm, .bias = bias, .activation = activation});
  return out;
}

void Affine::project_onto(const bc::Stream& stream, const Tensor& x, const Tensor& sum) const {
  ops::linear(stream, x, weight, sum, {.bias = bias, .residual = sum});
}

Tensor Loader::tensor(const std::string& name, const bc::Shape& shape) const {
  Tensor loaded = empty(stream, shape);
  source(prefix + name, loaded);
  return loaded;
}

Affine Loader::affine(const std::string& name, const bc::Shape& shape) const {
  return {tensor(name + ".weight", shape), tensor(name + ".bias", {shape[0]})};
}

ops::InputNorm Loader::norm(const std::string& name) const {
  const auto [weight, bias] = affine(name, {width});
  return {ops::Norm::layer, weight, bias};
}

Affine Loader::packed(std::initializer_list<std::string> names) const {
  const auto rows = std::ssize(names) * width;
  Affine all{empty(stream, {rows, width}), bc::DeviceTensor<bc::Half>::zeros(stream, {rows})};
  for (int row = 0; const std::string& name : names) {
    source(prefix + name + ".weight", all.weight.slice(0, row, row + width));
    if (name != "k_proj")  // A bias of the keys would cancel in the softmax, so the model has none.
      source(prefix + name + ".bias", all.bias.slice(0, row, row + width));
    row += width;
  }
  return all;
}

FeedForward::FeedForward(const Loader& layer, int inner_width)
    : norm(layer.norm("final_layer_norm")),
      up(layer.affine("fc1", {inner_width, layer.width})),
      down(layer.affine("fc2", {layer.width, inner_width})) {}

void FeedForward::add_to(const bc::Stream& stream, const Tensor& x) const {
  down.project_onto(stream, up.project(stream, x, norm, bc::Activation::gelu_erf), x);
}

Tensor heads_of(const Tensor& packed, int heads, int part, int parts) {
  const bc::Shape& shape = packed.shape();
  return packed.reshape({shape[0], shape[1], parts, heads, shape[2] / parts / heads})
      .select(2, part)
      .permute({0, 2, 1, 3});
}

Tensor attend(const bc::Stream& stream, const Tensor& q, const Tensor& keys_and_values,
              const ops::AttentionOptions& options) {
  const auto heads = static_cast<int>(q.shape()[1]);
  Tensor out = empty(stream, {q.shape()[0], q.shape()[2], heads * q.shape()[3]});
  ops::attention(stream, q, heads_of(keys_and_values, heads, 0, 2), heads_of(keys_and_values, heads, 1, 2),
                 heads_of(out, heads), options);
  return out;
}

}  // namespace whisper
