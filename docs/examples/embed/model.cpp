#include "model.hpp"

#include <array>
#include <barecuda/ops.hpp>
#include <cmath>
#include <string>

namespace embed {

namespace ops = bc::ops;

/// Every tensor goes into a shape taken from the config, so a file that disagrees with it is refused.
class Model::Loader {
 public:
  Loader(const bc::Stream& stream, const bc::Safetensors& file, const Config& config, bc::DType type)
      : stream_(stream), file_(file), config_(config), type_(type) {}

  [[nodiscard]] bc::AnyView tensor(const std::string& name, const bc::Shape& shape) const {
    auto loaded = bc::AnyView::uninitialized(stream_, type_, shape);
    file_.upload_into(stream_, prefix_ + name, loaded, bc::Convert::floats);
    return loaded;
  }

  [[nodiscard]] Affine affine(const std::string& name, const bc::Shape& shape) const {
    return {tensor(name + ".weight", shape), tensor(name + ".bias", {shape[0]})};
  }

  /// The three projections as one layer.
  [[nodiscard]] Affine qkv(const std::string& name) const {
    const int width = config_.width;
    const int heads = config_.heads;
    const bc::AnyView weight = zeros({3, heads, padded_depth_, width});
    const bc::AnyView bias = zeros({3, heads, padded_depth_});
    for (int index = 0; const char* part : {".query", ".key", ".value"}) {
      const Affine stored = affine(name + part, {width, width});
      weight.select(0, index)
          .slice(1, 0, depth_)
          .copy_from(stream_, stored.weight.reshape({heads, depth_, width}));
      bias.select(0, index++).slice(1, 0, depth_).copy_from(stream_, stored.bias.reshape({heads, depth_}));
    }
    return {weight.reshape({bias.size(), width}), bias.reshape({bias.size()})};
  }

  /// The layer that reads the heads.
  [[nodiscard]] Affine from_heads(const std::string& name) const {
    const int width = config_.width;
    const Affine stored = affine(name, {width, width});
    const bc::AnyView weight = zeros({width, config_.heads, padded_depth_});
    weight.slice(2, 0, depth_).copy_from(stream_, stored.weight.reshape({width, config_.heads, depth_}));
    return {weight.reshape({width, config_.heads * padded_depth_}), stored.bias};
  }

 private:
  [[nodiscard]] bc::AnyView zeros(const bc::Shape& shape) const {
    auto made = bc::AnyView::uninitialized(stream_, type_, shape);
    made.reinterpret(bc::DType::u8).fill(stream_, std::array{std::byte{}});
    return made;
  }

  const bc::Stream& stream_;
  const bc::Safetensors& file_;
  const Config& config_;
  bc::DType type_;
  std::string prefix_ = file_.contains("bert.embeddings.word_embeddings.weight") ? "bert." : "";
  int depth_ = config_.width / config_.heads;
  /// Attention takes depths that are multiples of 8, so the heads of a model such as TinyBERT get zeros.
  int padded_depth_ = (depth_ + 7) / 8 * 8;
};

Model::Model(const bc::Stream& stream, const bc::MatmulPlanner& planner, const Config& config,
             const bc::Safetensors& file, Precision precision)
    : config_(config), precision_(precision), planner_(planner) {
  const int width = config.width;
  const Loader load(stream, file, config, precision.type);
  words_ = load.tensor("embeddings.word_embeddings.weight", {config.vocabulary, width});
  places_ = load.tensor("embeddings.position_embeddings.weight", {config.positions, width});
  const auto segments = load.tensor("embeddings.token_type_embeddings.weight", {config.segments, width});
  ops::binary(stream, ops::Binary::add, places_, segments.select(0, 0), places_);
  unit_ = bc::DeviceTensor<float>::upload(
      stream, std::vector(static_cast<std::size_t>(width), 1 / std::sqrt(static_cast<float>(width))));
  norm_ = load.affine("embeddings.LayerNorm", {width});
  for (int index = 0; index < config.layers; ++index) {
    const std::string layer = "encoder.layer." + std::to_string(index) + '.';
    layers_.push_back({load.qkv(layer + "attention.self"), load.from_heads(layer + "attention.output.dense"),
                       load.affine(layer + "attention.output.LayerNorm", {width}),
                       load.affine(layer + "intermediate.dense", {config.inner_width, width}),
                       load.affine(layer + "output.dense", {width, config.inner_width}),
                       load.affine(layer + "output.LayerNorm", {width})});
  }
}

// Tensors are allocated and dropped freely: inside a capture their memory is reused from layer to layer.
void Model::encode(const bc::Stream& stream, const bc::AnyView& requests, int length,
                   const bc::AnyView& vectors) const {
  const bc::AnyView lengths = requests.select(1, 0);
  const auto x = bc::AnyView::uninitialized(stream, precision_.type, {lengths.size(), length, config_.width});
  ops::gather_rows(stream, words_, requests.slice(1, 1, 1 + length), x);
  add_and_normalize(stream, x, places_.restride(x.shape(), std::array<std::int64_t, 3>{0, config_.width, 1}),
                    norm_);
  for (const Layer& layer : layers_) {
    const bc::AnyView context = attend(stream, linear(stream, x, layer.qkv), lengths);
    add_and_normalize(stream, x, linear(stream, context, layer.attention_out), layer.attention_norm);
    const bc::AnyView inner = linear(stream, x, layer.up, bc::Activation::gelu_erf);
    add_and_normalize(stream, x, linear(stream, inner, layer.down), layer.output_norm);
  }
  ops::reduce(stream, ops::Reduction::mean, x, vectors, {.axis = 1, .lengths = lengths});
  ops::rms_norm(stream, vectors, unit_, vectors, {.epsilon = 1e-24F});
}

bc::AnyView Model::linear(const bc::Stream& stream, const bc::AnyView& x, const Affine& layer,
                          bc::Activation activation) const {
  auto y = bc::AnyView::uninitialized(stream, x.dtype(), {x.shape()[0], x.shape()[1], layer.bias.size()});
  ops::linear(stream, x, layer.weight, y,
              {.bias = layer.bias, .activation = activation, .math = precision_.math, .planner = planner_});
  return y;
}

/// The heads are strided views of the packed buffer, so nothing is split, transposed or joined in memory.
bc::AnyView Model::attend(const bc::Stream& stream, const bc::AnyView& qkv,
                          const bc::AnyView& lengths) const {
  const bc::Shape& shape = qkv.shape();
  const int heads = config_.heads;
  const std::int64_t depth = shape[2] / 3 / heads;
  const auto parts = qkv.reshape({shape[0], shape[1], 3, heads, depth}).permute({2, 0, 3, 1, 4});
  const auto context = bc::AnyView::uninitialized(stream, qkv.dtype(), {shape[0], shape[1], heads, depth});
  const float scale = std::sqrt(static_cast<float>(heads) / static_cast<float>(config_.width));
  ops::attention(stream, parts.select(0, 0), parts.select(0, 1), parts.select(0, 2),
                 context.permute({0, 2, 1, 3}), {.scale = scale, .key_lengths = lengths});
  return context.reshape({shape[0], shape[1], heads * depth});
}

void Model::add_and_normalize(const bc::Stream& stream, const bc::AnyView& x, const bc::AnyView& update,
                              const Affine& norm) const {
  ops::layer_norm(stream, x, norm.weight, norm.bias, x, {.epsilon = config_.epsilon, .residual = update});
}

}  // namespace embed
