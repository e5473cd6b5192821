// The weights of the parts that the encoder and the decoder share, and how each part runs.
#pragma once

#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>
#include <barecuda/trace_range.hpp>
#include <functional>
#include <initializer_list>
#include <string>

namespace whisper {

namespace bc = barecuda;
namespace ops = barecuda::ops;

/// Weights and activations are FP16.
using Tensor = bc::AnyView;

inline Tensor empty(const bc::Stream& stream, const bc::Shape& shape, bc::DType type = bc::DType::f16) {
  return Tensor::uninitialized(stream, type, shape);
}

/// A linear layer.
struct Affine {
  Tensor weight;
  Tensor bias;

  /// A new tensor of `activation(norm(x) weight^T + bias)`.
  [[nodiscard]] Tensor project(const bc::Stream& stream, const Tensor& x, const ops::InputNorm& norm = {},
                               bc::Activation activation = bc::Activation::none) const;
  /// Adds `x weight^T + bias` to `sum`.
  void project_onto(const bc::Stream& stream, const Tensor& x, const Tensor& sum) const;
};

/// Fills a view with the model's tensor of that name.
using Source = std::function<void(const std::string& name, const Tensor& into)>;

/// Reads the tensors under one prefix. Each goes into a shape from the config, so a file that disagrees with
/// that is refused.
struct Loader {
  const bc::Stream& stream;
  const Source& source;
  std::string prefix;
  int width;

  [[nodiscard]] Loader operator/(const std::string& name) const {
    return {stream, source, prefix + name + '.', width};
  }
  [[nodiscard]] Tensor tensor(const std::string& name, const bc::Shape& shape) const;
  [[nodiscard]] Affine affine(const std::string& name, const bc::Shape& shape) const;
  [[nodiscard]] ops::InputNorm norm(const std::string& name) const;
  /// Several square projections of one input as one layer.
  [[nodiscard]] Affine packed(std::initializer_list<std::string> names) const;
};

struct FeedForward {
  FeedForward(const Loader& layer, int inner_width);
  void add_to(const bc::Stream& stream, const Tensor& x) const;

  ops::InputNorm norm;
  Affine up, down;
};

/// Part `part` of a packed [batch, tokens, parts * width] as attention takes it: [batch, heads, tokens,
/// depth].
Tensor heads_of(const Tensor& packed, int heads, int part = 0, int parts = 1);

/// Attention from `q`, as `heads_of` gives it, to packed keys and values. The result is [batch, tokens,
/// width].
Tensor attend(const bc::Stream& stream, const Tensor& q, const Tensor& keys_and_values,
              const ops::AttentionOptions& options = {});

}  // namespace whisper
