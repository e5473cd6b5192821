#include "examples/chat/tiny_llama.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "chat/text.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using detail::in_quotes;

constexpr double weight_unit = 1.0 / 512;
constexpr double rope_base = 100;
constexpr std::string_view chatml = R"({{ '<|im_start|>system\nHi<|im_end|>\n' }})";

std::vector<std::string> tiny_tokens() {
  std::vector<std::string> tokens = byte_pieces();
  tokens.insert(tokens.end(), {"ab", "<|im_start|>", "<|im_end|>"});
  return tokens;
}

std::string stored_as(std::uint32_t ggml_type, const std::vector<double>& values) {
  std::string bytes;
  for (std::size_t index = 0; const double value : values) {
    if (ggml_type == 0) bytes += GgufWriter::encoded(static_cast<float>(value));
    if (ggml_type == 1) bytes += GgufWriter::encoded(Half(static_cast<float>(value)));
    if (ggml_type == 8 && index++ % 32 == 0)
      bytes += GgufWriter::encoded(Half(static_cast<float>(weight_unit)));
    if (ggml_type == 8) bytes += static_cast<char>(std::llround(value / weight_unit));
  }
  return bytes;
}

/// A head's two halves of rows become neighbours.
std::vector<double> interleaved(const std::vector<double>& values) {
  constexpr std::size_t width = TinyLlama::width, depth = TinyLlama::depth;
  std::vector<double> result(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t row = index / width, place = row % depth;
    result[index] = values[(row - place + place / 2 + place % 2 * depth / 2) * width + index % width];
  }
  return result;
}

std::vector<double> rotated(std::vector<double> heads, std::size_t position) {
  constexpr std::size_t half = TinyLlama::depth / 2;
  for (std::size_t first = 0; first < heads.size(); first += first % half == half - 1 ? half + 1 : 1) {
    const double angle =
        static_cast<double>(position) * std::pow(rope_base, -static_cast<double>(first % half) / half);
    const double a = heads[first], b = heads[first + half];
    heads[first] = a * std::cos(angle) - b * std::sin(angle);
    heads[first + half] = b * std::cos(angle) + a * std::sin(angle);
  }
  return heads;
}

using History = std::vector<std::vector<double>>;

std::vector<double> attended(const std::vector<double>& q, const History& keys, const History& values) {
  constexpr std::size_t depth = TinyLlama::depth;
  std::vector<double> mixed(q.size());
  for (std::size_t at = 0; at < q.size(); at += depth) {
    const std::size_t shared = at / depth / (TinyLlama::heads / TinyLlama::kv_heads) * depth;
    double sum = 0;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const double weight = std::exp(
          std::inner_product(&q[at], q.data() + at + depth, &keys[key][shared], 0.0) / std::sqrt(depth));
      sum += weight;
      for (std::size_t i = 0; i < depth; ++i) mixed[at + i] += weight * values[key][shared + i];
    }
    for (std::size_t i = 0; i < depth; ++i) mixed[at + i] /= sum;
  }
  return mixed;
}

}  // namespace

std::vector<std::string> byte_pieces() {
  std::vector<std::string> pieces;
  for (int byte = 0, hidden = 0; byte < 256; ++byte)
    pieces.push_back(
        chat::to_utf8(byte <= 32 || (byte >= 127 && byte <= 160) || byte == 173 ? 256 + hidden++ : byte));
  return pieces;
}

TinyLlama::TinyLlama(std::string architecture) : architecture_(std::move(architecture)) {
  std::mt19937 engine(5);
  const auto add = [&](const std::string& name, const std::string& gguf_name,
                       std::vector<std::int64_t> shape) {
    Vector values(Shape(shape).size());
    for (double& value : values)
      value =
          (static_cast<double>(engine() % 255) - 127) * weight_unit + (name.ends_with("norm.weight") ? 1 : 0);
    weights_[name] = {gguf_name, std::move(shape), std::move(values)};
  };
  add("model.embed_tokens.weight", "token_embd.weight", {vocabulary, width});
  add("model.norm.weight", "output_norm.weight", {width});
  if (architecture_ == "qwen2") add("lm_head.weight", "output.weight", {vocabulary, width});
  for (int layer = 0; layer < layers; ++layer) {
    const auto part = [&](const std::string& name, const std::string& gguf_name,
                          std::vector<std::int64_t> shape) {
      add(cat("model.layers.", layer, '.', name), cat("blk.", layer, '.', gguf_name), std::move(shape));
    };
    for (const char letter : {'q', 'k', 'v'}) {
      const int rows = depth * (letter == 'q' ? heads : kv_heads);
      part(cat("self_attn.", letter, "_proj.weight"), cat("attn_", letter, ".weight"), {rows, width});
      if (architecture_ == "qwen2")
        part(cat("self_attn.", letter, "_proj.bias"), cat("attn_", letter, ".bias"), {rows});
    }
    part("self_attn.o_proj.weight", "attn_output.weight", {width, width});
    part("input_layernorm.weight", "attn_norm.weight", {width});
    part("post_attention_layernorm.weight", "ffn_norm.weight", {width});
    part("mlp.gate_proj.weight", "ffn_gate.weight", {inner_width, width});
    part("mlp.up_proj.weight", "ffn_up.weight", {inner_width, width});
    part("mlp.down_proj.weight", "ffn_down.weight", {width, inner_width});
  }
}

