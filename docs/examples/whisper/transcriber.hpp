#pragma once

#include <barecuda/graph_cache.hpp>
#include <barecuda/pinned.hpp>
#include <functional>
#include <optional>

#include "decoder.hpp"
#include "encoder.hpp"

namespace whisper {

struct Request {
  std::string language{};  ///< A code such as "de". If it is empty, each window's is detected.
  std::string task = "transcribe";
  int batch = 8;  ///< The most windows at once.
};

/// Turns windows of samples into tokens, greedily. A whole batch, from its samples to its last token, is one
/// replay of one graph.
class Transcriber {
 public:
  /// Throws `std::invalid_argument` for a language or a task that the model lacks.
  Transcriber(const bc::Gpu& gpu, const Checkpoint& model, const Source& weights, const Request& request);

  /// Where the caller puts the samples of one window of the next batch.
  [[nodiscard]] std::span<float> samples(int window);
  /// Calls `take(window, token)` for each token after the start token, while the GPU decodes the next. The
  /// last of a window is the end token.
  void run(int windows, const std::function<void(int window, int token)>& take);

 private:
  void record(int windows) const;

  bc::Gpu gpu_;
  int end_token_;
  int capacity_;  ///< Of a sequence, in tokens.
  /// With no value for a language that is to be detected.
  std::vector<std::optional<int>> prompt_;
  Encoder encoder_;
  Decoder decoder_;
  /// 0 for the tokens that may be chosen, and minus infinity for the rest.
  Tensor language_mask_, first_mask_, text_mask_;
  std::vector<bc::PinnedBuffer<float>> samples_;
  ops::Channel channel_;
  bc::GraphCache graphs_;
};

}  // namespace whisper
