// Padding with a constant, a reflection or the edge.
#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// The input index for an output index, or a negative number where the constant goes.
BARECUDA_DEVICE int source_of(const PadAxis& axis, int output, Border border) {
  const int index = output - axis.before;
  const int last = axis.inputs - 1;
  if (border == Border::reflect) return index > last ? last - (index - last) : abs(index);
  if (border == Border::edge) return min(max(index, 0), last);
  return index > last ? -1 : index;
}

BARECUDA_DEVICE void copy_padded(const PadArguments& a) {
  const Place place = Place::in(a.tiling);
  const Singles<words_per_thread> access(place);
  const char* x = a.x;
  bool inside = true;
  int rest = place.row;
#pragma unroll 1
  for (int i = 0; i < a.row_axis_count; ++i) {
    const Division division = a.row_axes[i].outputs.divide(rest);
    const int source = source_of(a.row_axes[i], division.remainder, a.border);
    inside = inside && source >= 0;
    x += source * a.row_axes[i].stride;
    rest = division.quotient;
  }
  follow_earlier_kernels();

  with_word_of(a.word_bytes, [&]<class Word>(Word constant) {
    const uint4 pattern{a.pattern, a.pattern, a.pattern, a.pattern};
    memcpy(&constant, &pattern, sizeof constant);
    Word words[words_per_thread];
#pragma unroll
    for (int i = 0; i < words_per_thread; ++i) {
      const int source = source_of(a.columns, access.column(i), a.border);
      words[i] = inside && access.has(i) && source >= 0 ? load_global<Word>(x + source * a.columns.stride)
                                                        : constant;
    }
    access.each(a.out, a.out.row(place.row), [&](int i, char* to) {
      if (access.has(i)) store_global(to, words[i]);
    });
  });
}

BARECUDA_OPERATION_ENTRY(pad, map_threads, PadArguments, copy_padded)

}  // namespace barecuda::frame