std::string TinyLlama::folder(std::string_view extra) const {
  files_.write(
      "config.json",
      cat(R"({"model_type": ")", architecture_, R"(", "num_hidden_layers": )", layers, R"(, "hidden_size": )",
          width, R"(, "intermediate_size": )", inner_width, R"(, "num_attention_heads": )", heads,
          R"(, "num_key_value_heads": )", kv_heads, R"(, "vocab_size": )", vocabulary, R"(, "rope_theta": )",
          rope_base, R"(, "max_position_embeddings": 100000, "rms_norm_eps": 1e-5)", extra, '}'));
  std::vector<std::string> entries;
  for (const std::string& token : tiny_tokens())
    entries.push_back(cat(in_quotes(token), ':', entries.size()));
  files_.write("tokenizer.json", cat(R"({"pre_tokenizer": {"type": "ByteLevel"}, "added_tokens": [
                      {"id": 257, "content": "<|im_start|>", "special": true},
                      {"id": 258, "content": "<|im_end|>", "special": true}],
                      "model": {"type": "BPE", "merges": ["a b"], "vocab": {)",
                                     detail::join(entries), "}}}"));
  files_.write("tokenizer_config.json", cat(R"({"chat_template": )", in_quotes(chatml), '}'));
  SafetensorsWriter writer;
  for (const auto& [name, weight] : weights_)
    writer.add(name, "F32", Shape(weight.shape), stored_as(0, weight.values));
  return files_.write("model.safetensors", writer.content()).parent_path().string();
}

GgufWriter TinyLlama::gguf(std::string_view quantized) const {
  GgufWriter writer;
  writer.set("general.architecture", architecture_);
  for (const auto& [key, value] : {std::pair{".block_count", layers},
                                   {".embedding_length", width},
                                   {".feed_forward_length", inner_width},
                                   {".attention.head_count", heads},
                                   {".attention.head_count_kv", kv_heads},
                                   {".context_length", 100000}})
    writer.set(architecture_ + key, value);
  writer.set(architecture_ + ".attention.layer_norm_rms_epsilon", 1e-5F)
      .set(architecture_ + ".rope.freq_base", rope_base);
  std::vector types(tiny_tokens().size(), 1);
  types[end_token - 1] = types[end_token] = 3;
  writer.set("tokenizer.ggml.model", "gpt2")
      .set("tokenizer.ggml.pre", "gpt-2")
      .set("tokenizer.chat_template", chatml);
  writer.set("tokenizer.ggml.tokens", tiny_tokens()).set("tokenizer.ggml.token_type", types);
  writer.set("tokenizer.ggml.merges", std::vector<std::string>{"a b"});
  for (const auto& [name, weight] : weights_) {
    const bool turns =
        architecture_ == "llama" && (name.ends_with("q_proj.weight") || name.ends_with("k_proj.weight"));
    const std::uint32_t type = weight.shape.size() == 1                                ? 0
                               : weight.gguf_name.find(quantized) == std::string::npos ? 1
                                                                                       : 8;
    writer.add(weight.gguf_name, weight.shape, type,
               stored_as(type, turns ? interleaved(weight.values) : weight.values));
  }
  return writer;
}

TinyLlama::Vector TinyLlama::project(const std::string& name, const Vector& x) const {
  const Vector& matrix = weights_.at(name + ".weight").values;
  Vector out = weights_.contains(name + ".bias") ? weights_.at(name + ".bias").values
                                                 : Vector(matrix.size() / x.size());
  for (std::size_t row = 0; row < out.size(); ++row)
    out[row] += std::inner_product(x.data(), x.data() + x.size(), &matrix[row * x.size()], 0.0);
  return out;
}

TinyLlama::Vector TinyLlama::normalize(const std::string& name, Vector x) const {
  const double size = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / width + 1e-5);
  for (std::size_t i = 0; const double weight : weights_.at(name + ".weight").values) x[i++] *= weight / size;
  return x;
}

std::vector<double> TinyLlama::logits(const std::vector<int>& tokens) const {
  std::map<int, History> keys, values;
  Vector x;
  const auto add = [&](const Vector& more) { std::ranges::transform(x, more, x.begin(), std::plus()); };
  for (std::size_t position = 0; position < tokens.size(); ++position) {
    const double* word =
        weights_.at("model.embed_tokens.weight").values.data() + std::ptrdiff_t{width} * tokens[position];
    x.assign(word, word + width);
    for (int layer = 0; layer < layers; ++layer) {
      const std::string at = cat("model.layers.", layer, '.');
      Vector h = normalize(at + "input_layernorm", x);
      keys[layer].push_back(rotated(project(at + "self_attn.k_proj", h), position));
      values[layer].push_back(project(at + "self_attn.v_proj", h));
      add(project(at + "self_attn.o_proj", attended(rotated(project(at + "self_attn.q_proj", h), position),
                                                    keys[layer], values[layer])));
      h = normalize(at + "post_attention_layernorm", x);
      Vector inner = project(at + "mlp.up_proj", h);
      for (std::size_t i = 0; const double gate : project(at + "mlp.gate_proj", h))
        inner[i++] *= gate / (1 + std::exp(-gate));
      add(project(at + "mlp.down_proj", inner));
    }
  }
  return project(architecture_ == "qwen2" ? "lm_head" : "model.embed_tokens", normalize("model.norm", x));
}

}  // namespace barecuda::test
