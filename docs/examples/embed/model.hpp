#pragma once

#include <barecuda/barecuda.hpp>
#include <filesystem>
#include <memory>

#include "config.hpp"

namespace embed {

namespace bc = barecuda;

/// A BERT encoder's weights and kernels. It never changes, so any number of threads and streams share one.
class Model {
 public:
  /// `type` is `f32` or `f16`. Every product is planned by `planner`.
  static std::unique_ptr<const Model> load(const bc::Gpu& gpu, const bc::MatmulPlanner& planner,
                                           const Config& config, const std::filesystem::path& weights,
                                           bc::DType type, bc::Math math);
  virtual ~Model() = default;

  /// Enqueues the whole network. Each row of `requests` is a token count, at most `length`, then the tokens;
  /// the same row of `vectors` gets that sequence's embedding.
  virtual void encode(const bc::Stream& stream, const bc::TensorView<const int>& requests, int length,
                      const bc::TensorView<float>& vectors) const = 0;
};

}  // namespace embed
