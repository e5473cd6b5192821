#include "few_rows.cuh"

#ifndef CTAS
#define CTAS 2
#endif
#define FEW_ROWS_ENTRY(name, T, Row)                                   \
  BARECUDA_DEPENDENT_ENTRY(name, few_rows_most_warps* warp_size, CTAS) \
  (const __grid_constant__ FewRowsArguments a) { linear_few_rows<T, Row>(a); }

namespace barecuda::frame {

FEW_ROWS_ENTRY(linear_few_rows_f16, Half, PlainRow)
FEW_ROWS_ENTRY(norm_linear_few_rows_f16, Half, NormalizedRow)
#if __CUDA_ARCH__ >= 800
FEW_ROWS_ENTRY(linear_few_rows_bf16, BFloat16, PlainRow)
FEW_ROWS_ENTRY(norm_linear_few_rows_bf16, BFloat16, NormalizedRow)
#endif

}  // namespace barecuda::frame
