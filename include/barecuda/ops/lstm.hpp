// An LSTM layer, in one direction or both.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/math.hpp>

namespace barecuda::ops {

/// One direction of one layer, as PyTorch stores it. The rows are the input, forget, cell and output gates.
struct LstmWeights {
  AnyView input{};           ///< `weight_ih`, of [4 * units, inputs].
  AnyView recurrent{};       ///< `weight_hh`, of [4 * units, units].
  AnyView input_bias{};      ///< `bias_ih`, of [4 * units]. It is optional.
  AnyView recurrent_bias{};  ///< `bias_hh`, of [4 * units]. It is optional.
};

/// The state that `lstm` carries between calls, and the lengths of its sequences.
struct LstmOptions {
  /// The hidden state, of [directions, batch, units]. It is read at the start and written at the end, so a
  /// series of calls continues one sequence. If it is left out, it starts as zeros.
  AnyView hidden{};
  AnyView cell{};  ///< The cell state, used as `hidden` is. It may be `f32` beside 16-bit operands.
  /// The number of steps in each sequence. Later steps give zeros, and leave the state alone.
  AnyView lengths{};
  bool reversed = false;   ///< With one direction, it runs from the last step to the first.
  Math math = Math::fp32;  ///< The precision of the products that run on the math engines.
};

/// One layer over `x` of [batch, steps, inputs], giving [batch, steps, units]. `x`, the two matrices,
/// `hidden` and `out` hold one type.
BARECUDA_API void lstm(const Stream& stream, const AnyView& x, const LstmWeights& weights, const AnyView& out,
                       const LstmOptions& options = {});

/// Both directions at once. `out` is [batch, steps, 2 * units], with the forward units first.
BARECUDA_API void lstm(const Stream& stream, const AnyView& x, const LstmWeights& forward,
                       const LstmWeights& backward, const AnyView& out, const LstmOptions& options = {});

}  // namespace barecuda::ops
