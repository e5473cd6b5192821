#pragma once

#include <barecuda/testing/simulator.hpp>

namespace barecuda::detail {

/// How `Simulator` reaches into the simulated driver, which it opens at run time so that no program links
/// symbols named like the real ones.
class SimulatorControl {
 public:
  virtual void reset(const testing::SimulatedMachine& machine) = 0;
  virtual void define(std::string_view name, StandIn stand_in) = 0;
  virtual void fail(std::string_view symbol, int status, std::uint64_t skip) = 0;
  virtual bool cancel_failures() = 0;
  virtual std::uint64_t calls(std::string_view symbol) = 0;
  virtual testing::Census census() = 0;
  /// How many the interpreter has executed on this machine.
  virtual std::uint64_t warp_instructions() = 0;

 protected:
  ~SimulatorControl() = default;
};

}  // namespace barecuda::detail
