// Finds the pitch of a tone with cuFFT, a library that barecuda knows nothing about.
#include <algorithm>
#include <cstdio>
#include <numbers>
#include <vector>

#include "cufft.hpp"

int main() try {
  bc::Profile profile = bc::Profile::driver_only();
  profile.declared_libraries = {"cufft"};
  const auto gpu = bc::Gpu::open(0, profile);

  constexpr int rate = 8000;
  std::vector<Fft::Complex> samples;
  samples.reserve(rate);
  for (int i = 0; i < rate; ++i) samples.emplace_back(std::polar(1.0, 2 * std::numbers::pi * 440 * i / rate));
  const auto signal = bc::DeviceTensor<Fft::Complex>::upload(gpu, samples);

  const Fft fft(gpu, bc::load_library<Cufft>(gpu, cufft_library()), rate);
  fft.forward(gpu, signal);
  const auto spectrum = signal.download(gpu);
  const auto peak = std::ranges::max_element(spectrum, {}, [](Fft::Complex bin) { return std::abs(bin); });
  std::printf("%td Hz\n", peak - spectrum.begin());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
