#pragma once

#include <barecuda/graph_cache.hpp>
#include <span>
#include <vector>

#include "model.hpp"
#include "tokenizer.hpp"

namespace embed {

using Vector = std::vector<float>;

/// What one request thread owns. Workers share only the model, which they read, so they never wait for each
/// other. Each has its own `GraphCache`, because the graphs of one cache share scratch memory and so take
/// turns.
class Worker {
 public:
  Worker(const bc::Gpu& gpu, const Model& model, const Config& config, std::size_t max_batch);

  /// One vector for each of at most `max_batch` texts.
  std::vector<Vector> embed(std::span<const Tokens> texts);

 private:
  const Model& model_;
  Config config_;
  bc::Stream stream_;
  bc::GraphCache graphs_;
  bc::DeviceTensor<int> requests_;
  bc::DeviceTensor<float> vectors_;
  bc::PinnedBuffer<int> host_requests_;
  bc::PinnedBuffer<float> host_vectors_;
};

/// Embeds every text, in batches of similar length, on `threads` workers.
std::vector<Vector> embed_all(const bc::Gpu& gpu, const Model& model, const Config& config,
                              const std::vector<Tokens>& texts, std::size_t batch, std::size_t threads);

}  // namespace embed
