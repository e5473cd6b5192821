// Fused scaled dot-product attention, with causal masks, windows and grouped heads.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/export.hpp>
#include <barecuda/extent.hpp>
#include <barecuda/ops/integers.hpp>
#include <barecuda/stream.hpp>

#include <cstdint>
#include <optional>

namespace barecuda::ops {

/// The masks and scaling of `attention`. The queries are the last tokens of the keys' sequence, so query `i`
/// has position `length - queries + i`.
struct AttentionOptions {
  std::optional<float> scale{};  ///< Multiplies the scores. The default is 1 / sqrt(depth).
  bool causal = false;           ///< A query sees no key after its position.
  /// How many of the keys exist: a number, or a tensor with one length for all or one for each index of the
  /// batch. A length is clamped to the views. Keys, values and bias past it may hold anything, even NaN.
  Integers key_lengths = INT64_MAX;
  /// Unless it is 0, a query sees only the keys that are fewer than this many places from its position.
  Extent window{};
  /// Added to the scaled scores, where minus infinity masks. It has the type of `q`, or is `f32`, and
  /// broadcasts to [batch, heads, queries, keys] as in NumPy.
  AnyView bias{};
  /// Unless it is 0, a scaled score `s` becomes `softcap * tanh(s / softcap)` before the bias is added.
  float softcap = 0;
};

/// `out = softmax(scale q kT + bias) v`, without the scores ever reaching memory.
///
/// All four are [batch, heads, tokens, depth], of one type: `f32`, `f16` or `bf16`. `out` has the shape of
/// `q`, and may be `q`. `k` and `v` may have fewer heads, each of which then serves a run of neighbouring
/// query heads. The depth is a multiple of 8 up to 256. A query that sees no key gives zeros.
BARECUDA_API void attention(const Stream& stream, const AnyView& q, const AnyView& k, const AnyView& v,
                            const AnyView& out, const AttentionOptions& options = {});

}  // namespace barecuda::ops
