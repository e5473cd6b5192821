#include <barecuda/error.hpp>
#include <barecuda/library_handle.hpp>
#include <barecuda/testing/simulator.hpp>

#include "base/os/library.hpp"
#include "base/os/system.hpp"
#include "sim/control.hpp"

namespace barecuda::testing {

Simulator::Simulator(const SimulatedMachine& machine, const std::filesystem::path& library)
    : library_(library) {
  if (library.empty()) {
    throw Error(ErrorKind::invalid_argument,
                "the simulator's path is not known; link barecuda::testing, or pass the path of "
                "libbarecuda-sim-driver" +
                    std::string(detail::os::library_extension));
  }
  void* entry = detail::os::find_export(detail::os::open_library(library), "barecuda_sim_control");
  if (entry == nullptr) {
    throw Error(ErrorKind::library_not_found,
                "cannot load the simulator: " + library.string() + " is another library");
  }
  control_ = reinterpret_cast<detail::SimulatorControl* (*)()>(entry)();
  release_library_handles();  // They belong to the machine that is about to go.
  control_->reset(machine);
}

void Simulator::install(std::string_view name, detail::StandIn stand_in) const {
  control_->define(name, std::move(stand_in));
}

void Simulator::fail(std::string_view symbol, int status, std::uint64_t skip) const {
  control_->fail(symbol, status, skip);
}

bool Simulator::cancel_failures() const { return control_->cancel_failures(); }

std::uint64_t Simulator::calls(std::string_view symbol) const { return control_->calls(symbol); }

Census Simulator::census() const { return control_->census(); }

}  // namespace barecuda::testing
