#pragma once

#include <vector>

#include "checkpoint.hpp"
#include "layers.hpp"

namespace whisper {

class Decoder {
 public:
  /// What one layer attends to: the keys and values of the audio, and of the tokens so far.
  struct Memory {
    Tensor audio;
    Tensor text;
  };

  Decoder(const Loader& weights, const Checkpoint& model);

  /// Each layer's memory at the start, for the encoder's output.
  [[nodiscard]] std::vector<Memory> listen(const bc::Stream& stream, const Tensor& audio) const;
  /// Reads each sequence's `token` at its position, and gives the FP32 logits of the next, plus `mask`.
  /// `lengths` is the positions plus 1. All three are [batch], on the device.
  [[nodiscard]] Tensor step(const bc::Stream& stream, const std::vector<Memory>& memories,
                            const Tensor& token, const Tensor& positions, const Tensor& lengths,
                            const Tensor& mask) const;

 private:
  struct Layer {
    ops::InputNorm self_norm;
    Affine qkv, self_out;
    ops::InputNorm cross_norm;
    Affine query, keys_and_values, cross_out;
    FeedForward feed_forward;
  };

  int heads_;
  Tensor words_, positions_;
  std::vector<Layer> layers_;
  ops::InputNorm norm_;
};

}  // namespace whisper
