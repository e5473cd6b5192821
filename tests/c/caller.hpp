// Calls the C interface, but first tries each call with each of its handles and structs spoilt in turn.
#pragma once

#include <barecuda/ops.hpp>

#include <tuple>
#include <type_traits>
#include <vector>

#include "c/handles.hpp"
#include "support/rig.hpp"

namespace barecuda::test {

/// Marks an argument for which null is no mistake.
template <class T>
struct Nullable {
  T value;
  operator T() const noexcept { return value; }
};
template <class T>
Nullable<T> nullable(T value) {
  return {value};
}

void expect_status(barecuda_status status, barecuda_status expected, std::string_view phrase = {});
/// A live handle of another kind.
const void* handle_other_than(const void* handle);

template <class T>
concept SizedStruct = requires(T value) { value.struct_size; };
template <class T>
concept OpaqueHandle = std::is_class_v<T> && std::is_const_v<T> && !requires { sizeof(T); };

template <std::size_t Index, class Given, class... Params>
void misuse_argument(barecuda_status (*function)(Params...), std::tuple<Params...> arguments) {
  auto& argument = std::get<Index>(arguments);
  using Param = std::remove_reference_t<decltype(argument)>;
  using Pointee = std::remove_pointer_t<Param>;
  const auto refused = [&](Param spoilt, std::string_view phrase) {
    argument = spoilt;
    expect_status(std::apply(function, arguments), BARECUDA_INVALID_ARGUMENT, phrase);
  };
  if constexpr (std::is_pointer_v<Param>) {
    if (argument == nullptr) return;
    if constexpr (OpaqueHandle<Pointee>) {
      refused(static_cast<Param>(handle_other_than(argument)), "but must be a barecuda_");
    } else if constexpr (std::is_class_v<Pointee> && SizedStruct<Pointee>) {
      auto shorter = *argument;
      shorter.struct_size -= 4;
      refused(&shorter, "struct_size is");
    }
    if constexpr (!std::is_class_v<Given> || !requires(Given given) { given.value; })
      refused(nullptr, "null");
  }
}

template <class... Params, class... Args>
void call(barecuda_status (*function)(Params...), const Args&... args) {
  const std::tuple<Params...> arguments{static_cast<Params>(args)...};
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (misuse_argument<Index, Args>(function, arguments), ...);
  }(std::index_sequence_for<Params...>());
  expect_status(std::apply(function, arguments), BARECUDA_OK);
}

/// All zeros but for its size.
template <class Struct>
Struct sized() {
  Struct zeros{};
  zeros.struct_size = sizeof(Struct);
  return zeros;
}

/// A tensor that both interfaces take.
struct SharedTensor {
  const barecuda_tensor* handle = nullptr;
  operator const barecuda_tensor*() const noexcept { return handle; }
  const AnyView& operator*() const { return c::held(handle, "tensor"); }
};

inline Nullable<const barecuda_tensor*> nullable(SharedTensor tensor) { return {tensor}; }

/// An open GPU, and every handle that a case makes.
class Caller {
 public:
  Caller();
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  /// For a function whose last parameter receives a handle.
  template <class... Params, class... Args>
  auto make(barecuda_status (*function)(Params...), const Args&... args) {
    std::remove_pointer_t<std::tuple_element_t<sizeof...(Args), std::tuple<Params...>>> handle = nullptr;
    call(function, args..., &handle);
    handles_.push_back(handle);
    return handle;
  }

  SharedTensor empty(DType type, const Shape& shape);
  /// Uniform from -1 to 1, and different each time.
  SharedTensor random(const Shape& shape, DType type = DType::f32);
  template <class T>
  SharedTensor tensor(const Shape& shape, const std::vector<T>& values) {
    const SharedTensor made = empty(dtype_of<T>, shape);
    call(barecuda_upload, stream, values.data(), values.size() * sizeof(T), made);
    return made;
  }
  template <class T = float>
  std::vector<T> values(const barecuda_tensor* tensor) const {
    const AnyView& view = c::held(tensor, "tensor");
    std::vector<T> host(view.size() * view.element_bytes() / sizeof(T));
    call(barecuda_download, stream, tensor, host.data(), host.size() * sizeof(T));
    return host;
  }
  /// Checks that the two calls change `out`, and to the same bits.
  void same(const SharedTensor& out, detail::FunctionRef<void()> through_c,
            detail::FunctionRef<void()> through_cpp) const;
  [[nodiscard]] const Stream& cpp() const { return c::stream_of(stream); }

  Rig rig;
  std::string driver = rig.options().driver_path.string();
  barecuda_options options = sized<barecuda_options>();
  const barecuda_gpu* gpu = nullptr;
  const barecuda_stream* stream = nullptr;

 private:
  std::vector<void*> handles_;
};

}  // namespace barecuda::test
