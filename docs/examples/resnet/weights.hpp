#pragma once

#include <barecuda/barecuda.hpp>

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace resnet {

namespace bc = barecuda;

/// Fills a tensor of any floating type from FP32 values.
void upload(const bc::Stream& stream, std::span<const float> values, const bc::AnyView& to);

/// A timm or torchvision checkpoint. It notes what was read, so that a layer which this program does not know
/// is an error instead of a wrong answer.
class Weights {
 public:
  struct Layer {
    bc::Shape shape;
    std::vector<float> weight, bias;
  };

  explicit Weights(const std::filesystem::path& file) : file_(bc::Safetensors::open(file)) {}

  [[nodiscard]] bool has(const std::string& layer) const { return file_.contains(layer + ".weight"); }
  /// A convolution with the batch norm that follows it folded in.
  Layer folded(const std::string& conv, const std::string& norm);
  Layer linear(const std::string& name);
  void require_all_read() const;

 private:
  [[nodiscard]] bc::Shape shape_of(const std::string& name, std::size_t rank) const;
  std::vector<float> read(const std::string& name, std::size_t size);

  bc::Safetensors file_;
  std::set<std::string> read_;
};

}  // namespace resnet
