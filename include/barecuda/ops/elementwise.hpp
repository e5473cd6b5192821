#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/math.hpp>

#include <limits>

namespace barecuda::ops {

// In all of these the output may be exactly an input.

enum class Unary { exp, log, abs, sqrt, square };

struct ActivationOptions {
  float negative_slope = 0.01F;  ///< Of `leaky_relu`.
};

/// `out` has the shape of `x`.
BARECUDA_API void unary(const Stream& stream, Unary function, const AnyView& x, const AnyView& out);
BARECUDA_API void unary(const Stream& stream, Activation function, const AnyView& x, const AnyView& out,
                        const ActivationOptions& options = {});

/// `min` and `max` pass a NaN on. A comparison gives 1 or 0, in the type of the output.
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

/// `a` and `b` broadcast as in NumPy, and `out` has the shape that results. The operands are all floating, or
/// all `i32`. Integers wrap around, their division rounds toward 0, and dividing one by 0 gives 0.
BARECUDA_API void binary(const Stream& stream, Binary function, const AnyView& a, const AnyView& b,
                         const AnyView& out);
/// With a number, which is rounded to FP32. Beside `i32` operands it must be such an integer.
BARECUDA_API void binary(const Stream& stream, Binary function, const AnyView& a, double b,
                         const AnyView& out);
BARECUDA_API void binary(const Stream& stream, Binary function, double a, const AnyView& b,
                         const AnyView& out);

/// Converts among `f32`, `f16`, `bf16`, `f64`, `i8`, `i16`, `i32`, `i64`, `u8` and `boolean`. A floating
/// result is rounded to nearest, by way of FP32 for 16 bits. An integer is rounded toward 0 and saturates,
/// and NaN gives 0.
BARECUDA_API void cast(const Stream& stream, const AnyView& x, const AnyView& out);

struct ClampOptions {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();
};

/// A NaN stays one.
BARECUDA_API void clamp(const Stream& stream, const AnyView& x, const AnyView& out,
                        const ClampOptions& options);

}  // namespace barecuda::ops
