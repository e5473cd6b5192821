#include "model.hpp"

namespace chat {
namespace {

/// `ops::linear` over the parts of a projection, each of which writes its own columns.
void project(const bc::Stream& stream, const Tensor& x, const Projection& projection, const Tensor& out,
             ops::LinearOptions options) {
  if (options.gated && projection.size() > 1) {  // The gate has another format than what it multiplies.
    const Tensor factor = empty(stream, out.shape());
    project(stream, x, {projection[0]}, out, {.norm = options.norm, .activation = options.activation});
    project(stream, x, {projection[1]}, factor, {.norm = options.norm});
    return ops::binary(stream, ops::Binary::multiply, out, factor, out);
  }
  for (std::int64_t column = 0; const auto& [weights, bias] : projection) {
    options.bias = bias;
    std::visit(
        [&](const auto& matrix) {
          const std::int64_t end = column + matrix.shape()[0] / (options.gated ? 2 : 1);
          ops::linear(stream, x, matrix, out.slice(1, column, end), options);
          column = end;
        },
        weights);
  }
}

}  // namespace

Model::Model(const bc::Stream& stream, const Config& config, Weights weights, int context)
    : config_(config),
      weights_(std::move(weights)),
      frequencies_(bc::DeviceTensor<float>::upload(stream, config.frequencies)) {
  while (caches_.size() < weights_.layers.size())
    caches_.push_back(empty(stream, {1, 2 * config.kv_heads, context, config.depth}));
}

Tensor Model::read(const bc::Stream& stream, const Tensor& tokens, const ops::Integers& start,
                   const ops::Integers& length) const {
  const std::int64_t count = tokens.shape()[0];
  const std::int64_t heads = config_.heads;
  const std::int64_t kv_heads = config_.kv_heads;
  const auto by_head = [&](const Tensor& rows) {
    return rows.reshape({1, rows.shape()[0], rows.shape()[1] / config_.depth, config_.depth})
        .permute({0, 2, 1, 3});
  };
  Tensor x = empty(stream, {count, config_.width});
  const Tensor qkv = empty(stream, {count, (heads + 2 * kv_heads) * config_.depth});
  Tensor mixed = empty(stream, {count, heads * config_.depth});
  Tensor inner = empty(stream, {count, config_.inner_width});
  Tensor q = by_head(qkv).slice(1, 0, heads);
  const Tensor k = by_head(qkv).slice(1, heads, heads + kv_heads);
  const Tensor v = by_head(qkv).slice(1, heads + kv_heads, heads + 2 * kv_heads);

  std::visit([&](const auto& words) { ops::gather_rows(stream, words, tokens, x); }, weights_.words);
  for (auto cache = caches_.begin(); const Layer& layer : weights_.layers) {
    const Tensor keys = cache->slice(1, 0, kv_heads);
    const Tensor values = cache->slice(1, kv_heads, 2 * kv_heads);
    project(stream, x, layer.qkv, qkv, {.norm = rms(layer.attention_norm)});
    ops::rope_append(stream, q, k, v, frequencies_, start, keys, values,
                     {.interleaved = config_.interleaved});
    if (++cache == caches_.end()) {  // No later layer needs the other tokens.
      q = q.slice(2, count - 1, count);
      for (Tensor* rows : {&x, &mixed, &inner}) *rows = rows->slice(0, count - 1, count);
    }
    ops::attention(stream, q, keys, values, by_head(mixed), {.causal = true, .key_lengths = length});
    project(stream, mixed, layer.output, x, {.residual = x});
    project(stream, x, layer.gate_up, inner,
            {.norm = rms(layer.feed_forward_norm), .activation = bc::Activation::silu, .gated = true});
    project(stream, inner, layer.down, x, {.residual = x});
  }
  return x;
}

Tensor Model::logits(const bc::Stream& stream, const Tensor& x) const {
  Tensor scores = empty(stream, {1, config_.vocabulary}, bc::DType::f32);
  project(stream, x, weights_.head, scores, {.norm = rms(weights_.norm)});
  return scores;
}

}  // namespace chat
