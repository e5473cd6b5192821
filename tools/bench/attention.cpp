#include "bench/attention.hpp"

#include <barecuda/ops/attention.hpp>

#include <algorithm>
#include <cmath>

#include "bench/op_suite.hpp"

namespace barecuda::bench {
namespace {

/// The operands are stored [batch, tokens, heads, depth], as a projection leaves them.
struct AttentionShape {
  std::int64_t batch, heads, kv_heads, queries, keys, depth;
  bool causal;

  [[nodiscard]] std::int64_t query_size() const { return batch * queries * heads * depth; }
  [[nodiscard]] std::int64_t key_size() const { return batch * keys * kv_heads * depth; }
};

/// Appends one row of the last batch's output, in FP64.
void append_attention_row(std::vector<double>& rows, const AttentionShape& s, const RandomOperands& values,
                          std::int64_t token, std::int64_t head) {
  const std::int64_t query = (((s.batch - 1) * s.queries + token) * s.heads + head) * s.depth;
  const std::int64_t seen = s.causal ? s.keys - s.queries + token + 1 : s.keys;
  std::vector<double> row(static_cast<std::size_t>(s.depth));
  double total = 0;
  for (std::int64_t index = 0; index < seen; ++index) {
    const std::int64_t key =
        (((s.batch - 1) * s.keys + index) * s.kv_heads + head / (s.heads / s.kv_heads)) * s.depth;
    double score = 0;
    for (std::int64_t i = 0; i < s.depth; ++i) score += values.input[query + i] * values.weights[key + i];
    const double weight = std::exp(score / std::sqrt(static_cast<double>(s.depth)));
    total += weight;
    for (std::int64_t i = 0; i < s.depth; ++i)
      row[static_cast<std::size_t>(i)] += weight * values.bias[key + i];
  }
  for (const double sum : row) rows.push_back(total == 0 ? 0 : sum / total);
}

/// Over 16 rows of the last batch, from the middles of equal runs of the tokens and of the heads.
double attention_error(const Gpu& gpu, const AttentionShape& s, const RandomOperands& values,
                       const AnyView& out) {
  constexpr std::int64_t samples = 16;
  std::vector<double> got;
  std::vector<double> expected;
  for (std::int64_t i = 0; i < samples; ++i) {
    const std::int64_t token = (2 * i + 1) * s.queries / (2 * samples);
    const std::int64_t head = (2 * i + 1) * s.heads / (2 * samples);
    std::ranges::copy(sample_of(gpu, out.select(0, s.batch - 1).select(0, head).select(0, token)),
                      std::back_inserter(got));
    append_attention_row(expected, s, values, token, head);
  }
  return relative_error(got, expected);
}

OpCase attention_case(const Gpu& gpu, const OpMode& mode, const RandomOperands& values,
                      const cli::ShapeRow& row) {
  const AttentionShape s{row.at("batch"), row.at("heads"), row.at("kv_heads"),   row.at("queries"),
                         row.at("keys"),  row.at("depth"), row.at("causal") != 0};
  const auto instantiate = [s, &gpu, &mode, &values] {
    const auto by_head = [&](const AnyView& flat, std::int64_t tokens, std::int64_t heads) {
      return flat.reshape({s.batch, tokens, heads, s.depth}).permute({0, 2, 1, 3});
    };
    const AnyView flat = AnyView::uninitialized(gpu, mode.type, {s.query_size()});
    const AnyView out = by_head(flat, s.queries, s.heads);
    const AnyView q = by_head(values.input.make(gpu, s.query_size()), s.queries, s.heads);
    const AnyView k = by_head(values.weights.make(gpu, s.key_size()), s.keys, s.kv_heads);
    const AnyView v = by_head(values.bias.make(gpu, s.key_size()), s.keys, s.kv_heads);
    return OpInstance{.run = [=, &gpu] { ops::attention(gpu, q, k, v, out, {.causal = s.causal}); },
                      .out = flat,
                      .error = [=, &gpu, &values] { return attention_error(gpu, s, values, out); }};
  };
  return {(s.query_size() + 2 * s.key_size()) * static_cast<std::int64_t>(size_of(mode.type)), instantiate};
}

}  // namespace

cli::Command attention_command() {
  // The weights and the output are each rounded once, which on average stays within half a unit in the last
  // place.
  return op_suite_command(
      {.name = "attention",
       .help = "Time attention, for tools/bench/peers.py to compare with PyTorch",
       .columns = {{"batch", 1}, {"heads"}, {"kv_heads"}, {"queries"}, {"keys"}, {"depth"}, {"causal", 0}},
       .modes = {{"fp16", DType::f16, 0x1p-11}, {"bf16", DType::bf16, 0x1p-8}},
       .make_case = attention_case});
}

}  // namespace barecuda::bench
