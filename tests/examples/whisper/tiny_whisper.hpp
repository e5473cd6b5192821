#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/paths.hpp"

namespace barecuda::test {

/// A Whisper of two layers with seeded weights in a model folder, and its forward pass in FP64.
class TinyWhisper {
 public:
  using Row = std::vector<double>;
  using Rows = std::vector<Row>;
  enum Token {
    suppressed = 3,
    suppressed_at_first = 4,
    end = 30,
    start,
    german,
    french,
    transcribe,
    translate,
    no_timestamps
  };
  static constexpr std::size_t window = 3200;  ///< In samples.
  static constexpr std::size_t capacity = 10;  ///< In tokens.

  TinyWhisper();

  /// The encoder's output for one window.
  [[nodiscard]] Rows encode(Row samples) const;
  /// The logits after each of the tokens.
  [[nodiscard]] Rows decode(const Rows& audio, const std::vector<int>& tokens) const;

  TempDir folder;

 private:
  [[nodiscard]] Rows linear(const Rows& x, const std::string& name) const;
  [[nodiscard]] Rows norm(Rows x, const std::string& name) const;
  [[nodiscard]] Rows convolve(const Rows& x, const std::string& name, std::size_t stride) const;
  /// Adds a block's result to `x`. With no `audio`, `x` attends to itself.
  void attend(Rows& x, const std::string& name, const Rows* audio, bool causal) const;
  void feed_forward(Rows& x, const std::string& layer) const;

  std::map<std::string, std::vector<float>> weights_;
};

}  // namespace barecuda::test
