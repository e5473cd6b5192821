#pragma once

#include <barecuda/any_view.hpp>

#include <cstdint>
#include <string>

namespace barecuda::detail {

/// Seeded values from -1 to 1, as f32, f16 or bf16. Zeros would run faster than real data, and hide errors.
AnyView random_operand(const Stream& stream, DType type, std::int64_t count, unsigned seed);

AnyView copy_of(const Stream& stream, const AnyView& view);

/// Sets every bit of a contiguous view, which is NaN in each floating-point type.
void poison(const Stream& stream, const AnyView& view);

/// The first element of `actual` that is not within `Trial::tolerance` of `expected`; empty if none.
std::string first_difference(const Stream& stream, const AnyView& actual, const AnyView& expected,
                             double tolerance);

}  // namespace barecuda::detail
