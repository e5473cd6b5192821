// Operand loaders of the tiled kernel: they gather a block of k from any layout into shared memory.
#pragma once

#include <barecuda/device/cp_async.cuh>
#include <barecuda/device/mma.cuh>

#include "numbers.cuh"

namespace barecuda::gemm {

/// Rows of 128 bytes, swizzled: what `ldmatrix` and vector loads along k want.
template <int ElementBytes>
struct RowMajorTile {
  static constexpr bool takes_vectors = true;
  static constexpr int eight_rows = 8 * k_block_bytes;

  BARECUDA_DEVICE static int offset(int row, int k) {
    const int byte = k * ElementBytes;
    return swizzled(row, byte / vector_bytes) + byte % vector_bytes;
  }
};

/// FP32 with the rows side by side, padded so that transposing on the way in meets no bank conflict.
/// Neighbours swap places: vector loads and stores fix the register bank of each factor and each sum, and
/// this way the two differ.
template <int Rows>
struct TransposedTile {
  static constexpr bool takes_vectors = false;
  static constexpr int eight_rows = 8 * sizeof(float);
  static constexpr int pitch = (Rows + transpose_padding) * sizeof(float);

  BARECUDA_DEVICE static int offset(int row, int k) { return k * pitch + (row ^ 1) * sizeof(float); }
};

struct Element {
  const char* address;
  bool real;  ///< Else it is zero, and the address means nothing.
};

/// A tile's rows of a strided matrix.
template <Scalar Type>
class MatrixSource {
 public:
  BARECUDA_DEVICE MatrixSource(const Operand& operand, Batch batch, int first_row, int rows)
      : operand_(operand),
        rows_(rows - first_row),
        origin_(
            element_at<Type>(operand.data, operand.batch.offset(batch) + first_row * operand.row_stride)) {}

  /// Gives a function that yields element k of `row`, then of each `step`-th row after it.
  BARECUDA_DEVICE auto walk(int row, int step, int k, bool inside) const {
    const char* next = element_at<Type>(origin_, row * operand_.row_stride + k * operand_.k_stride);
    const int64_t pitch = step * operand_.row_stride * bytes_of(Type);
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
template <Scalar Type>
class ImageSource {
 public:
  struct alignas(window_entry_bytes) Entry {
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
    table_[row] = {element_at<Type>(p_.a.data, offset), first_row + row < p_.m ? at.y : w.y.extent, at.x};
  }

  BARECUDA_DEVICE auto walk(int row, int step, int k, bool inside) const {
    const Window& w = p_.window;
    const Tap tap = w.tap(k);
    const int64_t offset = tap.channel * p_.a.k_stride + tap.dy * w.y.pitch + tap.dx * w.x.pitch;
    return [=, &w, entries = table_ + row](int i) {
      const Entry entry = entries[i * step];
      return Element{element_at<Type>(entry.address, offset),
                     inside && w.contains(entry.y + tap.dy, entry.x + tap.dx)};
    };
  }

 private:
  const Problem& p_;
  Entry* table_;
};

template <int Bytes, int Count, int Pitch, class Walk>
BARECUDA_DEVICE void copy_rows(char* to, Walk next) {
  constexpr int group = Count % 8 == 0 ? 8 : Count;
#pragma unroll
  for (int first = 0; first < Count; first += group) {
    Element elements[group];
    AsyncCopy<Bytes> copies[group];
#pragma unroll
    for (int i = 0; i < group; ++i) elements[i] = next(first + i);
#pragma unroll
    for (int i = 0; i < group; ++i) {
      copies[i].start(to + (first + i) * Pitch, elements[i].address, elements[i].real);
    }
#pragma unroll
    for (int i = 0; i < group; ++i) copies[i].finish(to + (first + i) * Pitch);
  }
}

/// Starts copying a block of an FP32 B that is stored k x n, which is already as the FMA loop reads it.
/// Neighbours keep their places.
template <int Columns>
BARECUDA_DEVICE void load_columns(char* tile, const MatrixSource<Scalar::f32>& source, int first_k,
                                  int k_end) {
  constexpr int row_threads = Columns / 4;
  constexpr int step = tiled_threads / row_threads;
  const int column = threadIdx.x % row_threads * 4;
  const int k = threadIdx.x / row_threads;
  constexpr int pitch = TransposedTile<Columns>::pitch;
  copy_rows<vector_bytes, k_block_bytes / 4 / step, step * pitch>(tile + k * pitch + column * 4, [&](int i) {
    return source.walk(column, 1, first_k + k + i * step, first_k + k + i * step < k_end)(0);
  });
}

/// Starts copying the block of k at `first_k`. A thread keeps one k and walks down the rows, so the work of
/// locating that k is shared between them.
template <Scalar Type, int Rows, class TileLayout, class Source>
BARECUDA_DEVICE void load_tile(char* tile, const Source& source, Access access, int first_k, int k_end) {
  static_assert(tiled_threads == 128 && Rows % 16 == 0);
  constexpr int bytes = bytes_of(Type);
  const int thread = threadIdx.x;
  if (TileLayout::takes_vectors && access == Access::vectors) {
    const int row = thread / 8;
    const int k = thread % 8 * (vector_bytes / bytes);
    copy_rows<vector_bytes, Rows / 16, 2 * TileLayout::eight_rows>(
        tile + TileLayout::offset(row, k), source.walk(row, 16, first_k + k, first_k + k < k_end));
    return;
  }
  // The block covers 8 rows by 16 k at a time, and each warp runs of eight along the contiguous axis.
  const bool across = access >= Access::across_rows;
  const int row = across ? thread % 8 : thread / 8 % 4 + thread / 64 * 4;
#pragma unroll 1
  for (int k = across ? thread / 8 : thread % 8 + thread / 32 % 2 * 8; k < k_block_bytes / bytes; k += 16) {
    copy_rows<bytes, Rows / 8, TileLayout::eight_rows>(tile + TileLayout::offset(row, k),
                                                       source.walk(row, 8, first_k + k, first_k + k < k_end));
  }
}

}  // namespace barecuda::gemm
