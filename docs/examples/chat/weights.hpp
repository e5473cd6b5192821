#pragma once

#include <barecuda/ops.hpp>
#include <deque>
#include <variant>
#include <vector>

#include "checkpoint.hpp"

namespace chat {

namespace ops = barecuda::ops;

/// Activations, and whatever is not quantised, are FP16.
using Tensor = bc::AnyView;
using Matrix = std::variant<Tensor, bc::QuantizedWeights>;

inline Tensor empty(const bc::Stream& stream, const bc::Shape& shape, bc::DType type = bc::DType::f16) {
  return Tensor::uninitialized(stream, type, shape);
}

struct Linear {
  Matrix weights;
  Tensor bias{};
};

/// The layers that read one input, such as those of the queries, keys and values. They are packed into one,
/// unless some are quantised and some are not.
using Projection = std::vector<Linear>;

struct Layer {
  Tensor attention_norm;
  Projection qkv, output;
  Tensor feed_forward_norm;
  Projection gate_up, down;
};

struct Weights {
  Matrix words;
  std::deque<Layer> layers;
  Tensor norm;
  Projection head;
};

/// Each tensor goes into a shape from the config, so a file that disagrees with that is refused.
Weights load_weights(const bc::Stream& stream, const Checkpoint& checkpoint,
                     const bc::LoadProgress& progress = {});

}  // namespace chat
