#pragma once

#include <cstddef>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace barecuda::test {

/// A small random ResNet with timm's tensor names, and its answers in FP64 with batch norm not folded.
class RandomResNet {
 public:
  static constexpr int classes = 7;
  /// One square image's [channels, size, size].
  struct Map {
    int channels = 0, size = 0;
    std::vector<double> values{};
  };

  explicit RandomResNet(bool bottleneck);
  /// Adds or replaces a tensor, with values between `low` and `high`.
  void add(const std::string& name, const std::vector<int>& shape, double low = -0.5, double high = 0.5);
  [[nodiscard]] std::string safetensors() const;
  [[nodiscard]] std::vector<double> logits(Map image) const;

 private:
  struct Tensor {
    std::vector<int> shape;
    std::vector<float> values;
  };
  void add_conv(const std::string& conv, const std::string& norm, int in, int out, int side);
  [[nodiscard]] Map conv(const Map& in, const std::string& conv, const std::string& norm, int stride) const;
  [[nodiscard]] Map block(const Map& x, const std::string& name, int stride) const;
  [[nodiscard]] double at(const std::string& name, int index) const {
    return tensors_.at(name).values.at(static_cast<std::size_t>(index));
  }

  bool bottleneck_;
  std::mt19937 random_{1};
  std::map<std::string, Tensor> tensors_;
};

}  // namespace barecuda::test
