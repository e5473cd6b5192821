#include "few_rows.cuh"

namespace barecuda::frame {

constexpr int threads = few_rows_most_warps * warp_size;

BARECUDA_DEPENDENT_ENTRY(linear_few_rows_f16, threads, 2)(const __grid_constant__ FewRowsArguments a) {
  linear_few_rows<Half>(a);
}
#if __CUDA_ARCH__ >= 800
BARECUDA_DEPENDENT_ENTRY(linear_few_rows_bf16, threads, 2)(const __grid_constant__ FewRowsArguments a) {
  linear_few_rows<BFloat16>(a);
}
#endif

}  // namespace barecuda::frame
