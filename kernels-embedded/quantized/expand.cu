// Rows of a quantised matrix as dense numbers, worked out in FP32.
#include "../frame/access.cuh"
#include "arguments.hpp"
#include "values.hpp"

namespace barecuda::frame::quantized {

BARECUDA_DEVICE void expand(const ExpandArguments& a) {
  const Place place = Place::in(a.tiling);
  const Singles<expanded_per_thread> access(place);
  char* out = a.out.row(place.row);
  follow_earlier_kernels();

  const uint32_t index = load_int(a.indices, place.row, place.row);
  const bool inside = index < a.matrix.rows;
  const int strip = inside ? index / strip_rows : 0;
  const Part& part = a.matrix.part_of(strip);
  const char* tiles = a.matrix.strip(strip).tiles;
#pragma unroll 1
  for (int i = 0; i < expanded_per_thread && access.has(i); ++i) {
    const uint32_t column = access.column(i);
    store_as(a.out.type, out + column * a.out.step,
             inside ? weight_of(part, tiles, index - part.first_strip * strip_rows, column) : 0);
  }
}

BARECUDA_OPERATION_ENTRY(quantized_expand, map_threads, ExpandArguments, expand)

}  // namespace barecuda::frame::quantized
