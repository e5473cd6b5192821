#pragma once

#include <doctest/doctest.h>

#include <barecuda/barecuda.hpp>
#include <barecuda/ops.hpp>
#include <barecuda/testing/simulator.hpp>

#include <cmath>
#include <filesystem>
#include <vector>

#include "stored_kernels.hpp"

namespace bc = barecuda;
namespace ops = barecuda::ops;

using Floats = std::vector<float>;
using Ints = std::vector<int>;
using Tensor = bc::DeviceTensor<float>;
using Indices = bc::DeviceTensor<int>;

inline std::filesystem::path stored(const char* name) { return std::filesystem::path(RELEASE_FOLDER) / name; }

template <class Action>
std::string_view error_of(const Action& action) {
  try {
    action();
    return "none";
  } catch (const bc::Error& error) {
    return to_string(error.kind());
  }
}

/// A simulated GPU that runs the stored kernels from their PTX.
struct Machine {
  [[nodiscard]] Tensor upload(const Floats& host, const bc::Shape& shape) const {
    return Tensor::upload(gpu, host, shape);
  }
  [[nodiscard]] Tensor upload(const Floats& host) const { return Tensor::upload(gpu, host); }
  [[nodiscard]] Tensor zeros(const bc::Shape& shape) const { return Tensor::zeros(gpu, shape); }
  [[nodiscard]] Indices indices(const Ints& host) const { return Indices::upload(gpu, host); }

  void expect(const bc::TensorView<float>& view, const Floats& expected) const {
    const Floats found = view.download(gpu);
    REQUIRE_EQ(found.size(), expected.size());
    for (std::size_t i = 0; i < found.size(); ++i)
      CHECK_EQ(found[i], doctest::Approx(expected[i]).epsilon(1e-3));
  }

  bc::testing::Simulator simulator{
      {.devices = {{.capability = {8, 9}, .sm_count = 4, .integrated = false}}, .run_ptx = true}};
  bc::Runtime<StoredKernels> gpu = bc::Runtime<StoredKernels>::open(
      0, bc::Profile::from_file(stored("files/profile.json")), simulator.options());
};
