// Gathers and scatters of rows, by indices on the device.
#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

BARECUDA_DEVICE int* claim_of(const RowsArguments& a, uint32_t batch, uint32_t index) {
  return a.claims + uint64_t{batch} * a.table_rows + index;
}

/// Settles which of a scatter's equal indices writes, so that the result is the same every time. A CTA takes
/// a table. Only the claims that an index names are ever touched.
BARECUDA_DEVICE void claim(const RowsArguments& a) {
  const auto each_index = [&](auto visit) {
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < a.batch_indices.value; i += blockDim.x) {
      const int number = blockIdx.x * a.batch_indices.value + i;
      const uint32_t index = load_int(a.indices, number * a.index_rows.value);
      if (index < a.table_rows) visit(claim_of(a, blockIdx.x, index), number);
    }
  };
  follow_earlier_kernels();
  each_index([](int* claim, int /*number*/) { store_global(claim, 0); });
  __syncthreads();
  each_index([](int* claim, int number) { atomicMax(claim, number); });
}

BARECUDA_DEVICE void move(const RowsArguments& a) {
  const Place place = Place::in(a.tiling);
  const Singles<words_per_thread> access(place);
  char* listed = a.listed.row(place.row);
  char* table = a.table.row(place.row);
  follow_earlier_kernels();

  const uint32_t index = load_int(a.indices, place.row);
  const bool inside = index < a.table_rows;
  table += index * a.table_stride;
  if (a.scatters && !inside) return;
  if (a.claims != nullptr) {
    const int number = a.index_rows.divide(place.row).quotient;
    if (load_global<int>(claim_of(a, a.batch_indices.divide(number).quotient, index)) != number) return;
  }
  with_word_of(a.word_bytes, [&]<class Word>(Word zero) {
    Word words[words_per_thread];
    access.each(a.scatters ? a.listed : a.table, a.scatters ? listed : table, [&](int i, const char* from) {
      words[i] = inside && access.has(i) ? load_global<Word>(from) : zero;
    });
    access.each(a.scatters ? a.table : a.listed, a.scatters ? table : listed, [&](int i, char* to) {
      if (access.has(i)) store_global(to, words[i]);
    });
  });
}

BARECUDA_OPERATION_ENTRY(rows_claim, map_threads, RowsArguments, claim)
BARECUDA_OPERATION_ENTRY(rows_move, map_threads, RowsArguments, move)

}  // namespace barecuda::frame
