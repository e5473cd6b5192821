#include "encoder.hpp"

namespace whisper {
namespace {

constexpr int taps = 3;

/// With the channels last, a convolution along time is a linear layer over runs of `taps` frames.
Affine load_convolution(const Loader& weights, const std::string& name, int channels) {
  const Affine stored = weights.affine(name, {weights.width, channels, taps});
  const Tensor turned = empty(weights.stream, {weights.width, taps, channels});
  turned.copy_from(weights.stream, stored.weight.permute({0, 2, 1}));
  return {turned.reshape({weights.width, taps * channels}), stored.bias};
}

Tensor convolve(const bc::Stream& stream, const Affine& layer, const Tensor& x, int stride) {
  const std::int64_t frames = x.shape()[1];
  const std::int64_t channels = x.shape()[2];
  const Tensor padded = empty(stream, {x.shape()[0], frames + 2, channels});
  ops::pad(stream, x, padded, {.before = {1, 0}, .after = {1, 0}});
  return layer.project(stream, windows_of(padded, frames / stride, taps * channels, stride * channels), {},
                       bc::Activation::gelu_erf);
}

}  // namespace

Encoder::Encoder(const Loader& weights, const Checkpoint& model)
    : heads_(model.encoder.heads),
      log_mel_(weights.stream, model.mel_bins),
      first_convolution_(load_convolution(weights, "conv1", model.mel_bins)),
      second_convolution_(load_convolution(weights, "conv2", model.width)),
      positions_(weights.tensor("embed_positions.weight", {model.encoder.positions, model.width})),
      norm_(weights.norm("layer_norm")) {
  for (int index = 0; index < model.encoder.layers; ++index) {
    const Loader layer = weights / "layers" / std::to_string(index);
    layers_.push_back({layer.norm("self_attn_layer_norm"),
                       (layer / "self_attn").packed({"q_proj", "k_proj", "v_proj"}),
                       layer.affine("self_attn.out_proj", {model.width, model.width}),
                       FeedForward(layer, model.encoder.inner_width)});
  }
}

Tensor Encoder::operator()(const bc::Stream& stream, const Tensor& samples) const {
  const bc::TraceRange range("encoder");
  Tensor x = convolve(stream, second_convolution_,
                      convolve(stream, first_convolution_, log_mel_(stream, samples), 1), 2);
  ops::binary(stream, ops::Binary::add, x, positions_, x);
  run_blocks(stream, x);
  ops::layer_norm(stream, x, norm_.weight, norm_.bias, x);
  return x;
}

void Encoder::run_blocks(const bc::Stream& stream, const Tensor& x) const {
  const std::int64_t width = x.shape()[2];
  for (int index = 0; const Layer& layer : layers_) {
    const bc::TraceRange range("layer", index++);
    const Tensor qkv = layer.qkv.project(stream, x, layer.norm);
    layer.out.project_onto(stream,
                           attend(stream, heads_of(qkv, heads_, 0, 3), qkv.slice(2, width, 3 * width)), x);
    layer.feed_forward.add_to(stream, x);
  }
}

}  // namespace whisper
