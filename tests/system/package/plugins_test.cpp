#include <thread>

#include "dynamic_loader.hpp"
#include "programs/plugin.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

const Plugin& load_plugin(const char* file) {
  // Global, so that any symbol which the first leaked would be bound by the second.
  void* handle = open_plugin(file, true);
  REQUIRE(handle != nullptr);
  return *static_cast<const Plugin*>(plugin_export(handle, "plugin"));
}

bool computes_repeatedly(const Plugin& plugin, float a) {
  for (int round = 0; round < 50; ++round) {
    if (plugin.compute(a, {1, 2}) != std::vector{a + 1, 2 * a + 1}) return false;
  }
  return true;
}

TEST_CASE("two plugins, each with its own barecuda and profile, share a process and a GPU") {
  const Rig rig;
  const Plugin& lenient = load_plugin(PLUGIN_driver_only);
  const Plugin& strict = load_plugin(PLUGIN_strict);
  lenient.open(rig.options().driver_path.string());
  strict.open(rig.options().driver_path.string());

  const std::string ptx = (source_dir() / "tests/support/kernels/images/basic.sm75.ptx").string();
  CHECK_EQ(lenient.load_file(ptx), "");
  CHECK_EQ(strict.load_file(ptx), "forbidden");

  bool other_is_right = false;
  std::thread other([&] { other_is_right = computes_repeatedly(strict, 3); });
  CHECK(computes_repeatedly(lenient, 2));
  other.join();
  CHECK(other_is_right);

  lenient.close();
  CHECK(computes_repeatedly(strict, 4));
  strict.close();
  if (!on_gpu()) CHECK(rig.simulator().census() == testing::Census{});
}

}  // namespace
}  // namespace barecuda::test
