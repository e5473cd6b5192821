#pragma once

#include <barecuda/barecuda.hpp>
#include <barecuda/declared_library.hpp>
#include <complex>
#include <stdexcept>
#include <string>
#include <utility>

namespace bc = barecuda;

// Member, exported symbol, need, result, parameters. A cuFFT plan is an int, and so are its enums.
// clang-format off
#define CUFFT_FUNCTIONS(X) \
  X(create, cufftCreate, required, int, (int*)) \
  X(destroy, cufftDestroy, required, int, (int)) \
  X(set_auto_allocation, cufftSetAutoAllocation, required, int, (int, int)) \
  X(make_plan_1d, cufftMakePlan1d, required, int, (int, int, int, int, std::size_t*)) \
  X(set_work_area, cufftSetWorkArea, required, int, (int, void*)) \
  X(set_stream, cufftSetStream, required, int, (int, bc::NativeStream)) \
  X(exec_c2c, cufftExecC2C, required, int, (int, void*, void*, int))
// clang-format on

struct Cufft {
  BARECUDA_RAW_TABLE(CUFFT_FUNCTIONS)
};

inline bc::DeclaredLibrary cufft_library() {
#ifdef _WIN32
  return {.name = "cufft", .files = {{"cufft64_12.dll", {13, 0}}, {"cufft64_11.dll", {12, 0}}}};
#else
  return {.name = "cufft", .files = {{"libcufft.so.12", {13, 0}}, {"libcufft.so.11", {12, 0}}}};
#endif
}

/// A forward transform of one length, in place. Keep it until its work, and any graph of that, has finished.
class Fft {
 public:
  using Complex = std::complex<float>;

  Fft(const bc::Gpu& gpu, const Cufft& api, int length) : gpu_(gpu), api_(api), length_(length) {
    constexpr int complex_to_complex = 0x29;
    std::size_t bytes = 0;
    // Inside enqueue, the GPU's context is current.
    gpu.stream().enqueue({}, [&](bc::NativeStream) {
      call(api_.create, &plan_);
      call(api_.set_auto_allocation, plan_, 0);
      call(api_.make_plan_1d, plan_, length, complex_to_complex, 1, &bytes);
    });
    // Even if cuFFT needs none: writing it is what keeps two streams from using the plan at once.
    workspace_ = bc::DeviceTensor<std::byte>::uninitialized(gpu, {bytes + 1});
  }
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;
  ~Fft() {
    if (!gpu_.health()) gpu_.stream().enqueue({}, [&](bc::NativeStream) { api_.destroy(plan_); });
  }

  void forward(const bc::Stream& stream, const bc::TensorView<Complex>& signal) const {
    if (std::cmp_not_equal(signal.size(), length_) || !signal.contiguous()) {
      throw std::invalid_argument("the signal must be " + std::to_string(length_) + " contiguous samples");
    }
    stream.enqueue({bc::writes(signal), bc::writes(workspace_)}, [&](bc::NativeStream native) {
      call(api_.set_stream, plan_, native);
      call(api_.set_work_area, plan_, workspace_.data());
      call(api_.exec_c2c, plan_, signal.data(), signal.data(), -1);
    });
  }

 private:
  template <class Function, class... Args>
  static void call(const Function& function, Args... args) {
    const int status = function(args...);
    if (status != 0) throw std::runtime_error(std::string(function.name) + " gave " + std::to_string(status));
  }

  bc::Gpu gpu_;
  Cufft api_;
  int length_;
  int plan_ = 0;
  bc::DeviceTensor<std::byte> workspace_;
};
