// As much of cuFFT as docs/examples/fft uses, by the definition of the transform.
#include <complex>
#include <numbers>
#include <vector>

#include "sim/submit.hpp"

namespace {

int planned_length = 0;
barecuda::raw::Stream planned_stream = nullptr;

void transform(std::complex<float>* data, std::size_t length, int sign) {
  barecuda::sim::require_memory(data, length * sizeof *data);
  const std::vector<std::complex<double>> input(data, data + length);
  for (std::size_t bin = 0; bin < length; ++bin) {
    std::complex<double> sum;
    for (std::size_t i = 0; i < length; ++i) {
      sum += input[i] * std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(bin * i) /
                                            static_cast<double>(length));
    }
    data[bin] = sum;
  }
}

}  // namespace

extern "C" {

BARECUDA_EXPORT int cufftCreate(int* /*plan*/) { return barecuda::sim::current_device() != nullptr ? 0 : 5; }
BARECUDA_EXPORT int cufftDestroy(int /*plan*/) { return 0; }
BARECUDA_EXPORT int cufftSetAutoAllocation(int /*plan*/, int /*automatic*/) { return 0; }
BARECUDA_EXPORT int cufftSetWorkArea(int /*plan*/, void* /*area*/) { return 0; }

BARECUDA_EXPORT int cufftMakePlan1d(int /*plan*/, int length, int /*type*/, int /*batch*/,
                                    std::size_t* bytes) {
  planned_length = length;
  *bytes = 0;
  return 0;
}

BARECUDA_EXPORT int cufftSetStream(int /*plan*/, barecuda::raw::Stream stream) {
  planned_stream = stream;
  return 0;
}

BARECUDA_EXPORT int cufftExecC2C(int /*plan*/, void* /*input*/, void* output, int sign) {
  const auto work = [=, length = static_cast<std::size_t>(planned_length)] {
    transform(static_cast<std::complex<float>*>(output), length, sign);
  };
  return static_cast<int>(barecuda::sim::submit(planned_stream, work));
}

}  // extern "C"
