// Copies of the patch and the weights to shared memory. Aligned chunks go by `cp.async`, and all others are
// gathered element by element, so no layout needs a copy in global memory.
#pragma once

#include <barecuda/device/cp_async.cuh>

#include "place.cuh"

namespace barecuda::conv {

struct ChunkCopy {
  char* to;
  const void* from;
  bool real;  ///< Otherwise the chunk is zeros.
};

/// Starts the copies that `locate` gives for every `step`-th index. Turing's pass through registers, so it
/// starts several before it waits for one.
template <class Locate>
BARECUDA_DEVICE void copy_chunks(int first, int end, int step, Locate locate) {
  constexpr int batch = __CUDA_ARCH__ >= 800 ? 1 : 4;
#pragma unroll 1
  for (int index = first; index < end; index += batch * step) {
    AsyncCopy<chunk_bytes> copies[batch];
    char* destinations[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const ChunkCopy copy = locate(index + i * step);
      destinations[i] = copy.to;
      copies[i].start(copy.to, static_cast<const char*>(copy.from),
                      copy.real && (i == 0 || index + i * step < end));
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (index + i * step < end) copies[i].finish(destinations[i]);
    }
  }
}

/// One chunk, while its elements arrive.
template <class T>
class Gathered {
 public:
  BARECUDA_DEVICE void load(int element, const T* from, bool real) {
    values_[element] = real ? load_global<Bits<sizeof(T)>>(from) : 0;
  }

  BARECUDA_DEVICE void store(char* to) const {
    const auto word = [&](int i) {
      if constexpr (sizeof(T) == 4) {
        return values_[i];
      } else {
        return __byte_perm(values_[2 * i], values_[2 * i + 1], 0x5410);
      }
    };
    *reinterpret_cast<uint4*>(to) = {word(0), word(1), word(2), word(3)};
  }

 private:
  uint32_t values_[chunk_elements<T>];
};

/// Gathers a chunk for every `step`-th index, with 16 elements in flight. `load` starts one, unless it is not
/// wanted, and says where it goes.
template <class T, class Load>
BARECUDA_DEVICE void gather_chunks(int first, int end, int step, Load load) {
  constexpr int batch = 16 / chunk_elements<T>;
#pragma unroll 1
  for (int index = first; index < end; index += batch * step) {
    Gathered<T> chunks[batch];
    char* destinations[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      destinations[i] = load(index + i * step, index + i * step < end, chunks[i]);
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (index + i * step < end) chunks[i].store(destinations[i]);
    }
  }
}

/// Which tap of a filter row, and which of its channels, a channel of the patch is.
BARECUDA_DEVICE Division fold(const Arguments& a, int channel) {
  return a.patch.folded ? a.filters.group_channels.divide(channel) : Division{0, channel};
}

/// Loads patches. A thread keeps to one chunk of a pixel and walks down the columns, so that the inner loop
/// only adds.
template <class T>
class PatchLoader {
 public:
  BARECUDA_DEVICE explicit PatchLoader(const Arguments& a) : a_(a) {
    // Neighbouring threads follow the input's own order.
    const Patch& p = a.patch;
    const bool planar = a.input.channel_pitch != 1;
    const Division pixel = p.chunks.divide(threadIdx.x);
    const Division column = p.pass_width.divide(planar ? threadIdx.x : pixel.quotient);
    const Division line = p.pass_height.divide(column.quotient);
    const int chunk = planar ? line.quotient : pixel.remainder;
    const bool idle = planar ? chunk >= p.chunks.value : line.quotient != 0;
    first_ = keep_in_register(chunk | line.remainder << 8 | (idle ? p.width : column.remainder) << 16);
  }

  /// Loads the input under a tile, from channel `first` on. What lies outside the image, or at channel `end`
  /// or above, is zeros.
  BARECUDA_DEVICE void load(Pixel origin, int first, int end, char* patch) const {
    const Patch& p = a_.patch;
    const int chunk = first_ & 0xff;
    const int first_line = first_ >> 8 & 0xff;
    const int channel = first + chunk * count;
    const int top = origin.y * a_.vertical.stride.value - a_.vertical.padding;
    const int left = origin.x * a_.horizontal.stride.value - a_.horizontal.padding;
    const T* images = static_cast<const T*>(a_.x);
#pragma unroll 1
    for (int column = first_ >> 16; column < p.width; column += p.pass_width.value) {
      const int x = left + column * p.column_step;
      char* to = patch + chunk * chunk_bytes + p.offset(0, column);
      // It may wrap around, for a pixel in the padding.
      const uint32_t offset =
          origin.image * a_.input.image_pitch + static_cast<uint32_t>(x) * a_.horizontal.input_pitch;
      const auto y_of = [&](int line) -> uint32_t { return top + line * a_.vertical.dilation.value; };
      if (a_.input.vectors) {
        const int height = is_below(x, a_.horizontal.inputs) && channel < end ? a_.vertical.inputs : 0;
        copy_chunks(first_line, p.height, p.pass_height.value, [&](int line) {
          return ChunkCopy{to + line * p.line_bytes,
                           images + (offset + channel + y_of(line) * a_.vertical.input_pitch),
                           is_below(y_of(line), height)};
        });
        continue;
      }
      uint32_t offsets[count];
      bool real[count];
#pragma unroll
      for (int i = 0; i < count; ++i) {
        const Division tap = fold(a_, channel + i);
        const uint32_t shift = tap.quotient * a_.horizontal.dilation.value;
        real[i] = channel + i < end && is_below(x + shift, a_.horizontal.inputs);
        offsets[i] = offset + shift * a_.horizontal.input_pitch + tap.remainder * a_.input.channel_pitch;
      }
      // The lines of a thin image are short, and a gather would wait for memory again at each of them.
#pragma unroll 1
      for (int line = first_line; p.folded && real[0] && line < p.height; line += p.pass_height.value) {
        if (is_below(y_of(line), a_.vertical.inputs))
          prefetch_to_l2(images + (offsets[0] + y_of(line) * a_.vertical.input_pitch));
      }
      gather_chunks<T>(first_line, p.height, p.pass_height.value,
                       [&](int line, bool wanted, Gathered<T>& gathered) {
                         wanted = wanted && is_below(y_of(line), a_.vertical.inputs);
#pragma unroll
                         for (int i = 0; i < count; ++i)
                           gathered.load(i, images + (offsets[i] + y_of(line) * a_.vertical.input_pitch),
                                         wanted && real[i]);
                         return to + line * p.line_bytes;
                       });
    }
  }

