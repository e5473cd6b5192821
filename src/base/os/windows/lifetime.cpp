#include "base/os/lifetime.hpp"

#include <cstdlib>

#include "base/os/hook_stack.hpp"
#include "base/os/windows/win32.hpp"

// A program's exit handlers run while its threads do, as on Linux. A DLL's handlers and the destructors of
// its globals run later and under the loader's lock: at exit after every other thread has been killed, and
// after the driver has shut down. So no code in a DLL may call the driver or wait for a thread as it ends.
namespace barecuda::detail::os {
namespace {

constinit HookStack exit_hooks;

HMODULE own_module(DWORD flags) noexcept {
  HMODULE module = nullptr;
  ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags,
                       reinterpret_cast<const wchar_t*>(&exit_hooks), &module);
  return module;
}

void run_exit_hook() noexcept {
  if (const Hook hook = exit_hooks.pop()) hook();
}

/// A TLS callback hears of a DLL's end before the C runtime does, which destroys the globals. `at_unload` has
/// pinned any DLL whose globals can reach the driver, so for those the end is the exit of the process.
void NTAPI before_globals_are_destroyed(void* /*module*/, DWORD reason, void* /*reserved*/) {
  if (reason != DLL_PROCESS_DETACH) return;
  while (const Hook hook = exit_hooks.pop()) hook();
}

}  // namespace

// The linker gathers the sections from .CRT$XLA to .CRT$XLZ into the list of TLS callbacks.
#ifdef _MSC_VER
#pragma comment(linker, "/include:_tls_used")
#pragma comment(linker, "/include:barecuda_tls_callback")
#pragma section(".CRT$XLB", read)
extern "C" __declspec(allocate(".CRT$XLB"))
#else
extern "C" __attribute__((section(".CRT$XLB"), used))
#endif
const PIMAGE_TLS_CALLBACK barecuda_tls_callback = before_globals_are_destroyed;

void in_forked_child(Hook /*hook*/) {}

void at_exit(Hook hook) {
  exit_hooks.push(hook);
  if (own_module(GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT) == ::GetModuleHandleW(nullptr))
    std::atexit(run_exit_hook);
}

void at_unload(Hook /*hook*/) { own_module(GET_MODULE_HANDLE_EX_FLAG_PIN); }

}  // namespace barecuda::detail::os
