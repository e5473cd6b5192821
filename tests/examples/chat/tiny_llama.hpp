#pragma once

#include <map>
#include <string>
#include <vector>

#include "interop/gguf/gguf_writer.hpp"

namespace barecuda::test {

/// A model with random weights, as a hub folder and as GGUF, and its answers in FP64. Its tokens are the 256
/// bytes, "ab", and ChatML's two. Every weight is exact in FP16 and in Q8_0.
class TinyLlama {
 public:
  static constexpr int layers = 2, width = 64, inner_width = 96, heads = 4, kv_heads = 2, depth = 16;
  static constexpr int end_token = 258, vocabulary = 264;

  /// "qwen2" has biases, and a head of its own.
  explicit TinyLlama(std::string architecture);

  /// Writes the folder, whose config has `extra` as its last members, and returns its path.
  [[nodiscard]] std::string folder(std::string_view extra = "") const;
  /// Matrices whose GGUF name holds `quantized` are Q8_0.
  [[nodiscard]] GgufWriter gguf(std::string_view quantized = "nothing") const;
  [[nodiscard]] std::string save(const GgufWriter& writer) const {
    return files_.write("model.gguf", writer.content()).string();
  }

  /// Of the token after these.
  [[nodiscard]] std::vector<double> logits(const std::vector<int>& tokens) const;

 private:
  struct Weight {
    std::string gguf_name;
    std::vector<std::int64_t> shape;
    std::vector<double> values;
  };
  using Vector = std::vector<double>;

  [[nodiscard]] Vector project(const std::string& name, const Vector& x) const;
  [[nodiscard]] Vector normalize(const std::string& name, Vector x) const;

  std::string architecture_;
  std::map<std::string, Weight> weights_;
  TempDir files_;
};

/// How a byte-level vocabulary spells the bytes, in their order.
std::vector<std::string> byte_pieces();

}  // namespace barecuda::test
