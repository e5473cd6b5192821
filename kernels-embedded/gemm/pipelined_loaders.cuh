// The loaders of the pipelined kernel. Each copy of 16 bytes costs a test, a multiply-add and the copy
// itself.
#pragma once

#include <barecuda/device/cp_async.cuh>

#include "epilogue.cuh"
#include "fragments.cuh"

namespace barecuda::gemm {

inline constexpr int row_chunks = k_block_bytes / vector_bytes;

/// A thread's copies of one operand for one block of k.
template <int Count>
class Copies {
 public:
  /// Unless `real`, it writes zeros and does not read `from`.
  BARECUDA_DEVICE void start(int i, uint32_t to, const char* from, bool real) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }" ::"r"(
            to),
        "l"(from), "r"(int{real}));
#else
    held_[i] = {};
    frame::load_if<frame::Caching::whole_lines>(held_[i], from, real);
#endif
  }

  /// Only Turing needs it.
  BARECUDA_DEVICE void finish(uint32_t to, int pitch) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(to + i * pitch), "r"(held_[i].x),
                   "r"(held_[i].y), "r"(held_[i].z), "r"(held_[i].w)
                   : "memory");
    }
  }

 private:
  uint4 held_[Count];
};

/// base + count * pitch in one instruction. The compiler would keep each product in two registers.
BARECUDA_DEVICE const char* step_from(const char* base, int count, int pitch) {
  const char* address;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(count), "r"(pitch), "l"(base));
  return address;
}

/// A thread's place in a tile of swizzled rows: it copies one chunk of every `step`-th row.
template <int Threads>
struct RowPlace {
  static constexpr int step = Threads / row_chunks;

  BARECUDA_DEVICE static int chunk() { return threadIdx.x % row_chunks; }
  BARECUDA_DEVICE static int row() { return threadIdx.x / row_chunks; }
  BARECUDA_DEVICE static int offset() { return swizzled(row(), chunk()); }
};

/// The rows of A, from a matrix or from the unfolded image. A table in shared memory says where each row
/// starts, and which lines and columns of the filter lie inside the image there. A matrix has one of each.
template <Scalar Type, int Rows, int Threads>
class InputLoader {
 public:
  using Place = RowPlace<Threads>;
  static constexpr int count = Rows / Place::step;
  static constexpr int vector = vector_bytes / bytes_of(Type);

  /// A barrier must follow.
  BARECUDA_DEVICE InputLoader(const Problem& p, const Assignment& work, char* table)
      : p_(p),
        origin_(element_at<Type>(p.a.data, p.a.batch.offset(work.batch))),
        entries_(shared_address(table) + Place::row() * count * row_entry_bytes),
        lines_(p.window.filter_width.divide(p.window.taps.value).quotient) {
#pragma unroll 1
    for (int row = threadIdx.x; row < Rows; row += Threads) {
      reinterpret_cast<int2*>(table)[row % Place::step * count + row / Place::step] =
          work.row + row < p.m ? locate(work.row + row) : int2{};
    }
  }

  /// Finds the thread's chunk of the block that starts at `first_k`.
  BARECUDA_DEVICE void seek(int first_k, int k_end) {
    const Window& w = p_.window;
    const int k = first_k + Place::chunk() * vector;
    int offset = k / vector;
    needed_ = 1;
    if (w.enabled) {
      const Division tap = w.channels.divide(k);
      const Division line = w.filter_width.divide(tap.quotient);
      offset = tap.remainder / vector + line.quotient * (w.y.dilation * vectors(w.y.pitch)) +
               line.remainder * (w.x.dilation * vectors(w.x.pitch));
      needed_ = 1U << (line.quotient & 31) | 1U << (lines_ + line.remainder);
    }
    if (k >= k_end) needed_ = 1U << max_filter_sides;
    next_ = step_from(origin_, offset, vector_bytes);
  }

  BARECUDA_DEVICE void start(uint32_t tile) {
    // The assembler keeps loads from shared memory in order with the copies, so the entries come in batches.
    constexpr int batch = count < 4 ? count : 4;
#pragma unroll
    for (int first = 0; first < count; first += batch) {
      float4 pairs[batch / 2];
#pragma unroll
      for (int i = 0; i < batch; i += 2) pairs[i / 2] = load_shared(entries_ + (first + i) * row_entry_bytes);
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int offset = __float_as_int(i % 2 == 0 ? pairs[i / 2].x : pairs[i / 2].z);
        const uint32_t inside = __float_as_uint(i % 2 == 0 ? pairs[i / 2].y : pairs[i / 2].w);
        copies_.start(first + i, tile + Place::offset() + (first + i) * Place::step * k_block_bytes,
                      step_from(next_, offset, vector_bytes), (needed_ & ~inside) == 0);
      }
    }
  }

  BARECUDA_DEVICE void finish(uint32_t tile) const {
    copies_.finish(tile + Place::offset(), Place::step * k_block_bytes);
  }

 private:
  static_assert(count % 2 == 0);

  BARECUDA_DEVICE static int vectors(int64_t elements) {
    return static_cast<int>(uint64_t(elements) / vector);
  }

  BARECUDA_DEVICE static uint32_t taps_inside(const WindowAxis& axis, int first, int taps) {
    uint32_t inside = 0;
#pragma unroll 1
    for (int tap = 0; tap < taps; ++tap)
      inside |= uint32_t{static_cast<uint32_t>(first + tap * axis.dilation) < axis.extent} << tap;
    return inside;
  }

  /// The offset in vectors, and the mask.
  BARECUDA_DEVICE int2 locate(int row) const {
    const Window& w = p_.window;
    if (!w.enabled) return {row * vectors(p_.a.row_stride), 1};
    const Pixel at = w.origin(row);
    return {at.image * vectors(w.image_stride) + at.y * vectors(w.y.pitch) + at.x * vectors(w.x.pitch),
            static_cast<int>(taps_inside(w.y, at.y, lines_) | taps_inside(w.x, at.x, w.filter_width.value)
                                                                  << lines_)};
  }

  const Problem& p_;
  const char* origin_;
  uint32_t entries_;
  int lines_;
  const char* next_;
  uint32_t needed_;
  Copies<count> copies_;
};

