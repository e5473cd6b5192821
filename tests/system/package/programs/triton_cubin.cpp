// Runs the cubin that Triton makes of `add` in tools/gpu-steps/package: triton_cubin FILE
#include <barecuda/barecuda.hpp>
#include <cstdio>
#include <numeric>

namespace bc = barecuda;

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const auto gpu = bc::Gpu::open(0, bc::Profile::driver_only());
  // Triton 3.5 and later append two pointers to scratch memory, which this kernel does not use.
  const auto add =
      bc::Module::from_file(gpu, argv[1]).kernel<void(const float*, float*, int, void*, void*)>("add");

  std::vector<float> host(100'003);
  std::iota(host.begin(), host.end(), 0.0F);
  const auto x = bc::DeviceTensor<float>::upload(gpu, host);
  const auto y = bc::DeviceTensor<float>::upload(gpu, host);
  add.launch(gpu, {.grid = bc::blocks_for(x.size(), 1024), .block = 128}, x, y, x.size(), nullptr, nullptr);
  for (float& value : host) value *= 2;
  return y.download(gpu) == host ? 0 : 1;
} catch (const bc::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
