#pragma once

// What a host does with a plugin, by the system's own calls.
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace barecuda::test {

#ifdef _WIN32
inline void* open_plugin(const char* file, bool /*global*/ = false) { return ::LoadLibraryA(file); }
inline void* plugin_export(void* plugin, const char* name) {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(plugin), name));
}
inline void close_plugin(void* plugin) { ::FreeLibrary(static_cast<HMODULE>(plugin)); }
inline bool is_loaded(const char* file) { return ::GetModuleHandleA(file) != nullptr; }
#else
inline void* open_plugin(const char* file, bool global = false) {
  return ::dlopen(file, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));
}
inline void* plugin_export(void* plugin, const char* name) { return ::dlsym(plugin, name); }
inline void close_plugin(void* plugin) { ::dlclose(plugin); }
inline bool is_loaded(const char* file) { return ::dlopen(file, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }
#endif

}  // namespace barecuda::test
