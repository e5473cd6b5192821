// Operand loaders of the tiled kernel: they gather a block of k from any layout into shared memory.
#pragma once

#include <barecuda/device/cp_async.cuh>
#include <barecuda/device/mma.cuh>

#include "numbers.cuh"

namespace barecuda::gemm {

/// Rows of 128 bytes, swizzled: what `ldmatrix` and vector loads along k want.
template <int kElementBytes>
struct RowMajorTile {
  static constexpr bool kTakesVectors = true;
  static constexpr int kEightRows = 8 * kBlockBytes;

  BARECUDA_DEVICE static int offset(int row, int k) {
    const int byte = k * kElementBytes;
    return swizzled(row, byte / kVectorBytes) + byte % kVectorBytes;
  }
};

/// FP32 with the rows side by side, padded so that transposing on the way in meets no bank conflict.
/// Neighbours swap places: vector loads and stores fix the register bank of each factor and each sum, and
/// this way the two differ.
template <int kRows>
struct TransposedTile {
  static constexpr bool kTakesVectors = false;
  static constexpr int kEightRows = 8 * sizeof(float);
  static constexpr int kPitch = (kRows + kTransposePadding) * sizeof(float);

  BARECUDA_DEVICE static int offset(int row, int k) { return k * kPitch + (row ^ 1) * sizeof(float); }
};

struct Element {
  const char* address;
  bool real;  ///< Else it is zero, and the address means nothing.
};

/// A tile's rows of a strided matrix.
template <Scalar kType>
class MatrixSource {
 public:
  BARECUDA_DEVICE MatrixSource(const Operand& operand, Batch batch, int first_row, int rows)
      : operand_(operand),
        rows_(rows - first_row),
        origin_(
            element_at<kType>(operand.data, operand.batch.offset(batch) + first_row * operand.row_stride)) {}

  /// Gives a function that yields element k of `row`, then of each `step`-th row after it.
  BARECUDA_DEVICE auto walk(int row, int step, int k, bool inside) const {
    const char* next = element_at<kType>(origin_, row * operand_.row_stride + k * operand_.k_stride);
    const int64_t pitch = step * operand_.row_stride * bytes_of(kType);
    const int rows = inside ? rows_ - row : 0;
    return [=](int i) mutable {
      const char* address = next;
      next += pitch;
      return Element{address, i * step < rows};
    };
  }

 private:
  const Operand& operand_;
  int rows_;
  const char* origin_;
};

/// A tile's rows of the unfolded image. Each row's window is located once, in a table in shared memory.
template <Scalar kType>
class ImageSource {
 public:
  struct alignas(kWindowEntryBytes) Entry {
    const char* address;
    int y;
    int x;
  };

  BARECUDA_DEVICE ImageSource(const Problem& p, char* table)
      : p_(p), table_(reinterpret_cast<Entry*>(table)) {}

  BARECUDA_DEVICE void locate(Batch batch, int first_row, int row) const {
    const Window& w = p_.window;
    const Pixel at = w.origin(first_row + row);
    const int64_t offset =
        p_.a.batch.offset(batch) + at.image * w.image_stride + at.y * w.y.pitch + at.x * w.x.pitch;
    table_[row] = {element_at<kType>(p_.a.data, offset), first_row + row < p_.m ? at.y : w.y.extent, at.x};
  }

  BARECUDA_DEVICE auto walk(int row, int step, int k, bool inside) const {
    const Window& w = p_.window;
    const Tap tap = w.tap(k);
    const int64_t offset = tap.channel * p_.a.k_stride + tap.dy * w.y.pitch + tap.dx * w.x.pitch;
    return [=, &w, entries = table_ + row](int i) {
      const Entry entry = entries[i * step];
      return Element{element_at<kType>(entry.address, offset),
                     inside && w.contains(entry.y + tap.dy, entry.x + tap.dx)};
    };
  }

 private:
  const Problem& p_;
  Entry* table_;
};

template <int kBytes, int kCount, int kPitch, class Walk>
BARECUDA_DEVICE void copy_rows(char* to, Walk next) {
  constexpr int kGroup = kCount % 8 == 0 ? 8 : kCount;
#pragma unroll
  for (int first = 0; first < kCount; first += kGroup) {
    Element elements[kGroup];
    AsyncCopy<kBytes> copies[kGroup];
#pragma unroll
    for (int i = 0; i < kGroup; ++i) elements[i] = next(first + i);
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      copies[i].start(to + (first + i) * kPitch, elements[i].address, elements[i].real);
    }
#pragma unroll
    for (int i = 0; i < kGroup; ++i) copies[i].finish(to + (first + i) * kPitch);
  }
}

/// Starts copying the block of k at `first_k`. A thread keeps one k and walks down the rows, so the work of
/// locating that k is shared between them.
template <Scalar kType, int kRows, class Layout, class Source>
BARECUDA_DEVICE void load_tile(char* tile, const Source& source, Access access, int first_k, int k_end) {
  static_assert(kTiledThreads == 128 && kRows % 16 == 0);
  constexpr int kBytes = bytes_of(kType);
  const int thread = threadIdx.x;
  if (Layout::kTakesVectors && access == Access::vectors) {
    const int row = thread / 8;
    const int k = thread % 8 * (kVectorBytes / kBytes);
    copy_rows<kVectorBytes, kRows / 16, 2 * Layout::kEightRows>(
        tile + Layout::offset(row, k), source.walk(row, 16, first_k + k, first_k + k < k_end));
    return;
  }
  // The block covers 8 rows by 16 k at a time, and each warp runs of eight along the contiguous axis.
  const bool across = access == Access::across_rows;
  const int row = across ? thread % 8 : thread / 8 % 4 + thread / 64 * 4;
#pragma unroll 1
  for (int k = across ? thread / 8 : thread % 8 + thread / 32 % 2 * 8; k < kBlockBytes / kBytes; k += 16) {
    copy_rows<kBytes, kRows / 8, Layout::kEightRows>(tile + Layout::offset(row, k),
                                                     source.walk(row, 8, first_k + k, first_k + k < k_end));
  }
}

}  // namespace barecuda::gemm
