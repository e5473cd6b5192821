#pragma once

#include <vector>

#include "checkpoint.hpp"
#include "log_mel.hpp"

namespace whisper {

class Encoder {
 public:
  Encoder(const Loader& weights, const Checkpoint& model);

  /// How many samples it takes at once.
  [[nodiscard]] std::int64_t window() const { return positions_.shape()[0] * 2 * samples_per_frame; }
  /// From [batch, window] to [batch, positions, width].
  [[nodiscard]] Tensor operator()(const bc::Stream& stream, const Tensor& samples) const;
  /// The transformer blocks alone, in place.
  void run_blocks(const bc::Stream& stream, const Tensor& x) const;

 private:
  struct Layer {
    ops::InputNorm norm;
    Affine qkv, out;
    FeedForward feed_forward;
  };

  int heads_;
  LogMel log_mel_;
  Affine first_convolution_, second_convolution_;
  Tensor positions_;
  std::vector<Layer> layers_;
  ops::InputNorm norm_;
};

}  // namespace whisper
