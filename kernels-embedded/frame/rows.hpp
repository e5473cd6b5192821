// How the host describes operands, and the division of work, to the kernels of the operations.
#pragma once

#include <barecuda/device/divisor.hpp>

#include <cstdint>

// Kernel parameters hold plain arrays, because std::array has no device functions.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace barecuda::frame {

using device::Division;
using device::Divisor;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// The enumerators of `DType`, with the same values.
enum class Type : int { f32, f16, bf16, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

/// The enumerators of `Activation`, likewise.
enum class Function : int { none, relu, gelu_tanh, gelu_erf, silu, sigmoid, tanh, leaky_relu };

/// An operand of any rank and strides, seen as numbered rows. All distances are in bytes.
///
/// Rows lie `stride` apart, except where the row number carries from one axis into the next. Axes that follow
/// on from each other need no carry, so the usual operand costs one multiplication.
struct Rows {
  struct Carry {
    int64_t distance = 0;  ///< Added once for every `period` rows.
    Divisor period{};
  };

  char* data = nullptr;  ///< Null for an operand that was left out.
  int64_t step = 0;      ///< Between the elements of a row.
  int64_t stride = 0;
  Type type = Type::f32;
  int carry_count = 0;
  Carry carries[7]{};

  [[nodiscard]] BARECUDA_HOST_DEVICE char* row(int index) const {
    int64_t offset = index * stride;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int i = 0; i < carry_count; ++i)
      offset += carries[i].period.divide(index).quotient * carries[i].distance;
    return data + offset;
  }
};

/// An integer that the caller gave as a number, or as a tensor with one element for each row.
struct RowInteger {
  int64_t number = 0;
  Rows tensor{};
};

/// Deals rows out to threads. A CTA takes several short rows, one longer row, or one chunk of a long row.
struct RowTiling {
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t rows_per_block = 1;
  Divisor threads{};  ///< That share a row, or a chunk of one.
  Divisor chunks{};   ///< In a row.
};

/// A reduction over a row of several chunks takes two launches.
enum class Pass : int {
  whole,    ///< The row is one chunk.
  partial,  ///< Each CTA reduces its chunk, and stores the partial result.
  finish,   ///< Each CTA combines all the partial results of its row, and writes its chunk of the output.
};

/// The elements that a thread holds, for each kind of access in access.cuh.
inline constexpr int vector_bytes = 16;
inline constexpr int vectors_per_thread = 4;
inline constexpr int packet_elements = 8;
inline constexpr int singles_in_reduction = 16;
inline constexpr int singles_in_map = 8;
inline constexpr int words_per_thread = 4;

/// The most threads in a CTA of a kernel that reduces nothing.
inline constexpr int map_threads = 256;

}  // namespace barecuda::frame
// NOLINTEND(modernize-avoid-c-arrays)
