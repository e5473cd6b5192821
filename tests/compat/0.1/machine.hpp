#pragma once

#include <doctest/doctest.h>

#include <barecuda/barecuda.hpp>
#include <barecuda/testing/simulator.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compat_kernels.hpp"
#include "kernels/entries.hpp"

namespace bc = barecuda;
namespace fs = std::filesystem;

using Floats = std::vector<float>;
using Tensor = bc::DeviceTensor<float>;

inline fs::path stored(const char* name) { return fs::path(RELEASE_FOLDER) / name; }

template <class Action>
std::string_view kind_thrown(const Action& action) {
  try {
    action();
  } catch (const bc::Error& error) {
    return to_string(error.kind());
  }
  return "nothing";
}

#define CHECK_KIND(kind, ...) CHECK_EQ(kind_thrown([&] { (void)(__VA_ARGS__); }), #kind)

/// A folder that goes with the object.
struct Folder {
  Folder() {
    std::string name = fs::temp_directory_path() / "compat-XXXXXX";
    REQUIRE(::mkdtemp(name.data()) != nullptr);
    path = name;
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }

  fs::path path;
};

inline bc::testing::SimulatedMachine hopper() {
  const bc::testing::SimulatedDevice device{.name = "Compat GPU",
                                            .capability = {9, 0},
                                            .sm_count = 4,
                                            .memory_bytes = std::size_t{1} << 30U,
                                            .memory_pools = true};
  return {.devices = {device}, .cuda = {13, 0}, .release = {580, 105, 8}, .schedule_seed = 0};
}

/// A simulated GPU with the stored kernels loaded.
struct Machine {
  explicit Machine(const bc::Tracing& tracing = {})
      : gpu(bc::Runtime<CompatKernels>::open(
            0, bc::Profile::with_libraries(),
            {.driver_path = simulator.options().driver_path, .tracing = tracing})) {
    using bc::testing::Grid;
    simulator.define<decltype(scale)>(
        "scale", [](const Grid& grid, float* y, const float* x, float a, int n) {
          const std::size_t count = std::min(grid.thread_count(), static_cast<std::size_t>(n));
          std::transform(x, x + count, y, [a](float value) { return a * value; });
        });
  }

  [[nodiscard]] Tensor upload(const Floats& host) const { return Tensor::upload(gpu, host); }
  void multiply(const bc::Stream& stream, const bc::TensorView<float>& x, float a) const {
    scaler.launch(stream, {.grid = bc::blocks_for(x.size(), 32), .block = 32}, x, x, a, x.size());
  }

  bc::testing::Simulator simulator{hopper()};
  bc::Runtime<CompatKernels> gpu;
  bc::Module module = gpu.load(CompatKernels::vectors);
  bc::Kernel<void(float*, const float*, float, int)> scaler = module.kernel<decltype(scale)>("scale");
};
