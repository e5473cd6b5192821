#pragma once

#include <barecuda/barecuda.hpp>
#include <barecuda/safetensors.hpp>
#include <vector>

#include "config.hpp"

namespace embed {

namespace bc = barecuda;

struct Precision {
  bc::DType type = bc::DType::f32;
  bc::Math math = bc::Math::fp32;
};

/// A BERT encoder. It never changes, so any number of threads and streams share one.
class Model {
 public:
  /// Every product is planned by `planner`.
  Model(const bc::Stream& stream, const bc::MatmulPlanner& planner, const Config& config,
        const bc::Safetensors& file, Precision precision);

  /// Enqueues the whole network. Each row of `requests` is a token count, at most `length`, then the tokens;
  /// the same row of `vectors` gets that sequence's embedding.
  void encode(const bc::Stream& stream, const bc::AnyView& requests, int length,
              const bc::AnyView& vectors) const;

 private:
  /// A linear layer, or a layer norm.
  struct Affine {
    bc::AnyView weight, bias;
  };
  struct Layer {
    Affine qkv, attention_out, attention_norm, up, down, output_norm;
  };
  class Loader;

  [[nodiscard]] bc::AnyView linear(const bc::Stream& stream, const bc::AnyView& x, const Affine& layer,
                                   bc::Activation activation = bc::Activation::none) const;
  [[nodiscard]] bc::AnyView attend(const bc::Stream& stream, const bc::AnyView& qkv,
                                   const bc::AnyView& lengths) const;
  void add_and_normalize(const bc::Stream& stream, const bc::AnyView& x, const bc::AnyView& update,
                         const Affine& norm) const;

  Config config_;
  Precision precision_;
  bc::MatmulPlanner planner_;
  bc::AnyView words_;
  bc::AnyView places_;  ///< The embedding of each position, plus that of the first segment.
  bc::AnyView unit_;    ///< The weight with which an RMS norm gives vectors of length 1.
  Affine norm_;
  std::vector<Layer> layers_;
};

}  // namespace embed
