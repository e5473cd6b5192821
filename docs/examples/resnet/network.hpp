#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "weights.hpp"

namespace resnet {

struct Precision {
  bc::DType type = bc::DType::f32;
  bc::Math math = bc::Math::fp32;
};

/// A ResNet of any depth, which it reads off the weights' names, planned for one batch and image size.
class Network {
 public:
  Network(const bc::Gpu& gpu, Weights weights, Precision precision, int batch, int size);

  /// Takes up to a batch of normalised images, each [3, size, size].
  void set_images(std::span<const float> images) const;
  /// Enqueues the whole network. Inside a capture, its layers share a few blocks of scratch memory.
  void forward() const;

  /// [batch, classes].
  [[nodiscard]] const bc::DeviceTensor<float>& logits() const { return logits_; }
  [[nodiscard]] const bc::DeviceTensor<float>& probabilities() const { return probabilities_; }
  void print_plans(std::ostream& out) const;

 private:
  struct Features {
    std::int64_t channels, size;
  };
  struct Conv {
    std::string name;
    bc::ConvPlan plan;
    bc::PreparedWeights filter;
    bc::AnyView bias;
    bc::Shape shape;
  };
  struct Block {
    std::vector<Conv> path;
    std::optional<Conv> shortcut;
  };
  struct Classifier {
    bc::MatmulPlan plan;
    bc::PreparedWeights weights;
    bc::DeviceTensor<float> bias;
  };

  /// These move `features` on from a layer's input to its output.
  Conv plan_conv(Weights& weights, const std::string& conv, const std::string& norm, bc::Conv2d spec,
                 Features& features) const;
  Block plan_block(Weights& weights, const std::string& name, int stride, Features& features) const;
  Classifier plan_classifier(Weights& weights, std::int64_t channels) const;

  [[nodiscard]] bc::AnyView run(const Conv& conv, const bc::AnyView& x,
                                const bc::AnyView& residual = {}) const;
  [[nodiscard]] bc::AnyView max_pool(const bc::AnyView& x) const;
  [[nodiscard]] bc::AnyView mean_pool(const bc::AnyView& x) const;
  [[nodiscard]] Features features_of(const bc::AnyView& x) const;
  [[nodiscard]] bc::AnyView allocate_images(Features features) const;

  bc::Gpu gpu_;
  Precision precision_;
  int batch_;
  bc::Layout layout_;
  bc::AnyView images_;
  std::optional<Conv> stem_;
  std::vector<Block> blocks_;
  std::optional<Classifier> classifier_;
  bc::DeviceTensor<float> logits_, probabilities_;
};

}  // namespace resnet
