// The opaque types of barecuda.h stay incomplete. A pointer to one is a `Handle` that says what it holds.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/conv.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/matmul.hpp>
#include <barecuda/tuning_store.hpp>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "c/boundary.hpp"

namespace barecuda::c {

class Handle {
 public:
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;

  /// Refuses null and what is no handle, and unless `kind` is empty, a handle of another kind.
  static const Handle& checked(const void* pointer, std::string_view kind, const char* name);

 protected:
  explicit Handle(std::string_view kind) noexcept : kind_(kind) {}

 private:
  static constexpr std::uint64_t handle_mark = 0x6261726563756461;  // "barecuda"
  std::uint64_t mark_ = handle_mark;
  std::string_view kind_;
};

/// The C++ type behind an opaque type, and that type's name.
template <class Opaque>
struct Behind;

#define BARECUDA_BEHIND(Opaque, ...)                  \
  template <>                                         \
  struct Behind<Opaque> {                             \
    using Type = __VA_ARGS__;                         \
    static constexpr std::string_view kind = #Opaque; \
  }

template <class Opaque>
class HandleOf final : public Handle {
 public:
  using Type = typename Behind<Opaque>::Type;
  explicit HandleOf(Type&& given) : Handle(Behind<Opaque>::kind), value(std::move(given)) {}
  const Type value;
};

template <class Opaque>
const typename Behind<Opaque>::Type& held(const Opaque* handle, const char* name) {
  return static_cast<const HandleOf<Opaque>&>(Handle::checked(handle, Behind<Opaque>::kind, name)).value;
}

/// `guarded`, for a function that hands what `make` gives to its caller.
template <class Opaque, class Make>
barecuda_status create(const char* function, Opaque** result, const Make& make) noexcept {
  return guarded(function, [&] {
    required(result, "the pointer for the result") = nullptr;
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): `guarded` catches it
    Handle* handle = new HandleOf<Opaque>(make());
    *result = reinterpret_cast<Opaque*>(handle);
  });
}

/// The parts of a `DriverInfo` that are not text, as text that lives as long as a handle.
struct DriverText {
  std::string path{};
  std::string release{};
};

struct OpenGpu {
  Gpu gpu;
  DriverText driver;
};

struct Planners {
  Gpu gpu;
  std::optional<TuningStore> store;
  MatmulPlanner products;
  ConvPlanner convolutions;
};

BARECUDA_BEHIND(barecuda_gpu, OpenGpu);
BARECUDA_BEHIND(barecuda_stream, Stream);
BARECUDA_BEHIND(barecuda_tensor, AnyView);
BARECUDA_BEHIND(barecuda_planner, Planners);

inline const Gpu& gpu_of(const barecuda_gpu* gpu) { return held(gpu, "gpu").gpu; }
inline const Stream& stream_of(const barecuda_stream* stream) { return held(stream, "stream"); }
/// Null is an operand that was left out.
inline AnyView if_given(const barecuda_tensor* tensor, const char* name) {
  return tensor == nullptr ? AnyView() : held(tensor, name);
}
inline Layout layout_from(std::int32_t value) { return enumerator(value, Layout::nhwc, "layout"); }

}  // namespace barecuda::c
