#include "base/os/lifetime.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "base/os/hook_stack.hpp"

// `exit` and `dlclose` both run a library's `atexit` handlers and its finalizers, but in opposite orders:
//   exit:    handlers and the destructors of globals, then finalizers
//   dlclose: plain finalizers, then handlers and the destructors of globals, then finalizers with a priority
// Whichever comes first therefore says which of the two is happening. (Handlers that are registered before
// `main`, by a library that the program links, see the second order at exit too. That library is then
// unloaded in good order, with the driver still in place.)
namespace barecuda::detail::os {
namespace {

enum class Ending : unsigned char { none, exit, unload };
constinit std::atomic<Ending> ending{Ending::none};

/// Returns the ending that was seen first.
Ending settle(Ending seen) noexcept {
  Ending first = Ending::none;
  return ending.compare_exchange_strong(first, seen) ? seen : first;
}

constinit HookStack exit_hooks;
constinit HookStack unload_hooks;

/// A host may close its plugins from a global's destructor, after we have stopped waiting for callbacks.
void stay_loaded() noexcept {
  Dl_info symbol{};
  link_map* self = nullptr;
  if (::dladdr1(&ending, &symbol, reinterpret_cast<void**>(&self), RTLD_DL_LINKMAP) != 0 &&
      *self->l_name != '\0')
    ::dlopen(self->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void run_exit_hook() noexcept {
  const Hook hook = exit_hooks.pop();
  if (settle(Ending::exit) != Ending::exit) return;
  stay_loaded();
  hook();
}

[[gnu::destructor]] void before_globals_are_destroyed() noexcept { settle(Ending::unload); }

[[gnu::destructor(101)]] void after_globals_are_destroyed() noexcept {
  if (ending != Ending::unload) return;
  while (const Hook hook = unload_hooks.pop()) hook();
}

}  // namespace

void in_forked_child(Hook hook) { ::pthread_atfork(nullptr, nullptr, hook); }

void at_exit(Hook hook) {
  exit_hooks.push(hook);
  std::atexit(run_exit_hook);
}

void at_unload(Hook hook) {
  at_exit([]() noexcept {});  // Without a handler, an exit would look like an unloading.
  unload_hooks.push(hook);
}

}  // namespace barecuda::detail::os
