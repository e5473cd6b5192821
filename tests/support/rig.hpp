#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/runtime.hpp>
#include <barecuda/testing/simulator.hpp>

#include <optional>

#include "support/check.hpp"

namespace barecuda::test {

/// The machine that a case runs on: a fresh simulator that runs PTX, or with --gpu the real driver. Declare
/// it first.
class Rig {
 public:
  explicit Rig(testing::SimulatedMachine machine = {}) {
    machine.run_ptx = true;
    if (!on_gpu()) simulator_.emplace(machine);
  }

  [[nodiscard]] Options options(Options given = {}) const {
    if (simulator_) given.driver_path = simulator_->options().driver_path;
    return given;
  }
  [[nodiscard]] Gpu open(const Profile& profile = Profile::driver_only(), const Options& given = {}) const {
    return Gpu::open(0, profile, options(given));
  }
  template <class K>
  [[nodiscard]] Runtime<K> open(const Profile& profile = Profile::driver_only(),
                                const Options& given = {}) const {
    return Runtime<K>::open(0, profile, options(given));
  }

  /// Does nothing on a GPU.
  template <class Signature, class Body>
  void define(std::string_view name, Body body) const {
    if (simulator_) simulator_->define<Signature>(name, std::move(body));
  }
  /// For `simulator_only()` cases.
  [[nodiscard]] const testing::Simulator& simulator() const { return simulator_.value(); }

 private:
  std::optional<testing::Simulator> simulator_;
};

}  // namespace barecuda::test