/// B with its rows along k. They are shuffled within each 16, so that a lane's accumulators are four
/// neighbouring columns of D. In a gated product, every second 16 comes from the second half of B.
template <Scalar Type, int Columns, int Threads, bool Gated>
class KMajorLoader {
 public:
  using Place = RowPlace<Threads>;
  static constexpr int count = Columns / Place::step;
  static constexpr int vector = vector_bytes / bytes_of(Type);

  BARECUDA_DEVICE KMajorLoader(const Problem& p, const Assignment& work)
      : pitch_(static_cast<int>(p.b.row_stride) * bytes_of(Type)),
        half_(Gated ? p.n : 0),
        columns_(p.n - work.column - column_of(Place::row())),
        origin_(step_from(element_at<Type>(p.b.data, p.b.batch.offset(work.batch)),
                          work.column + column_of(Place::row()) + half_of(Place::row()) * half_, pitch_)) {}

  BARECUDA_DEVICE void seek(int first_k, int k_end) {
    const int k = first_k + Place::chunk() * vector;
    next_ = step_from(origin_, k, bytes_of(Type));
    limit_ = k < k_end ? columns_ : 0;
  }

  BARECUDA_DEVICE void start(uint32_t tile) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      copies_.start(i, tile + Place::offset() + i * Place::step * k_block_bytes, address(i),
                    column_of(i * Place::step) < limit_);
    }
  }

  BARECUDA_DEVICE void finish(uint32_t tile) const {
    copies_.finish(tile + Place::offset(), Place::step * k_block_bytes);
  }

 private:
  /// Both move bits about, so they may be taken of a thread's first row and of its steps separately.
  BARECUDA_DEVICE static constexpr int column_of(int row) {
    return row / (Gated ? 32 : 16) * 16 + row / 2 % 4 * 4 + row / 8 % 2 * 2 + row % 2;
  }
  BARECUDA_DEVICE static constexpr int half_of(int row) { return Gated ? row / 16 % 2 : 0; }

  BARECUDA_DEVICE const char* address(int i) const {
    return step_from(next_, column_of(i * Place::step) + half_of(i * Place::step) * half_, pitch_);
  }

  int pitch_;
  int half_;
  int columns_;
  const char* origin_;
  const char* next_;
  int limit_;
  Copies<count> copies_;
};

/// A 16-bit B that is stored k x n. Its tile is [k / 8][panel][k % 8][64 columns], swizzled.
template <Scalar Type, int Columns, int Threads>
class NMajorLoader {
 public:
  static constexpr int row_threads = Columns / 8;
  static constexpr int step = Threads / row_threads;
  static constexpr int count = 8 * row_chunks / step;

  BARECUDA_DEVICE static int offset(int k, int column) {
    return swizzled(k / 8 * (Columns / 8) + column / panel_columns * 8 + k % 8, column / 8 % 8);
  }

  BARECUDA_DEVICE NMajorLoader(const Problem& p, const Assignment& work)
      : pitch_(static_cast<int>(p.b.k_stride) * bytes_of(Type)),
        inside_(work.column + column() < p.n),
        origin_(element_at<Type>(p.b.data, p.b.batch.offset(work.batch) + work.column + column())) {}

  BARECUDA_DEVICE void seek(int first_k, int k_end) {
    next_ = step_from(origin_, first_k + k(), pitch_);
    limit_ = inside_ ? k_end - first_k - k() : 0;
  }

  BARECUDA_DEVICE void start(uint32_t tile) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      copies_.start(i, tile + offset(k(), column()) + i * Threads * vector_bytes,
                    step_from(next_, i * step, pitch_), i * step < limit_);
    }
  }

  BARECUDA_DEVICE void finish(uint32_t tile) const {
    copies_.finish(tile + offset(k(), column()), Threads * vector_bytes);
  }

 private:
  static_assert(step % 8 == 0 && bytes_of(Type) == 2);

  BARECUDA_DEVICE static int k() { return threadIdx.x / row_threads; }
  BARECUDA_DEVICE static int column() { return threadIdx.x % row_threads * 8; }

  int pitch_;
  bool inside_;
  const char* origin_;
  const char* next_;
  int limit_;
  Copies<count> copies_;
};

/// Starts the block of B at `k` on its way from memory to L2, a line a thread.
template <Scalar Type, int Columns, int Threads, Weights W>
BARECUDA_DEVICE void prefetch_weights(const Problem& p, const Assignment& work, int k) {
  constexpr int width = W == Weights::gated ? Columns / 2 : Columns;
  constexpr bool n_major = W == Weights::n_major;
#pragma unroll 1
  for (int line = threadIdx.x; line < Columns; line += Threads) {
    const int column = work.column + (n_major ? line / panel_columns * panel_columns : line % width);
    const int at = k + (n_major ? line % panel_columns : 0);
    const int64_t offset = (column + line / width * p.n) * p.b.row_stride + at * p.b.k_stride;
    if (column < p.n && at < p.k)
      prefetch_to_l2(element_at<Type>(p.b.data, p.b.batch.offset(work.batch) + offset));
  }
}

}  // namespace barecuda::gemm
