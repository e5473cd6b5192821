// A C interface for layers.py. A tensor is an AnyView on the heap, and a stream is the caller's.
#include <barecuda/barecuda.hpp>
#include <barecuda/borrow.hpp>
#include <barecuda/random.hpp>
#include <optional>
#include <string>

namespace bc = barecuda;

namespace {

std::optional<bc::Gpu> gpu;
thread_local std::string last_error;

/// No exception may reach Python: a failure returns null, and leaves its message.
template <class Body>
auto guarded(const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& error) {
    last_error = error.what();
    return {};
  }
}

template <class Body>
bc::AnyView* new_tensor(bc::NativeStream native, const Body& body) {
  return guarded([&] { return new bc::AnyView(body(bc::Stream::borrow(gpu.value(), native))); });
}

}  // namespace

extern "C" {

BARECUDA_EXPORT const char* layers_error() { return last_error.c_str(); }

/// `folders` ends with null. It matters only if cuBLAS and cuDNN are not yet in the process.
BARECUDA_EXPORT void* layers_open(int ordinal, const char* const* folders) {
  return guarded([&]() -> void* {
    bc::Profile profile = bc::Profile::with_libraries();
    for (; *folders != nullptr; ++folders) profile.search_folders.emplace_back(*folders);
    return &gpu.emplace(bc::Gpu::open(ordinal, profile, bc::Options::from_environment()));
  });
}

BARECUDA_EXPORT bc::AnyView* layers_import(bc::NativeStream native, DLManagedTensorVersioned* tensor) {
  return new_tensor(native, [&](const bc::Stream& stream) { return bc::from_dlpack(stream, tensor); });
}

BARECUDA_EXPORT DLManagedTensorVersioned* layers_export(bc::NativeStream native, const bc::AnyView* view) {
  return guarded([&] { return bc::to_dlpack(bc::Stream::borrow(gpu.value(), native), *view); });
}

BARECUDA_EXPORT void* layers_address(const bc::AnyView* view) { return view->data(); }

BARECUDA_EXPORT void layers_drop(const bc::AnyView* view) { delete view; }

BARECUDA_EXPORT bc::AnyView* layers_normal(bc::NativeStream native, const std::int64_t* extents,
                                           std::size_t rank, std::uint64_t seed) {
  return new_tensor(native, [&](const bc::Stream& stream) {
    auto out = bc::AnyView::uninitialized(stream, bc::DType::f32, bc::Shape(std::span(extents, rank)));
    bc::fill_normal(stream, out, seed);
    return out;
  });
}

BARECUDA_EXPORT bc::AnyView* layers_matmul(bc::NativeStream native, const bc::AnyView* a,
                                           const bc::AnyView* b) {
  return new_tensor(native, [&](const bc::Stream& stream) {
    auto out = bc::AnyView::uninitialized(stream, a->dtype(), {a->shape()[0], b->shape()[1]});
    bc::matmul(stream, bc::Matmul::of(*a, *b, out), *a, *b, out);
    return out;
  });
}

BARECUDA_EXPORT bc::AnyView* layers_conv2d(bc::NativeStream native, const bc::AnyView* images,
                                           const bc::AnyView* filter) {
  return new_tensor(native, [&](const bc::Stream& stream) {
    const bc::Shape& x = images->shape();
    const bc::Shape& w = filter->shape();
    const bc::Conv2d spec{
        .n = x[0], .c = x[1], .h = x[2], .w = x[3], .k = w[0], .r = w[2], .s = w[3], .type = images->dtype()};
    auto out = bc::AnyView::uninitialized(stream, spec.type, spec.output_shape());
    bc::ConvPlanner(*gpu).plan(spec).run(stream, *images, *filter, out);
    return out;
  });
}

}  // extern "C"
