// Each operation's scenarios. Those that take only a `Trial` draw their sizes from it.
#pragma once

#include <barecuda/ops.hpp>

#include <array>

#include "ops/attention/run.hpp"
#include "trials/attention_reference.hpp"
#include "trials/quantized_reference.hpp"
#include "trials/reference.hpp"

namespace barecuda::trials {

void unary_trial(Trial& t);
void binary_trial(Trial& t);
void cast_trial(Trial& t);

void group_norm_trial(Trial& t, std::int64_t height, std::int64_t width);
void small_group_norm(Trial& t);

/// `x` after the norm, unrounded.
Numbers normalized(const Tensor& x, std::int64_t k, ops::Norm kind, const Optional& weight,
                   const Optional& bias);
void linear_trial(Trial& t);
/// In an aligned arrangement, these take the kernel that streams the weights.
void few_rows_trial(Trial& t);

void quantized_few_rows(Trial& t);
void quantized_many_rows(Trial& t);
void large_quantized(Trial& t);
void small_quantized(Trial& t);
void dequantize_trial(Trial& t);
void quantized_gather_trial(Trial& t);

void advance_trial(Trial& t);

void lstm_trial(Trial& t, std::int64_t batch, std::int64_t steps, std::int64_t units);
void small_lstm(Trial& t);

void norm_trial(Trial& t, const Shape& shape);
void small_norm(Trial& t);

void pad_trial(Trial& t);

void pool_trial(Trial& t);

using PhiloxWords = std::array<std::uint32_t, 4>;
PhiloxWords philox_of(PhiloxWords counter, std::uint64_t seed);
void random_trial(Trial& t);

void reduce_trial(Trial& t, std::int64_t outer, std::int64_t length, std::int64_t inner);
void small_reduction(Trial& t);

void rope_trial(Trial& t);
void rope_append_trial(Trial& t);

void gather_trial(Trial& t);
void scatter_trial(Trial& t);

/// The probability of each token. `slack` widens the nucleus, so that rounding at its edge is no failure.
Numbers sampling_probabilities(std::span<const double> logits, const ops::SampleOptions& options,
                               double slack);
void sample_trial(Trial& t, std::int64_t rows, std::int64_t columns);
void small_sample(Trial& t);

void softmax_trial(Trial& t, const Shape& shape);
void small_softmax(Trial& t);

void top_k_trial(Trial& t, std::int64_t rows, std::int64_t columns, std::int64_t most);
void small_top_k(Trial& t);

AttentionCase draw_sizes(Trial& t, std::int64_t most_queries, std::int64_t most_keys);
using Chooser = std::function<attention::Choice(const attention::Sizes&, const attention::Hardware&)>;
/// In place of the rule: any kernel that takes the problem, and any split.
Chooser any_kernel(Trial& t);
void attention_trial(Trial& t, AttentionCase c, DType type, const Chooser& chooser);
void any_attention(Trial& t, const AttentionCase& c);

struct Mode {
  DType type{};
  Math math{};
};
/// These two take only a trial whose tensors are contiguous.
void matmul_trial(Trial& t, Mode mode, std::int64_t most);
void conv_trial(Trial& t, Mode mode, std::int64_t most_channels);

}  // namespace barecuda::trials
