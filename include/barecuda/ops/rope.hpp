#pragma once

#include <barecuda/any_view.hpp>

#include <optional>

namespace barecuda::ops {

struct RopeOptions {
  /// A pair is two neighbours, as in GPT-J and GGUF files, and not elements half the turned depth apart.
  bool interleaved = false;
  std::optional<Extent> depth{};  ///< Only this many elements turn, and the rest are copied.
  float scale = 1;                ///< Multiplies the turned elements, as YaRN does.
};

/// Turns pair `i` along the last axis of `x` by `position * frequencies[i]` radians. `frequencies` has one
/// element for each pair. `positions` has the first axes of `x`, each in full or as 1: [batch, tokens] for
/// [batch, tokens, heads, depth]. `out` has the shape and type of `x`, and may be `x`.
BARECUDA_API void rope(const Stream& stream, const AnyView& x, const AnyView& frequencies,
                       const AnyView& positions, const AnyView& out, const RopeOptions& options = {});

}  // namespace barecuda::ops
