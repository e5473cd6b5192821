// The main loops. Each core deals a tile out to the threads, loads its weights, and adds one patch's products
// to `sums[Pixels][Run]`, which are `Run` neighbouring filters at each of a thread's pixels.
#pragma once

#include <barecuda/device/mma.cuh>
#include <barecuda/device/vector.cuh>

#include "loaders.cuh"

namespace barecuda::conv {

/// The place in its block of a warp of the `mma` core, or of a thread of the others.
struct Crossing {
  int row;
  int slot;
};

template <Core Kind, class T, int Pixels, int Run>
class MainLoop;

/// Tensor cores. A warp multiplies 8 `Pixels` pixels by 4 `Run` filters, and `ldmatrix` takes each row of A
/// from wherever its window lies in the patch.
template <class T, int Pixels, int Run>
class MainLoop<Core::mma, T, Pixels, Run> {
 public:
  static constexpr int slot_width = 4 * Run;

  BARECUDA_DEVICE MainLoop(const Arguments& a, char* shared) : a_(a), shared_(shared) {
    list_taps(a, reinterpret_cast<int*>(shared + a.shared.taps));
    list_pixels(a, shared, [&](int pixel) { return a.horizontal.tile.divide(pixel); });
    if (threadIdx.x == 0) *reinterpret_cast<uint4*>(shared + a.shared.zeros) = {};
  }

  BARECUDA_DEVICE Share share(Crossing warp) const {
    return {warp.slot, lane_index() % 4 * Run, warp.row * 8 * Pixels + lane_index() / 4, 8};
  }

  /// The filters are shuffled so that the columns of a lane's accumulators are neighbours in the output.
  BARECUDA_DEVICE void load(int first_slot, int slice, char* weights) const {
    load_weights<T, slot_width>(a_, first_slot, slice, weights, [](uint32_t slot, uint32_t filter) {
      return slot * slot_width + filter % Run / 2 * 8 + filter / Run * 2 + filter % 2;
    });
  }

  BARECUDA_DEVICE void accumulate(Crossing warp, const char* patch, const char* weights,
                                  float (&sums)[Pixels][Run]) const {
    const int lane = lane_index();
    uint32_t windows[Pixels / 2];
#pragma unroll
    for (int i = 0; i < Pixels / 2; ++i) {
      windows[i] = shared_address(patch) + channel_offset<T>(a_, warp.slot) +
                   window_offset(a_, shared_, warp.row * 8 * Pixels + 16 * i + lane % 16);
    }
    const uint32_t zeros = shared_address(shared_) + a_.shared.zeros;
    const int* taps = reinterpret_cast<const int*>(shared_ + a_.shared.taps) + lane / 16;
    const int line = warp.slot * slot_width + (Run == 2 ? 0 : lane / 16 * 8) + lane % 8;
    uint32_t b_address = shared_address(weights) + line * a_.filters.line_bytes + lane / 8 % 2 * chunk_bytes;

    int next_tap = *taps;
#pragma unroll 1
    for (int k = a_.filters.depth.value; k > 0; k -= 2, b_address += 2 * chunk_bytes) {
      const int tap = next_tap;
      next_tap = *(taps += 2);
      uint32_t b[(Run + 3) / 4][4];
      uint32_t x[Pixels / 2][4];
#pragma unroll
      for (int j = 0; j < (Run + 3) / 4; ++j) load_b(b[j], b_address + j * 16 * a_.filters.line_bytes);
#pragma unroll
      for (int i = 0; i < Pixels / 2; ++i) ldmatrix(x[i], min(windows[i] + tap, zeros));
#pragma unroll
      for (int i = 0; i < Pixels / 2; ++i) {
#pragma unroll
        for (int j = 0; j < Run; j += 2) {
          float* upper = &sums[2 * i][j];
          float* lower = &sums[2 * i + 1][j];
          float4 d{upper[0], upper[1], lower[0], lower[1]};
          mma<T>(d, x[i], b[j / 4][j % 4], b[j / 4][j % 4 + 1]);
          upper[0] = d.x, upper[1] = d.y, lower[0] = d.z, lower[1] = d.w;
        }
      }
    }
  }

