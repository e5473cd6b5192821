// The yardstick for start-up: docs/examples/minimal's work in the fewest driver calls. bare_driver CUBIN
#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

template <class... Args>
void call_driver(const char* symbol, Args... args) {
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  void* function = driver != nullptr ? ::dlsym(driver, symbol) : nullptr;
  if (function != nullptr && reinterpret_cast<int (*)(Args...)>(function)(args...) == 0) return;
  std::fprintf(stderr, "%s failed\n", symbol);
  std::exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  void* context = nullptr;
  void* module = nullptr;
  void* kernel = nullptr;
  call_driver("cuInit", 0U);
  call_driver("cuDevicePrimaryCtxRetain", &context, 0);
  call_driver("cuCtxSetCurrent", context);
  call_driver("cuModuleLoad", &module, argv[1]);
  call_driver("cuModuleGetFunction", &kernel, module, "saxpy");

  std::array<float, 3> host{1, 2, 3};
  float a = 2;
  std::uint64_t x = 0;
  std::uint64_t y = 0;
  unsigned count = host.size();
  std::array<void*, 4> arguments{&a, &x, &y, &count};
  call_driver("cuMemAlloc_v2", &x, sizeof host);
  call_driver("cuMemAlloc_v2", &y, sizeof host);
  call_driver("cuMemcpyHtoD_v2", x, host.data(), sizeof host);
  call_driver("cuMemsetD32_v2", y, 0x3F800000U, host.size());
  call_driver("cuLaunchKernel", kernel, 1U, 1U, 1U, 256U, 1U, 1U, 0U, nullptr, arguments.data(), nullptr);
  call_driver("cuMemcpyDtoH_v2", host.data(), y, sizeof host);
  std::printf("%g %g %g\n", host[0], host[1], host[2]);
  std::fflush(stdout);
}
