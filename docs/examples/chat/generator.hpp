#pragma once

#include <barecuda/gpu.hpp>
#include <functional>
#include <span>

#include "model.hpp"

namespace chat {

/// Continues prompts. Each token after the first is one replay of one graph. The graph keeps its own position
/// and feeds itself its last token, so the host stays a replay ahead and the GPU never waits for it.
class Generator {
 public:
  /// The sampling's offset is replaced by the position.
  Generator(const bc::Gpu& gpu, Model model, const ops::SampleOptions& sampling);

  struct Reply {
    std::vector<int> tokens{};
    std::size_t read_tokens = 0;  ///< Those of the prompt that were not yet in the cache.
    double read_seconds = 0;      ///< Until the first token.
    double write_seconds = 0;     ///< From the first token to the last.
  };
  /// Calls `take` with each token until it returns false, there are `max_tokens`, or the context is full. The
  /// prompt has from 1 to `context() - 1` tokens.
  Reply reply(std::span<const int> prompt, int max_tokens, const std::function<bool(int token)>& take);

  [[nodiscard]] const Model& model() const { return model_; }

 private:
  using Ints = bc::DeviceTensor<int>;
  /// Returns how many of its tokens were not yet in the cache.
  std::size_t read_prompt(std::span<const int> prompt);
  void choose_token(const Tensor& x) const;

  bc::Gpu gpu_;
  Model model_;
  ops::SampleOptions sampling_;
  Ints sequence_;
  Ints token_, position_, length_, running_;  ///< One element each, as `ops::advance` takes them.
  ops::Channel channel_;
  bc::Graph step_;
  std::vector<int> cached_;
};

}  // namespace chat
