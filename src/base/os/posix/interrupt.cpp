#include "base/os/interrupt.hpp"

#include <array>
#include <atomic>
#include <csignal>

namespace barecuda::detail::os {
namespace {

constexpr std::array interrupts{SIGINT, SIGTERM, SIGHUP};
constinit std::array<struct sigaction, interrupts.size()> earlier_actions{};
constinit std::atomic<int> held_interrupt{0};

}  // namespace

DeferredInterrupt::DeferredInterrupt() {
  struct sigaction hold{};
  hold.sa_handler = [](int number) { held_interrupt = number; };
  hold.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < interrupts.size(); ++i) {
    ::sigaction(interrupts[i], nullptr, &earlier_actions[i]);
    if (earlier_actions[i].sa_handler != SIG_IGN) ::sigaction(interrupts[i], &hold, nullptr);
  }
}

DeferredInterrupt::~DeferredInterrupt() {
  for (std::size_t i = 0; i < interrupts.size(); ++i)
    ::sigaction(interrupts[i], &earlier_actions[i], nullptr);
  if (const int number = held_interrupt.exchange(0); number != 0) std::raise(number);
}

bool DeferredInterrupt::pending() noexcept { return held_interrupt != 0; }

}  // namespace barecuda::detail::os