 private:
  /// The fragments of 16 filters, or of the 8 that a narrow slot has.
  BARECUDA_DEVICE static void load_b(uint32_t (&b)[4], uint32_t address) {
    if constexpr (Run == 2) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                   : "=r"(b[0]), "=r"(b[1])
                   : "r"(address)
                   : "memory");
    } else {
      ldmatrix(b, address);
    }
  }

  const Arguments& a_;
  char* shared_;
};

/// FP32. Neighbouring threads take neighbouring slots, and then neighbouring pixels.
template <int Pixels, int Run>
class MainLoop<Core::fma, float, Pixels, Run> {
 public:
  static constexpr int slot_width = Run;

  BARECUDA_DEVICE MainLoop(const Arguments& a, char* shared) : a_(a), shared_(shared) {
    list_taps(a, reinterpret_cast<int*>(shared + a.shared.taps));
    list_pixels(a, shared, [&](int pixel) { return a.horizontal.tile.divide(pixel); });
  }

  BARECUDA_DEVICE Share share(Crossing thread) const { return {thread.slot, 0, thread.row, a_.rows}; }

  BARECUDA_DEVICE void load(int first_slot, int slice, char* weights) const {
    load_weights<float, Run>(a_, first_slot, slice, weights,
                             [&](int slot, int filter) { return filter * a_.filters.slots.value + slot; });
  }

  BARECUDA_DEVICE void accumulate(Crossing thread, const char* patch, const char* weights,
                                  float (&sums)[Pixels][Run]) const {
    const Share mine = share(thread);
    int windows[Pixels];
#pragma unroll
    for (int i = 0; i < Pixels; ++i)
      windows[i] = window_offset(a_, shared_, mine.pixel + i * mine.pixel_step);
    patch += channel_offset<float>(a_, mine.slot);
    weights += mine.slot * a_.filters.line_bytes;
    const int filter_bytes = a_.filters.slots.value * a_.filters.line_bytes;
    const int* taps = reinterpret_cast<const int*>(shared_ + a_.shared.taps);

    int next_tap = *taps;
#pragma unroll 1
    for (int k = a_.filters.depth.value; k > 0; --k, weights += chunk_bytes) {
      const char* tap = patch + next_tap;
      next_tap = *++taps;
      float4 w[Run];
#pragma unroll
      for (int j = 0; j < Run; ++j) w[j] = *reinterpret_cast<const float4*>(weights + j * filter_bytes);
#pragma unroll
      for (int i = 0; i < Pixels; ++i) {
        const float4 x = *reinterpret_cast<const float4*>(tap + windows[i]);
#pragma unroll
        for (int j = 0; j < Run; ++j)
          sums[i][j] = fmaf(x.w, w[j].w, fmaf(x.z, w[j].z, fmaf(x.y, w[j].y, fmaf(x.x, w[j].x, sums[i][j]))));
      }
    }
  }

 private:
  const Arguments& a_;
  char* shared_;
};

/// One filter a channel, in FP32 whatever the type. A thread takes four channels of neighbouring pixels in a
/// line, so each value that it loads serves several taps. The weights are one line of floats for each tap.
template <class T, int Pixels>
class MainLoop<Core::depthwise, T, Pixels, 4> {
 public:
  static constexpr int slot_width = 4;

  /// Neighbouring rows of threads take neighbouring lines, whose pitch puts them in different banks. In a
  /// planar output they follow the line instead, so that their stores meet.
  BARECUDA_DEVICE MainLoop(const Arguments& a, char* shared) : a_(a), shared_(shared) {
    list_pixels(a, shared, [&](uint32_t pixel) {
      if (a.output.channel_pitch != 1) return a.horizontal.tile.divide(pixel);
      const Division strip = a.vertical.tile.divide(pixel / Pixels);
      return Division{strip.remainder, static_cast<int>(strip.quotient * Pixels + pixel % Pixels)};
    });
  }

