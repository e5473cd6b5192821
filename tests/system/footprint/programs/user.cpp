// A program that uses as much of barecuda as its macro says. footprint_test.cpp looks at what was linked.
#include <barecuda/barecuda.hpp>
#include <barecuda/ops.hpp>

namespace bc = barecuda;

int main() {
  const auto gpu = bc::Gpu::open(0, bc::Profile::driver_only());
#if defined(USES_module)
  static_cast<void>(bc::Module::from_file(gpu, "kernels.ptx"));
#elif defined(USES_matmul)
  bc::sgemm(gpu, {}, {}, {}, {});
#elif defined(USES_softmax)
  bc::ops::softmax(gpu, {}, {});
#endif
}
