#pragma once

#include <barecuda/barecuda.hpp>
#include <barecuda/ops.hpp>

#include <span>
#include <stdexcept>

#include "model.hpp"

namespace bc = barecuda;
namespace ops = barecuda::ops;

/// Generates `limit` tokens with one graph launch. The position, the KV cache and the choice of each token
/// stay on the device.
class Decoder {
 public:
  Decoder(const bc::Gpu& gpu, const Model& model, int limit)
      : gpu_(gpu),
        tokens_(Ints::uninitialized(gpu, {limit})),
        prompt_length_(Ints::uninitialized(gpu, {1})),
        graph_(record(model, limit)) {}

  void set_prompt(std::span<const int> prompt) {
    const auto known = [](int token) { return token >= 0 && token < vocabulary; };
    if (prompt.empty() || prompt.size() >= tokens_.size() || !std::ranges::all_of(prompt, known)) {
      throw std::invalid_argument("a prompt is 1 to " + std::to_string(tokens_.size() - 1) +
                                  " tokens below " + std::to_string(vocabulary));
    }
    prompt_length_.fill(gpu_, static_cast<int>(prompt.size()));
    tokens_.slice(0, 0, prompt.size()).copy_from(gpu_, prompt);
  }
  void launch() { graph_.launch(gpu_); }
  [[nodiscard]] std::vector<int> tokens() const { return tokens_.download(gpu_); }

 private:
  using Tensor = bc::DeviceTensor<float>;
  using Ints = bc::DeviceTensor<int>;

  bc::Graph record(const Model& model, int limit) {
    if (limit < 2 || limit > longest)
      throw std::invalid_argument("the limit is 2 to " + std::to_string(longest));
    const auto upload = [&](const Model::Matrix& matrix, std::size_t columns = width) {
      return Tensor::upload(gpu_, matrix, {matrix.size() / columns, columns});
    };
    const auto row = [&](int size) { return Tensor::uninitialized(gpu_, {1, size}); };
    struct Layer {
      Tensor qkv, mix, up, down, cache;
    };
    std::vector<Layer> layers;
    layers.reserve(model.layers.size());
    for (const Model::Layer& host : model.layers) {
      layers.push_back({upload(host.qkv), upload(host.mix), upload(host.up), upload(host.down, hidden),
                        Tensor::uninitialized(gpu_, {limit, 2 * width})});
    }
    const Tensor table = upload(model.table), places = upload(model.positions), head = upload(model.head);
    const auto one_int = [&] { return Ints::uninitialized(gpu_, {1}); };
    const Ints token = one_int(), position = one_int(), length = one_int(), running = one_int();
    const ops::InputNorm norm{.kind = ops::Norm::rms, .epsilon = 0};

    // Attention takes [batch, heads, tokens, depth], and this model has one sequence and one head.
    const auto part = [](const Tensor& packed, int index) {
      return packed.slice(1, index * width, (index + 1) * width).reshape({1, 1, packed.shape()[0], width});
    };
    const auto run_layer = [&](const Layer& layer, const Tensor& x) {
      const Tensor qkv = row(3 * width), mixed = row(width), inner = row(hidden);
      ops::linear(gpu_, x, layer.qkv, qkv, {.norm = norm});
      ops::scatter_rows(gpu_, qkv.slice(1, width, 3 * width), position, layer.cache);
      ops::attention(gpu_, part(qkv, 0), part(layer.cache, 0), part(layer.cache, 1), part(mixed, 0),
                     {.key_lengths = length});
      ops::linear(gpu_, mixed, layer.mix, x, {.residual = x});
      ops::linear(gpu_, x, layer.up, inner, {.norm = norm, .activation = bc::Activation::relu});
      ops::linear(gpu_, inner, layer.down, x, {.residual = x});
    };

    // The graph keeps every tensor that it records, so none of these needs to be a member.
    return gpu_.capture([&] {
      token.copy_from(gpu_, tokens_.slice(0, 0, 1));
      position.fill(gpu_, 0);
      length.fill(gpu_, 1);
      running.fill(gpu_, 1);
      bc::run_while(gpu_, running, [&] {
        const Tensor x = row(width), place = row(width), logits = row(vocabulary);
        ops::gather_rows(gpu_, table, token, x);
        ops::gather_rows(gpu_, places, position, place);
        ops::binary(gpu_, ops::Binary::add, x, place, x);
        for (const Layer& layer : layers) run_layer(layer, x);
        ops::linear(gpu_, x, head, logits, {.norm = norm});
        ops::argmax(gpu_, logits, token);
        ops::advance(gpu_, token, tokens_.reshape({1, limit}), position, running,
                     {.lengths = length, .prompt_lengths = prompt_length_});
      });
    });
  }

  bc::Gpu gpu_;
  Ints tokens_, prompt_length_;
  bc::Graph graph_;
};
