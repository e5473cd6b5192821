// usage: plugin_host PLUGIN DRIVER
// Closes the plugin from a global's destructor, and says whether its code was still there afterwards.
#include <dlfcn.h>

#include <cstdio>

#include "model.hpp"

namespace {

struct Host {
  ~Host() {
    if (plugin == nullptr) return;
    ::dlclose(plugin);
    std::puts(::dlopen(file, RTLD_LAZY | RTLD_NOLOAD) != nullptr ? "still loaded" : "unloaded");
  }
  const char* file = nullptr;
  void* plugin = nullptr;
  std::atomic<int> callbacks_run = 0;
} host;

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  host.file = argv[1];
  host.plugin = ::dlopen(host.file, RTLD_NOW | RTLD_LOCAL);
  if (host.plugin == nullptr) return 2;
  reinterpret_cast<RunModel*>(::dlsym(host.plugin, "run_model"))({argv[2], false, 3, &host.callbacks_run});
}
