#include "weights.hpp"

#include <algorithm>
#include <stdexcept>

namespace chat {
namespace {

/// What a format calls the parts of a model.
struct Names {
  std::string words, norm, head, layer;
  std::string attention_norm, q, k, v, output, feed_forward_norm, gate, up, down;
};

Names names_in(const bc::Gguf& /*file*/) {
  return {"token_embd", "output_norm", "output",   "blk.",     "attn_norm", "attn_q",  "attn_k",
          "attn_v",     "attn_output", "ffn_norm", "ffn_gate", "ffn_up",    "ffn_down"};
}

Names names_in(const bc::Safetensors& /*file*/) {
  return {"model.embed_tokens",
          "model.norm",
          "lm_head",
          "model.layers.",
          "input_layernorm",
          "self_attn.q_proj",
          "self_attn.k_proj",
          "self_attn.v_proj",
          "self_attn.o_proj",
          "post_attention_layernorm",
          "mlp.gate_proj",
          "mlp.up_proj",
          "mlp.down_proj"};
}

/// Lays out the model's memory first, and then fills all of it at once, which is what makes loading fast.
class Loader {
 public:
  struct Part {
    std::string name;
    int rows;
  };

  Loader(const bc::Stream& stream, const Checkpoint& checkpoint)
      : stream_(stream),
        gguf_(std::get_if<bc::Gguf>(&checkpoint.weights)),
        file_(std::visit([](const bc::WeightsFile& file) { return file; }, checkpoint.weights)) {}

  [[nodiscard]] bool has(const std::string& name) const { return file_.contains(name + ".weight"); }

  Tensor vector(const std::string& name, int size) {
    require_shape(name + ".weight", {size});
    return targets_.emplace_back(bc::LoadTarget{name + ".weight", empty(stream_, {size})}).view;
  }

  /// `projection` must stay where it is until `load`.
  void plan(Projection& projection, const std::vector<Part>& parts, int columns) {
    for (const auto& [name, rows] : parts) require_shape(name + ".weight", {rows, columns});
    const auto quantized = std::ranges::count_if(parts, [&](const Part& part) { return is_quantized(part); });
    const bool joins = quantized == std::ssize(parts) &&
                       std::ranges::all_of(parts, [](const Part& part) { return part.rows % 16 == 0; });
    const std::size_t packed = quantized == 0 || joins ? parts.size() : 1;
    projection.resize(parts.size() / packed);
    for (std::size_t index = 0; index < projection.size(); ++index)
      pack(projection[index], std::span(parts).subspan(index * packed, packed), columns);
  }

  void load(const bc::LoadProgress& progress) const {
    std::size_t dense_bytes = 0, quantized_bytes = 0;
    for (const bc::LoadTarget& target : targets_) dense_bytes += file_.bytes(target.name).size();
    for (const std::string& name : quantized_names_) quantized_bytes += file_.bytes(name).size();
    const auto after = [&](std::size_t earlier) {
      return [&, earlier](std::size_t done, std::size_t /*total*/) {
        if (progress) progress(earlier + done, dense_bytes + quantized_bytes);
      };
    };
    file_.load_into(stream_, targets_, {.convert = bc::Convert::floats, .progress = after(0)});
    if (quantized_names_.empty()) return;
    const auto matrices = gguf_->load_quantized(stream_, quantized_names_, after(dense_bytes));
    for (std::size_t first = 0; const auto& [matrix, parts] : joins_) {
      *matrix = bc::QuantizedWeights::join(std::span(matrices).subspan(first, parts));
      first += parts;
    }
  }

 private:
  [[nodiscard]] bool is_quantized(const Part& part) const {
    return gguf_ != nullptr && file_.info(part.name + ".weight").dtype == bc::DType::opaque;
  }

  void require_shape(const std::string& name, const bc::Shape& shape) const {
    if (const bc::Shape& stored = file_.info(name).shape; stored != shape)
      throw std::runtime_error(name + " has shape " + to_string(stored) + ", but the model's sizes need " +
                               to_string(shape));
  }

  void pack(Linear& linear, std::span<const Part> parts, int columns) {
    std::int64_t total = 0;
    for (const Part& part : parts) total += part.rows;
    if (is_quantized(parts.front())) {
      joins_.emplace_back(&linear.weights, parts.size());
    } else {
      linear.weights = empty(stream_, {total, columns});
    }
    for (std::int64_t row = 0; const Part& part : parts) {
      if (is_quantized(part)) {
        quantized_names_.push_back(part.name + ".weight");
      } else {
        targets_.push_back(
            {part.name + ".weight", std::get<Tensor>(linear.weights).slice(0, row, row + part.rows)});
      }
      if (file_.contains(part.name + ".bias")) {
        if (linear.bias.empty()) linear.bias = bc::DeviceTensor<bc::Half>::zeros(stream_, {total});
        targets_.push_back({part.name + ".bias", linear.bias.slice(0, row, row + part.rows)});
      }
      row += part.rows;
    }
  }

  const bc::Stream& stream_;
  const bc::Gguf* gguf_;
  bc::WeightsFile file_;
  std::vector<bc::LoadTarget> targets_;
  std::vector<std::string> quantized_names_;
  std::vector<std::pair<Matrix*, std::size_t>> joins_;  ///< Each takes the next few of those names.
};

}  // namespace

Weights load_weights(const bc::Stream& stream, const Checkpoint& checkpoint,
                     const bc::LoadProgress& progress) {
  const Config& config = checkpoint.config;
  const Names names = std::visit([](const auto& file) { return names_in(file); }, checkpoint.weights);
  const int queries = config.heads * config.depth;
  const int keys = config.kv_heads * config.depth;
  Loader loader(stream, checkpoint);
  Weights weights;
  Projection words;
  loader.plan(words, {{names.words, config.vocabulary}}, config.width);
  for (int index = 0; index < config.layers; ++index) {
    const std::string at = names.layer + std::to_string(index) + '.';
    Layer& layer = weights.layers.emplace_back();
    layer.attention_norm = loader.vector(at + names.attention_norm, config.width);
    loader.plan(layer.qkv, {{at + names.q, queries}, {at + names.k, keys}, {at + names.v, keys}},
                config.width);
    loader.plan(layer.output, {{at + names.output, config.width}}, queries);
    layer.feed_forward_norm = loader.vector(at + names.feed_forward_norm, config.width);
    loader.plan(layer.gate_up, {{at + names.gate, config.inner_width}, {at + names.up, config.inner_width}},
                config.width);
    loader.plan(layer.down, {{at + names.down, config.width}}, config.inner_width);
  }
  weights.norm = loader.vector(names.norm, config.width);
  if (loader.has(names.head)) loader.plan(weights.head, {{names.head, config.vocabulary}}, config.width);
  loader.load(progress);
  weights.words = words.front().weights;
  if (weights.head.empty()) weights.head = words;  // The embeddings serve twice.
  return weights;
}

}  // namespace chat
