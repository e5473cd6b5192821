#pragma once

#include "weights.hpp"

namespace chat {

/// A Llama or Qwen2 decoder, with the cache of one sequence.
class Model {
 public:
  /// The cache holds `context` tokens.
  Model(const bc::Stream& stream, const Config& config, Weights weights, int context);

  [[nodiscard]] int context() const { return static_cast<int>(caches_.front().shape()[2]); }

  /// Takes tokens into the cache, the first at position `start`, after which it holds `length`. Returns the
  /// last layer's output for the last of them, [1, width].
  [[nodiscard]] Tensor read(const bc::Stream& stream, const Tensor& tokens, const ops::Integers& start,
                            const ops::Integers& length) const;
  /// From that output, the FP32 scores of the next token.
  [[nodiscard]] Tensor logits(const bc::Stream& stream, const Tensor& x) const;

 private:
  [[nodiscard]] ops::InputNorm rms(const Tensor& weight) const {
    return {.kind = ops::Norm::rms, .weight = weight, .epsilon = config_.epsilon};
  }

  Config config_;
  Weights weights_;
  Tensor frequencies_;
  std::vector<Tensor> caches_;  ///< A layer's keys and then its values: [1, 2 * kv_heads, context, depth].
};

}  // namespace chat