  BARECUDA_DEVICE Share share(Crossing thread) const { return {thread.slot, 0, thread.row * Pixels, 1}; }

  BARECUDA_DEVICE void load(int first_slot, int /*slice*/, char* weights) const {
    constexpr int batch = 8;
    const Filters& f = a_.filters;
    const int end = 4 * f.slots.value * f.depth.value;
    const int real = min(4 * f.slots.value, a_.output.channels - 4 * first_slot) * f.depth.value;
    const T* from = static_cast<const T*>(a_.w) + 4 * first_slot * f.depth.value;
#pragma unroll 1
    for (int first = threadIdx.x; first < end; first += batch * blockDim.x) {
      float values[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i)
        values[i] = load_float(from + min(first + i * int(blockDim.x), real - 1));
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int index = first + i * blockDim.x;
        const Division at = f.depth.divide(index);
        if (index < end)
          reinterpret_cast<float*>(weights + at.remainder * f.line_bytes)[at.quotient] = values[i];
      }
    }
  }

  BARECUDA_DEVICE void accumulate(Crossing thread, const char* patch, const char* weights,
                                  float (&sums)[Pixels][4]) const {
    const Share mine = share(thread);
    patch += window_offset(a_, shared_, mine.pixel) + mine.slot * 4 * sizeof(T);
    weights += mine.slot * chunk_bytes;
    const int width = a_.horizontal.taps.value;
    const int stride = a_.horizontal.stride.value;
#pragma unroll 1
    for (int phase = 0; phase < min(stride, width); ++phase) {
      // The taps with this remainder by the stride read neighbouring columns.
      const char* x = patch + phase * a_.patch.phase_columns * a_.patch.pixel_bytes;
      const char* w = weights + phase * a_.filters.line_bytes;
      int left = a_.horizontal.stride.divide(width - phase + stride - 1).quotient;
#pragma unroll 1
      while (left > 0) {
        const int taken = left >= 7   ? add_columns<7>(x, w, sums)
                          : left >= 5 ? add_columns<5>(x, w, sums)
                          : left >= 3 ? add_columns<3>(x, w, sums)
                          : left >= 2 ? add_columns<2>(x, w, sums)
                                      : add_columns<1>(x, w, sums);
        left -= taken;
        x += taken * a_.patch.pixel_bytes;
        w += taken * stride * a_.filters.line_bytes;
      }
    }
  }

 private:
  /// Adds `Taps` columns of the filter, over all its rows, and returns that number.
  template <int Taps>
  BARECUDA_DEVICE int add_columns(const char* x, const char* w, float (&sums)[Pixels][4]) const {
    const int tap_bytes = a_.horizontal.stride.value * a_.filters.line_bytes;
#pragma unroll 1
    for (int row = 0; row < a_.vertical.taps.value; ++row) {
      Vector<float> taps[Taps];
#pragma unroll
      for (int t = 0; t < Taps; ++t) taps[t] = read<float>(w + t * tap_bytes);
#pragma unroll
      for (int column = 0; column < Pixels + Taps - 1; ++column) {
        const Vector<T, 4> values = read<T>(x + column * a_.patch.pixel_bytes);
#pragma unroll
        for (int c = 0; c < 4; ++c) {
          const float value = values[c];
#pragma unroll
          for (int t = 0; t < Taps; ++t) {
            const int i = column - t;
            if (i >= 0 && i < Pixels) sums[i][c] = fmaf(value, taps[t][c], sums[i][c]);
          }
        }
      }
      x += a_.patch.line_bytes;
      w += a_.horizontal.taps.value * a_.filters.line_bytes;
    }
    return Taps;
  }

  template <class Element>
  BARECUDA_DEVICE static Vector<Element, 4> read(const char* from) {
    const auto bits = *reinterpret_cast<const Bits<4 * sizeof(Element)>*>(from);
    return reinterpret_cast<const Vector<Element, 4>&>(bits);
  }

  const Arguments& a_;
  char* shared_;
};

}  // namespace barecuda::conv
