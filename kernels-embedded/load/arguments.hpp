#pragma once

#include <cstdint>

// Kernel parameters hold plain arrays, because std::array has no device functions.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace barecuda::load {

inline constexpr int threads = 256;
inline constexpr int vectors_per_thread = 4;
inline constexpr std::uint32_t vector_bytes = 16;
inline constexpr std::uint32_t block_bytes = threads * vectors_per_thread * vector_bytes;
inline constexpr std::uint32_t max_segments = 60;

enum class Type : int { bytes, f32, f16, bf16 };

/// The part of one tensor that a stage holds.
struct Segment {
  const char* from = nullptr;  ///< Pinned memory, which may be read in whole, aligned vectors.
  char* to = nullptr;
  std::uint64_t position = 0;  ///< Of `from`, among all the bytes that are being loaded.
  std::uint32_t bytes = 0;
  std::uint32_t first_block = 0;
  Type from_type = Type::bytes;
  Type to_type = Type::bytes;
};

struct Arguments {
  std::uint64_t* first_overflow = nullptr;  ///< The least position of a finite element that became infinite.
  std::uint32_t segment_count = 0;
  Segment segments[max_segments]{};
};

}  // namespace barecuda::load
// NOLINTEND(modernize-avoid-c-arrays)
