#include "plugin.hpp"

#include <optional>

#include "compute.hpp"
#include "my_kernels.hpp"

namespace {

std::optional<bc::Runtime<MyKernels>> runtime;

void open_plugin(const std::string& driver) {
  runtime = bc::Runtime<MyKernels>::open(0, bc::Profile::PLUGIN_PROFILE(), {.driver_path = driver});
}

std::vector<float> compute_in_plugin(float a, const std::vector<float>& x) {
  return compute(*runtime, runtime->load(MyKernels::blas), a, x);
}

std::string load_file_in_plugin(const std::string& file) {
  try {
    bc::Module::from_file(*runtime, file);
    return "";
  } catch (const bc::Error& error) {
    return std::string(to_string(error.kind()));
  }
}

}  // namespace

extern "C" BARECUDA_EXPORT const Plugin plugin{open_plugin, compute_in_plugin, load_file_in_plugin,
                                               [] { runtime.reset(); }};
