// Functions of each element, arithmetic with broadcasting, and casts. In all of them the output may be
// exactly an input.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/math.hpp>

#include <limits>

namespace barecuda::ops {

/// The functions of one number that are not activations: `exp`, the natural `log`, `abs`, `sqrt` and
/// `square`.
enum class Unary { exp, log, abs, sqrt, square };

/// What an activation needs besides its input.
struct ActivationOptions {
  float negative_slope = 0.01F;  ///< The slope of `leaky_relu` below 0.
};

/// Applies `function` to each element. `out` has the shape of `x`.
BARECUDA_API void unary(const Stream& stream, Unary function, const AnyView& x, const AnyView& out);
/// Applies an activation to each element. `out` has the shape of `x`.
BARECUDA_API void unary(const Stream& stream, Activation function, const AnyView& x, const AnyView& out,
                        const ActivationOptions& options = {});

/// The functions of two numbers. The arithmetic is `add`, `subtract`, `multiply` and `divide`. `min` and
/// `max` pass a NaN on. The comparisons `equal`, `not_equal`, `less`, `less_equal`, `greater` and
/// `greater_equal` give 1 or 0, in the type of the output.
enum class Binary {
  add,
  subtract,
  multiply,
  divide,
  min,
  max,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal
};

/// Applies `function` to each pair of elements. `a` and `b` broadcast as in NumPy, and `out` has the shape
/// that results. The operands are all floating, or all `i32`. Integers wrap around, their division rounds
/// toward 0, and dividing one by 0 gives 0.
BARECUDA_API void binary(const Stream& stream, Binary function, const AnyView& a, const AnyView& b,
                         const AnyView& out);
/// @{
/// One operand is a number, which is rounded to FP32. If the tensors are `i32`, it must be an integer in
/// their range.
BARECUDA_API void binary(const Stream& stream, Binary function, const AnyView& a, double b,
                         const AnyView& out);
BARECUDA_API void binary(const Stream& stream, Binary function, double a, const AnyView& b,
                         const AnyView& out);
/// @}

/// Converts among `f32`, `f16`, `bf16`, `f64`, `i8`, `i16`, `i32`, `i64`, `u8` and `boolean`. A floating
/// result is rounded to nearest, by way of FP32 for 16 bits. An integer is rounded toward 0 and saturates,
/// and NaN gives 0.
BARECUDA_API void cast(const Stream& stream, const AnyView& x, const AnyView& out);

/// The bounds `min` and `max` of `clamp`. One that is left out bounds nothing.
struct ClampOptions {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();
};

/// Limits each element to the bounds. A NaN stays a NaN. A `min` above `max` is refused.
BARECUDA_API void clamp(const Stream& stream, const AnyView& x, const AnyView& out,
                        const ClampOptions& options);

}  // namespace barecuda::ops
