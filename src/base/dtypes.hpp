#pragma once

#include <barecuda/dtype.hpp>

#include <array>

namespace barecuda::detail {

/// Every `DType` but `opaque`, which stands in the middle of the enumerators.
inline constexpr std::array sized_dtypes{DType::f32,     DType::f16,     DType::bf16,   DType::f64,
                                         DType::i8,      DType::i16,     DType::i32,    DType::i64,
                                         DType::u8,      DType::u16,     DType::u32,    DType::u64,
                                         DType::boolean, DType::f8_e4m3, DType::f8_e5m2};

}  // namespace barecuda::detail
