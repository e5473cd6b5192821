// usage: plugin_host PLUGIN DRIVER
// Closes the plugin from a global's destructor, and says whether its code was still there afterwards.
#include <cstdio>

#include "../dynamic_loader.hpp"
#include "model.hpp"

using namespace barecuda::test;

namespace {

struct Host {
  ~Host() {
    if (plugin == nullptr) return;
    close_plugin(plugin);
    std::puts(is_loaded(file) ? "still loaded" : "unloaded");
  }
  const char* file = nullptr;
  void* plugin = nullptr;
  std::atomic<int> callbacks_run = 0;
} host;

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  host.file = argv[1];
  host.plugin = open_plugin(host.file);
  if (host.plugin == nullptr) return 2;
  reinterpret_cast<RunModel*>(plugin_export(host.plugin, "run_model"))(
      {argv[2], false, 3, &host.callbacks_run});
}
