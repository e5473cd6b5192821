#include "decoder.hpp"

namespace whisper {

Decoder::Decoder(const Loader& weights, const Checkpoint& model)
    : heads_(model.decoder.heads),
      words_(weights.tensor("embed_tokens.weight", {model.vocabulary, model.width})),
      positions_(weights.tensor("embed_positions.weight", {model.decoder.positions, model.width})),
      norm_(weights.norm("layer_norm")) {
  const bc::Shape square{model.width, model.width};
  for (int index = 0; index < model.decoder.layers; ++index) {
    const Loader layer = weights / "layers" / std::to_string(index);
    const Loader self = layer / "self_attn";
    const Loader cross = layer / "encoder_attn";
    layers_.push_back({layer.norm("self_attn_layer_norm"), self.packed({"q_proj", "k_proj", "v_proj"}),
                       self.affine("out_proj", square), layer.norm("encoder_attn_layer_norm"),
                       cross.affine("q_proj", square), cross.packed({"k_proj", "v_proj"}),
                       cross.affine("out_proj", square), FeedForward(layer, model.decoder.inner_width)});
  }
}

std::vector<Decoder::Memory> Decoder::listen(const bc::Stream& stream, const Tensor& audio) const {
  const bc::TraceRange range("audio keys and values");
  std::vector<Memory> memories;
  memories.reserve(layers_.size());
  for (const Layer& layer : layers_) {
    memories.push_back({layer.keys_and_values.project(stream, audio),
                        empty(stream, {audio.shape()[0], positions_.shape()[0], 2 * audio.shape()[2]})});
  }
  return memories;
}

Tensor Decoder::step(const bc::Stream& stream, const std::vector<Memory>& memories, const Tensor& token,
                     const Tensor& positions, const Tensor& lengths, const Tensor& mask) const {
  const bc::TraceRange range("decoder");
  const std::int64_t batch = token.shape()[0];
  const std::int64_t width = words_.shape()[1];
  const Tensor places = positions.reshape({batch, 1});
  const Tensor x = empty(stream, {batch, 1, width});
  const Tensor embedded_places = empty(stream, x.shape());
  ops::gather_rows(stream, words_, token.reshape({batch, 1}), x);
  ops::gather_rows(stream, positions_, places, embedded_places);
  ops::binary(stream, ops::Binary::add, x, embedded_places, x);

  for (auto memory = memories.begin(); const Layer& layer : layers_) {
    const bc::TraceRange layer_range("layer", memory - memories.begin());
    const Tensor qkv = layer.qkv.project(stream, x, layer.self_norm);
    ops::scatter_rows(stream, qkv.slice(2, width, 3 * width), places, memory->text, {.axis = 1});
    layer.self_out.project_onto(
        stream, attend(stream, heads_of(qkv, heads_, 0, 3), memory->text, {.key_lengths = lengths}), x);
    const Tensor query = layer.query.project(stream, x, layer.cross_norm);
    layer.cross_out.project_onto(stream, attend(stream, heads_of(query, heads_), memory->audio), x);
    layer.feed_forward.add_to(stream, x);
    ++memory;
  }

  const bc::TraceRange logits_range("logits");
  Tensor logits = empty(stream, {batch, words_.shape()[0]}, bc::DType::f32);
  ops::linear(stream, x.select(1, 0), words_, logits, {.norm = norm_, .bias = mask});
  return logits;
}

}  // namespace whisper
