// Rotary position embeddings, alone or fused with the append to a KV cache.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/ops/integers.hpp>

#include <optional>

namespace barecuda::ops {

/// Which elements `rope` pairs up and turns.
struct RopeOptions {
  /// If true, a pair is two neighbours, as in GPT-J and GGUF files. Otherwise its elements are half the
  /// turned depth apart.
  bool interleaved = false;
  std::optional<Extent> depth{};  ///< Only this many elements turn, and the rest are copied.
  float scale = 1;                ///< Multiplies the turned elements, as YaRN does.
};

/// Turns pair `i` along the last axis of `x` by `position * frequencies[i]` radians. `frequencies` has one
/// element for each pair. `positions` has the leading axes of `x`, such as [batch, tokens] for [batch,
/// tokens, heads, depth]. `out` has the shape and type of `x`, and may be `x`.
BARECUDA_API void rope(const Stream& stream, const AnyView& x, const AnyView& frequencies,
                       const AnyView& positions, const AnyView& out, const RopeOptions& options = {});

/// What a decoder does between its projections and `attention`, in one launch. It turns `q` in place, and
/// stores the turned `k` in the cache `keys`, and `v` in the cache `values`. All five hold one type, and are
/// [batch, heads, tokens, depth]; `q` has its own number of heads, and the caches their own number of tokens.
///
/// `starts` is the position of the first token, for all or for each index of the batch, and the other tokens
/// follow it. A token's position is also its place in the caches, and one outside them is not stored.
BARECUDA_API void rope_append(const Stream& stream, const AnyView& q, const AnyView& k, const AnyView& v,
                              const AnyView& frequencies, const Integers& starts, const AnyView& keys,
                              const AnyView& values, const RopeOptions& options = {});

}  // namespace barecuda::ops
