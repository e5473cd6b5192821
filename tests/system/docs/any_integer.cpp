// Sizes, grids and scalars take any integer type without a conversion warning.

#include <barecuda/barecuda.hpp>

namespace barecuda::test {

template <class I>
void use_sizes_of_type(const Gpu& gpu, const Kernel<void(float*, int, int)>& kernel, I m, I n) {
  auto y = DeviceTensor<float>::zeros(gpu, {m, n});
  sgemm(gpu, {.m = m, .n = n, .k = n, .b_transposed = true}, y, y.slice(0, m, n), y);
  kernel.launch(gpu, {.grid = m, .block = {n, 2}, .shared_bytes = n}, y, m, n);
}

template void use_sizes_of_type(const Gpu&, const Kernel<void(float*, int, int)>&, int, int);
template void use_sizes_of_type(const Gpu&, const Kernel<void(float*, int, int)>&, std::size_t, std::size_t);

}  // namespace barecuda::test
