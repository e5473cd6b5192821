#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "dynamic_loader.hpp"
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
  void* handle = open_plugin(PLUGIN_unloaded);
  REQUIRE(handle != nullptr);
  reinterpret_cast<RunModel*>(plugin_export(handle, "run_model"))(request);
  close_plugin(handle);
  REQUIRE_EQ(is_loaded(PLUGIN_unloaded), is_windows);
}

#ifdef _WIN32
TEST_CASE("a DLL is unloaded if it has opened no GPU, and otherwise stays for its callbacks") {
  if (ran_alone()) return;
  close_plugin(open_plugin(PLUGIN_unloaded));
  CHECK_FALSE(is_loaded(PLUGIN_unloaded));
  const Rig rig;
  const std::string driver = rig.options().driver_path.string();
  std::atomic<int> callbacks_run = 0;
  run_and_unload({driver.c_str(), true, 3, &callbacks_run});
  reinterpret_cast<void (*)()>(plugin_export(open_plugin(PLUGIN_unloaded), "drop_model"))();
  CHECK_EQ(callbacks_run, 3);
  if (!on_gpu()) CHECK(rig.simulator().census() == testing::Census{});
}
#else
TEST_CASE("unloading a plugin runs its pending callbacks and gives everything back") {
  if (ran_alone()) return;
  const Rig rig;
  const std::string driver = rig.options().driver_path.string();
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
  run_and_unload({rig.options().driver_path.string().c_str(), false, 3, &callbacks_run, true});
  CHECK_EQ(callbacks_run, 3);
}

TEST_CASE("unloading a plugin destroys its idle library handles" * simulator_only()) {
  if (ran_alone()) return;
  const Rig rig;
  run_and_unload({rig.options().driver_path.string().c_str(), true, 0, nullptr});
  CHECK_EQ(rig.simulator().calls("cublasDestroy_v2"), 1);
  CHECK(rig.simulator().census() == testing::Census{});
}
#endif

TEST_CASE("a plugin that is closed while the process exits keeps its code for its callbacks") {
  const Rig rig;
  const Outcome outcome = run({PLUGIN_HOST, PLUGIN_unloaded, rig.options().driver_path});
  CHECK_EQ(outcome.status, 0);
  CHECK_EQ(outcome.output, "still loaded\n");
}

}  // namespace
}  // namespace barecuda::test
