#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/math.hpp>

namespace barecuda::ops {

/// One direction of one layer, as PyTorch stores it. The rows are the input, forget, cell and output gates.
struct LstmWeights {
  AnyView input{};           ///< `weight_ih`, of [4 * units, inputs].
  AnyView recurrent{};       ///< `weight_hh`, of [4 * units, units].
  AnyView input_bias{};      ///< `bias_ih`, of [4 * units]. It is optional.
  AnyView recurrent_bias{};  ///< `bias_hh`, likewise.
};

struct LstmOptions {
  /// The state, of [directions, batch, units]. It is read at the start and written at the end, so a stream of
  /// calls continues one sequence. One that is left out starts as zeros.
  AnyView hidden{};
  AnyView cell{};          ///< It may be `f32` beside 16-bit operands.
  AnyView lengths{};       ///< The steps of each sequence. Later ones give zeros, and leave the state alone.
  bool reversed = false;   ///< A lone direction runs from the last step to the first.
  Math math = Math::fp32;  ///< Of the products that run on the math engines.
};

/// One layer over `x` of [batch, steps, inputs], giving [batch, steps, units]. `x`, the two matrices,
/// `hidden` and `out` hold one type.
BARECUDA_API void lstm(const Stream& stream, const AnyView& x, const LstmWeights& weights, const AnyView& out,
                       const LstmOptions& options = {});

/// Both directions at once. `out` is [batch, steps, 2 * units], with the forward units first.
BARECUDA_API void lstm(const Stream& stream, const AnyView& x, const LstmWeights& forward,
                       const LstmWeights& backward, const AnyView& out, const LstmOptions& options = {});

}  // namespace barecuda::ops
