#pragma once

// Hooks for the three ways in which this copy of barecuda can come to an end. Each takes any number of them.
namespace barecuda::detail::os {

using Hook = void (*)() noexcept;

/// Runs in the child of a fork, where only async-signal-safe work is allowed. Windows has no fork.
void in_forked_child(Hook hook);

/// Runs when the process exits, in the order of `std::atexit`. Unlike that, it does not run when a plugin
/// that holds this code is unloaded. Once the process is exiting the plugin can no longer be unloaded, since
/// other threads may still be running its code.
void at_exit(Hook hook);

/// Runs when the plugin or shared library that holds this code is unloaded from a process that lives on,
/// after its globals are destroyed. Windows would run it under the loader's lock, where waiting for the
/// driver can deadlock, so there this call keeps the DLL loaded instead.
void at_unload(Hook hook);

}  // namespace barecuda::detail::os