 private:
  static constexpr int count = chunk_elements<T>;

  const Arguments& a_;
  int first_;  ///< The thread's chunk, first line and first column, in one register.
};

/// Loads a slice of the block's weights, as a line of k for each filter. `line_of(slot, filter)` says which.
/// A thread keeps to one chunk of k for as long as it can.
template <class T, int Width, class LineOf>
BARECUDA_DEVICE void load_weights(const Arguments& a, int first_slot, int slice, char* weights,
                                  LineOf line_of) {
  constexpr int count = chunk_elements<T>;
  const Filters& f = a.filters;
  const int taps_in_k = a.patch.folded ? a.horizontal.taps.value : 1;
  const int lines = f.slots.value * Width;
#pragma unroll 1
  for (int index = threadIdx.x; index < f.pass * f.depth.value; index += blockDim.x) {
    const Division place = f.depth.divide(index);
    const Division k = f.slice_chunks.divide(place.remainder);
    const int tap = k.quotient * taps_in_k;
    const int channel = (slice * f.slice_chunks.value + k.remainder) * count;
    const bool tap_is_real = tap < a.vertical.taps.value * a.horizontal.taps.value;
    const T* taps = static_cast<const T*>(a.w) + (tap_is_real ? tap * f.tap_pitch : 0);
    struct Source {
      char* to;
      uint32_t offset;  // Of the bundle's first channel, if the filter reached that far.
      int channel;      // Within the filter's group, so it is out of range in the rest of a bundle.
      int channels;     // 0 where there is no such filter or tap.
    };
    const auto source_of = [&](uint32_t line) {
      const Slot slot(a, first_slot + line / Width, Width);
      const int filter = slot.filter + line % Width;
      const int shift = slot.channel - f.group_filters.divide(filter).quotient * f.group_channels.value;
      return Source{
          weights + line_of(line / Width, line % Width) * f.line_bytes + place.remainder * chunk_bytes,
          static_cast<uint32_t>(filter) * f.filter_pitch + shift * f.channel_pitch, channel + shift,
          tap_is_real && filter < slot.end ? f.group_channels.value * taps_in_k : 0};
    };

    if (f.vectors) {
      copy_chunks(place.quotient, lines, f.pass, [&](int line) {
        const Source s = source_of(line);
        return ChunkCopy{s.to, taps + (s.offset + channel), is_below(s.channel, s.channels)};
      });
      continue;
    }
    uint32_t offsets[count];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const Division at = fold(a, channel + i);
      offsets[i] = at.quotient * f.tap_pitch + at.remainder * f.channel_pitch;
    }
    gather_chunks<T>(place.quotient, lines, f.pass, [&](int line, bool wanted, Gathered<T>& chunk) {
      const Source s = source_of(line);
#pragma unroll
      for (int i = 0; i < count; ++i)
        chunk.load(i, taps + (s.offset + offsets[i]), is_below(s.channel + i, wanted ? s.channels : 0));
      return s.to;
    });
  }
}

/// Lists where in the patch each chunk of k lies. A chunk past the last tap lies beyond all shared memory.
BARECUDA_DEVICE void list_taps(const Arguments& a, int* offsets) {
#pragma unroll 1
  for (int index = threadIdx.x; index < a.filters.depth.value + spare_taps; index += blockDim.x) {
    const Division k = a.filters.slice_chunks.divide(index);
    const Division tap = a.patch.folded ? Division{k.quotient, 0} : a.horizontal.taps.divide(k.quotient);
    offsets[index] = tap.quotient < a.vertical.taps.value
                         ? a.patch.offset(tap.quotient, tap.remainder) + k.remainder * chunk_bytes
                         : a.shared.zeros;
  }
}

}  // namespace barecuda::conv
