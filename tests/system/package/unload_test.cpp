#include <dlfcn.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "support/alone.hpp"
#include "support/rig.hpp"
#include "unload/model.hpp"

namespace barecuda::test {
namespace {

void run_and_unload(const ModelRequest& request) {
#ifdef __SANITIZE_ADDRESS__
  // The plugin's few registries are never destroyed, and nothing points to them once it is gone.
  const __lsan::ScopedDisabler registries;
#endif
  void* handle = ::dlopen(PLUGIN_unloaded, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(handle != nullptr);
  reinterpret_cast<RunModel*>(::dlsym(handle, "run_model"))(request);
  ::dlclose(handle);
  REQUIRE(::dlopen(PLUGIN_unloaded, RTLD_LAZY | RTLD_NOLOAD) == nullptr);
}

TEST_CASE("unloading a plugin runs its pending callbacks and gives everything back") {
  if (ran_alone()) return;
  const Rig rig;
  const std::string driver = rig.options().driver_path;
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> callbacks_run = 0;
    run_and_unload({driver.c_str(), false, 3, &callbacks_run});
    CHECK_EQ(callbacks_run, 3);
    if (!on_gpu()) CHECK(rig.simulator().census() == testing::Census{});
  }
}

TEST_CASE("unloading a plugin runs the callbacks of a Gpu that it never destroys") {
  if (ran_alone()) return;
  const Rig rig;
  std::atomic<int> callbacks_run = 0;
  run_and_unload({rig.options().driver_path.c_str(), false, 3, &callbacks_run, true});
  CHECK_EQ(callbacks_run, 3);
}

TEST_CASE("unloading a plugin destroys its idle library handles" * simulator_only()) {
  if (ran_alone()) return;
  const Rig rig;
  run_and_unload({rig.options().driver_path.c_str(), true, 0, nullptr});
  CHECK_EQ(rig.simulator().calls("cublasDestroy_v2"), 1);
  CHECK(rig.simulator().census() == testing::Census{});
}

TEST_CASE("a plugin that is closed while the process exits keeps its code for its callbacks") {
  const Rig rig;
  const Outcome outcome = run({PLUGIN_HOST, PLUGIN_unloaded, rig.options().driver_path});
  CHECK_EQ(outcome.status, 0);
  CHECK_EQ(outcome.output, "still loaded\n");
}

}  // namespace
}  // namespace barecuda::test
