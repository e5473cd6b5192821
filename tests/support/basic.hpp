#pragma once

#include <barecuda/tensor.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "support/kernels/entries.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"
#include "test_kernels.hpp"

namespace barecuda::test {

/// A machine with the test kernels loaded.
struct Basic {
  explicit Basic(const testing::SimulatedMachine& machine = {}, const Options& options = {})
      : rig(machine),
        gpu(rig.open<TestKernels>(Profile::driver_only(), options)),
        module(gpu.load(TestKernels::basic)) {}

  template <class T>
  [[nodiscard]] DeviceTensor<T> upload(const std::vector<T>& host) const {
    return DeviceTensor<T>::upload(gpu, host);
  }
  /// y += a * x.
  void add(const Stream& stream, const TensorView<float>& y, const TensorView<const float>& x,
           float a = 1) const {
    module.kernel<decltype(axpy)>("axpy").launch(stream, {.grid = blocks_for(y.size(), 64), .block = 64}, y,
                                                 x, a, y.size());
  }

  Rig rig;
  Runtime<TestKernels> gpu;
  Module module;
};

inline std::filesystem::path basic_image(std::string_view name) {
  return source_dir() / "tests/support/kernels/images" / name;
}

}  // namespace barecuda::test
