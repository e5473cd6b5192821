#include <barecuda/random.hpp>
#include <barecuda/raw/curand.hpp>
#include <cmath>

#include "interop/library_table.hpp"

namespace barecuda {

using namespace detail;

namespace {

namespace rng = raw::rng;

BARECUDA_DEFINE_STATUS_NAME(rng::Status, BARECUDA_CURAND_STATUSES)

template <class... Args>
void call_curand(const raw::Function<rng::Status(Args...)>& function, std::type_identity_t<Args>... args) {
  const rng::Status status = function(args...);
  if (status != rng::Status::success)
    throw library_error(function.name, static_cast<int>(status), status_name(status), "");
}

/// The `Gpu`'s one generator. Its state is on the device, so each fill declares it as written.
struct Generator : Slot {
  Generator(const raw::Curand& table, const std::shared_ptr<Device>& device)
      : api(table), state(std::make_shared<Resource>(device)) {
    const DriverScope scope(state->context);
    call_curand(api.create, &handle, rng::Algorithm::philox);
    state->on_release([destroy = api.destroy, made = handle] { destroy(made); });
  }
  const raw::Curand api;
  const std::shared_ptr<Resource> state;
  rng::Generator handle = nullptr;
};

void fill_random(const Stream& stream, const AnyView& view, std::uint64_t seed,
                 FunctionRef<void(const Generator&, const AnyView&)> generate) {
  GpuState& gpu = state_of(stream);
  const auto& api = library_table<raw::Curand, Library::curand>(stream);
  gpu.context.require_usable();
  refuse_in_capture(*gpu.device, "a random fill", "fill the tensor before each replay, with a new seed");
  if (view.dtype() != DType::f32 && view.dtype() != DType::f64) {
    fail(ErrorKind::unsupported, "cuRAND fills f32 and f64, not ", view.dtype(),
         "; fill one of those, and convert it");
  }
  if (resource_of(writes(view)) == nullptr) return;
  const Generator& generator = gpu.slot<Generator>(api, gpu.device);

  // cuRAND makes normal numbers in pairs, and stores each pair at once.
  const bool direct =
      view.contiguous() && view.size() % 2 == 0 && address_of(view.data()) % (2 * view.element_bytes()) == 0;
  const AnyView target =
      direct ? view : AnyView::uninitialized(stream, view.dtype(), {view.size() + view.size() % 2});
  pass_library_call(stream, {writes(target), writes(*generator.state)}, "a random fill",
                    [&](NativeStream native) {
                      call_curand(api.set_stream, generator.handle, native);
                      call_curand(api.set_seed, generator.handle, seed);
                      call_curand(api.set_offset, generator.handle, 0);
                      generate(generator, target);
                    });
  if (!direct) view.copy_from(stream, target.slice(0, 0, view.size()).reshape(view.shape()));
}

}  // namespace

void fill_uniform(const Stream& stream, const AnyView& view, std::uint64_t seed) {
  fill_random(stream, view, seed, [](const Generator& generator, const AnyView& out) {
    if (out.dtype() == DType::f32) {
      call_curand(generator.api.uniform, generator.handle, static_cast<float*>(out.data()), out.size());
    } else {
      call_curand(generator.api.uniform_double, generator.handle, static_cast<double*>(out.data()),
                  out.size());
    }
  });
}

void fill_normal(const Stream& stream, const AnyView& view, std::uint64_t seed, double mean,
                 double deviation) {
  if (!std::isfinite(mean) || !std::isfinite(deviation) || deviation < 0) {
    fail(ErrorKind::invalid_argument, "no normal distribution has mean ", mean, " and deviation ", deviation,
         "; both must be finite, and the deviation not negative");
  }
  fill_random(stream, view, seed, [&](const Generator& generator, const AnyView& out) {
    if (out.dtype() == DType::f32) {
      call_curand(generator.api.normal, generator.handle, static_cast<float*>(out.data()), out.size(),
                  static_cast<float>(mean), static_cast<float>(deviation));
    } else {
      call_curand(generator.api.normal_double, generator.handle, static_cast<double*>(out.data()), out.size(),
                  mean, deviation);
    }
  });
}

}  // namespace barecuda
