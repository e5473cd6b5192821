#include "model.hpp"

#include <barecuda/gpu.hpp>
#include <barecuda/library_handle.hpp>
#include <barecuda/tensor.hpp>

#include <chrono>
#include <optional>
#include <thread>

namespace {

struct Model {
  barecuda::Gpu gpu;
  barecuda::DeviceTensor<float> weights;
};

std::optional<Model> model;

}  // namespace

extern "C" BARECUDA_EXPORT void run_model(const ModelRequest& request) {
  using namespace barecuda;
  const Gpu gpu = Gpu::open(0, Profile::with_libraries(), {.driver_path = request.driver});
  model = {gpu, DeviceTensor<float>::zeros(gpu, {1 << 20})};
  if (request.leaks_gpu) static const auto* const leaked [[maybe_unused]] = new Gpu(gpu);
  if (request.uses_cublas) (void)LibraryHandle::borrow(gpu, Library::cublas);
  for (int i = 0; i < request.callbacks; ++i) {
    gpu.stream().call_on_host({}, [count = request.callbacks_run] {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      ++*count;
    });
  }
}

/// What a plugin offers on Windows, where closing it frees nothing.
extern "C" BARECUDA_EXPORT void drop_model() {
  model.reset();
  barecuda::release_library_handles();
}
