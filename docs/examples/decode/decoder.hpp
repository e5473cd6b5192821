#pragma once

#include <barecuda/barecuda.hpp>

#include <span>
#include <stdexcept>

#include "decode_kernels.hpp"
#include "model.hpp"

namespace bc = barecuda;

/// Generates `limit` tokens with one graph launch. The position, the KV cache and the choice of each token
/// stay on the device.
class Decoder {
 public:
  Decoder(const bc::Runtime<DecodeKernels>& gpu, const Model& model, int limit)
      : gpu_(gpu),
        tokens_(bc::DeviceTensor<int>::uninitialized(gpu, {limit})),
        graph_(record(model, limit)) {}

  void set_prompt(std::span<const int> prompt) {
    const auto known = [](int token) { return token >= 0 && token < vocabulary; };
    if (prompt.empty() || prompt.size() >= tokens_.size() || !std::ranges::all_of(prompt, known)) {
      throw std::invalid_argument("a prompt is 1 to " + std::to_string(tokens_.size() - 1) +
                                  " tokens below " + std::to_string(vocabulary));
    }
    tokens_.fill(gpu_, -1);
    tokens_.slice(0, 0, prompt.size()).copy_from(gpu_, prompt);
  }
  void launch() { graph_.launch(gpu_); }
  [[nodiscard]] std::vector<int> tokens() const { return tokens_.download(gpu_); }

 private:
  using Tensor = bc::DeviceTensor<float>;

  bc::Graph record(const Model& model, int limit) {
    if (limit < 2 || limit > longest)
      throw std::invalid_argument("the limit is 2 to " + std::to_string(longest));
    const bc::Module module = gpu_.load(DecodeKernels::decoder);
    const auto upload = [&](const Model::Matrix& matrix) { return Tensor::upload(gpu_, matrix); };
    const auto scratch = [&](bc::Extent size) { return Tensor::uninitialized(gpu_, {size}); };
    const auto apply = [&](const Tensor& out, const Tensor& weights, const Tensor& x, Projection kind) {
      module.kernel<decltype(project)>("project").launch(gpu_, {.grid = out.size(), .block = 32}, out,
                                                         weights, x, x.size(), kind);
    };

    struct Layer {
      Tensor qkv, mix, up, down, cache;
    };
    std::vector<Layer> layers;
    layers.reserve(model.layers.size());
    for (const Model::Layer& host : model.layers) {
      layers.push_back({upload(host.qkv), upload(host.mix), upload(host.up), upload(host.down),
                        scratch(limit * 2 * width)});
    }
    const Tensor table = upload(model.table);
    const Tensor positions = upload(model.positions);
    const Tensor head = upload(model.head);
    const auto length = bc::DeviceTensor<Length>::uninitialized(gpu_, {1});
    const auto running = bc::DeviceTensor<int>::uninitialized(gpu_, {1});

    const auto run_layer = [&](const Layer& layer, const Tensor& x) {
      const Tensor qkv = scratch(3 * width), scores = scratch(limit), mixed = scratch(width),
                   inner = scratch(hidden);
      const auto scorer = module.kernel<decltype(score)>("score");
      apply(qkv, layer.qkv, x, Projection::normed);
      module.kernel<decltype(remember)>("remember")
          .launch(gpu_, {.block = 2 * width}, layer.cache, qkv, length);
      scorer.launch(gpu_, {.grid = std::min(scorer.resident_blocks(32), limit / 2), .block = 32}, scores, qkv,
                    layer.cache, length);
      module.kernel<decltype(attend)>("attend").launch(gpu_, {.block = width}, mixed, scores, layer.cache,
                                                       length);
      apply(x, layer.mix, mixed, Projection::residual);
      apply(inner, layer.up, x, Projection::normed_relu);
      apply(x, layer.down, inner, Projection::residual);
    };

    // The graph keeps every tensor that it records, so none of these needs to be a member.
    return gpu_.capture([&] {
      length.fill(gpu_, Length());
      running.fill(gpu_, 1);
      bc::run_while(gpu_, running, [&] {
        const Tensor x = scratch(width), logits = scratch(vocabulary);
        module.kernel<decltype(embed)>("embed").launch(gpu_, {.block = width}, x, table, positions, tokens_,
                                                       length);
        for (const Layer& layer : layers) run_layer(layer, x);
        apply(logits, head, x, Projection::normed);
        module.kernel<decltype(choose)>("choose").launch(gpu_, {}, tokens_, length, running, logits, limit);
      });
    });
  }

  bc::Runtime<DecodeKernels> gpu_;
  bc::DeviceTensor<int> tokens_;
  bc::Graph graph_;
};
