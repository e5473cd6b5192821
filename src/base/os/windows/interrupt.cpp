#include "base/os/interrupt.hpp"

#include <atomic>

#include "base/os/windows/win32.hpp"

namespace barecuda::detail::os {
namespace {

constinit std::atomic<bool> interrupt_held{false};

BOOL WINAPI hold_interrupt(DWORD event) {
  interrupt_held = true;
  // When the console closes, the process ends as soon as this thread returns, or after five seconds.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

}  // namespace

DeferredInterrupt::DeferredInterrupt() { ::SetConsoleCtrlHandler(hold_interrupt, TRUE); }

DeferredInterrupt::~DeferredInterrupt() {
  if (interrupt_held) ::ExitProcess(STATUS_CONTROL_C_EXIT);
  ::SetConsoleCtrlHandler(hold_interrupt, FALSE);
}

bool DeferredInterrupt::pending() noexcept { return interrupt_held; }

}  // namespace barecuda::detail::os
