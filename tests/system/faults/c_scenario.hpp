#pragma once

#include <barecuda/barecuda.h>

#include <array>
#include <new>
#include <stdexcept>
#include <vector>

#include "support/rig.hpp"

namespace barecuda::test {

/// Gives 5 and 10 through the C interface. A status becomes an exception again, except that one which escaped
/// the interface, or that it could not name, becomes a `logic_error`.
class CScenario {
 public:
  static std::vector<float> run(const Rig& rig) { return CScenario().steps(rig); }

  CScenario(const CScenario&) = delete;
  CScenario& operator=(const CScenario&) = delete;
  ~CScenario() {
    for (void* handle : std::array<void*, 9>{profile_, gpu_, stream_, x_, w_, y_, planner_, plan_, graph_})
      barecuda_release(handle);
  }

 private:
  CScenario() = default;

  template <class Function, class... Args>
  static void check(Function function, Args... args) {
    const barecuda_status status = [&]() noexcept { return function(args...); }();
    if (status == BARECUDA_OUT_OF_HOST_MEMORY) throw std::bad_alloc();
    if (status == BARECUDA_INTERNAL) throw std::logic_error(barecuda_last_message());
    if (status != BARECUDA_OK) throw Error(static_cast<ErrorKind>(status - 1), barecuda_last_message());
  }

  static barecuda_status record(void* context) {
    const auto& self = *static_cast<const CScenario*>(context);
    const barecuda_status status =
        barecuda_plan_run(self.stream_, self.plan_, self.x_, self.w_, nullptr, nullptr, self.y_);
    return status != BARECUDA_OK ? status : barecuda_unary(self.stream_, BARECUDA_ABS, self.y_, self.x_);
  }

  std::vector<float> steps(const Rig& rig) {
    const std::string driver = rig.options().driver_path.string();
    const barecuda_options options{sizeof(options), driver.c_str(), nullptr, 0, 0, 0, 0};
    const std::array<std::int64_t, 2> column{2, 1}, one{1, 1};
    std::vector values{1.F, 2.F};
    const float factor = -5;
    check(barecuda_profile_create, BARECUDA_PROFILE_DRIVER_ONLY, &profile_);
    check(barecuda_gpu_open, 0, profile_, &options, &gpu_);
    check(barecuda_stream_create, gpu_, 0, &stream_);
    check(barecuda_tensor_create, stream_, BARECUDA_F32, column.data(), column.size(), &x_);
    check(barecuda_tensor_create, stream_, BARECUDA_F32, column.data(), column.size(), &y_);
    check(barecuda_tensor_create, stream_, BARECUDA_F32, one.data(), one.size(), &w_);
    check(barecuda_upload, stream_, values.data(), 2 * sizeof(float), x_);
    check(barecuda_fill, stream_, &factor, sizeof(factor), w_);
    check(barecuda_planner_create, gpu_, nullptr, &planner_);
    check(barecuda_plan_matmul, planner_, 1.F, x_, w_, y_, nullptr, &plan_);
    check(barecuda_capture, gpu_, record, this, &graph_);
    check(barecuda_graph_launch, stream_, graph_);
    check(barecuda_download, stream_, x_, values.data(), 2 * sizeof(float));
    return values;
  }

  barecuda_profile* profile_ = nullptr;
  barecuda_gpu* gpu_ = nullptr;
  barecuda_stream* stream_ = nullptr;
  barecuda_tensor *x_ = nullptr, *w_ = nullptr, *y_ = nullptr;
  barecuda_planner* planner_ = nullptr;
  barecuda_plan* plan_ = nullptr;
  barecuda_graph* graph_ = nullptr;
};

}  // namespace barecuda::test
