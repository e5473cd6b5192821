#pragma once

#include <barecuda/safetensors.hpp>
#include <string>
#include <vector>

#include "config.hpp"

namespace embed {

namespace bc = barecuda;

/// A linear layer, or a layer norm.
template <class T>
struct Affine {
  bc::DeviceTensor<T> weight, bias;
};

template <class T>
struct Layer {
  Affine<T> qkv, attention_out, attention_norm, up, down, output_norm;
};

template <class T>
struct Weights {
  bc::DeviceTensor<T> words, positions, segments;
  Affine<T> norm;
  std::vector<Layer<T>> layers;

  /// Every tensor goes into a shape taken from the config, so a file that disagrees with it is refused.
  Weights(const bc::Stream& stream, const bc::Safetensors& file, const Config& config) {
    const std::string prefix = file.contains("bert.embeddings.word_embeddings.weight") ? "bert." : "";
    const auto fill = [&](const std::string& name, const bc::AnyView& view) {
      file.upload_into(stream, prefix + name, view, bc::Convert::floats);
    };
    const auto tensor = [&](const std::string& name, const bc::Shape& shape) {
      auto loaded = bc::DeviceTensor<T>::uninitialized(stream, shape);
      fill(name, loaded);
      return loaded;
    };
    const auto affine = [&](const std::string& name, const bc::Shape& shape) {
      return Affine<T>{tensor(name + ".weight", shape), tensor(name + ".bias", {shape[0]})};
    };

    const int width = config.width;
    words = tensor("embeddings.word_embeddings.weight", {config.vocabulary, width});
    positions = tensor("embeddings.position_embeddings.weight", {config.positions, width});
    segments = tensor("embeddings.token_type_embeddings.weight", {config.segments, width});
    norm = affine("embeddings.LayerNorm", {width});
    for (int index = 0; index < config.layers; ++index) {
      const std::string layer = "encoder.layer." + std::to_string(index) + '.';
      Affine<T> qkv{bc::DeviceTensor<T>::uninitialized(stream, {3 * width, width}),
                    bc::DeviceTensor<T>::uninitialized(stream, {3 * width})};
      for (int row = 0; const char* part : {"query", "key", "value"}) {
        fill(layer + "attention.self." + part + ".weight", qkv.weight.slice(0, row, row + width));
        fill(layer + "attention.self." + part + ".bias", qkv.bias.slice(0, row, row + width));
        row += width;
      }
      layers.push_back({std::move(qkv), affine(layer + "attention.output.dense", {width, width}),
                        affine(layer + "attention.output.LayerNorm", {width}),
                        affine(layer + "intermediate.dense", {config.inner_width, width}),
                        affine(layer + "output.dense", {width, config.inner_width}),
                        affine(layer + "output.LayerNorm", {width})});
    }
  }
};

}  // namespace embed
