#pragma once

#include <barecuda/detail/argument.hpp>
#include <barecuda/testing/grid.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>
#include <new>
#include <utility>
#include <vector>

namespace barecuda::detail {

/// A host function that the simulator runs in place of a kernel.
struct StandIn {
  enum class Role { value, read, written };
  struct Parameter {
    std::size_t size = 0;
    Role role = Role::value;
  };
  std::vector<Parameter> parameters{};
  std::function<void(const testing::Grid&, const void* const* arguments)> run{};
};

template <class P>
struct Unpack {
  static void describe(std::vector<StandIn::Parameter>& out) {
    auto role = StandIn::Role::value;
    if constexpr (std::is_pointer_v<P>) {
      role = std::is_const_v<std::remove_pointer_t<P>> ? StandIn::Role::read : StandIn::Role::written;
    }
    out.push_back({sizeof(P), role});  // NOLINT(bugprone-sizeof-expression): P may well be a pointer
  }
  static P take(const void* const*& next) {
    alignas(P) std::array<std::byte, sizeof(P)> bytes{};  // NOLINT(bugprone-sizeof-expression)
    std::memcpy(bytes.data(), *next++, bytes.size());
    return *std::launder(
        reinterpret_cast<const P*>(bytes.data()));  // `std::bit_cast` would refuse `__half2`.
  }
};

template <class T>
struct Unpack<Slice<T>> {
  static void describe(std::vector<StandIn::Parameter>& out) {
    Unpack<T*>::describe(out);
    Unpack<std::uint64_t>::describe(out);
  }
  static Slice<T> take(const void* const*& next) {
    return {Unpack<T*>::take(next), Unpack<std::uint64_t>::take(next)};
  }
};

template <class Signature>
struct Caller;

template <class... Params>
struct Caller<void(Params...)> {
  // A braced call evaluates its arguments from left to right.
  template <class Body>
  Caller(const Body& body, const testing::Grid& grid, const Params&... arguments) {
    body(grid, arguments...);
  }
  template <class Body>
  static StandIn wrap(Body body) {
    StandIn wrapped{
        .run = [body = std::move(body)](const testing::Grid& grid, [[maybe_unused]] const void* const* next) {
          Caller{body, grid, Unpack<Params>::take(next)...};
        }};
    (Unpack<Params>::describe(wrapped.parameters), ...);
    return wrapped;
  }
};

/// A parameter with `Half` and `BFloat16` in place of CUDA's types.
template <class P>
struct HostParameter : std::type_identity<HostElement<P>> {};
template <class T>
struct HostParameter<const T> : std::type_identity<const HostElement<T>> {};
template <class T>
struct HostParameter<T*> : std::type_identity<typename HostParameter<T>::type*> {};
template <class T>
struct HostParameter<Slice<T>> : std::type_identity<Slice<typename HostParameter<T>::type>> {};

/// A body may take the kernel's own parameter types, or else the host's.
template <class Body, class... Params>
StandIn wrap_for(Body body, void (* /*signature*/)(Params...)) {
  if constexpr (requires(const testing::Grid& grid, const Params&... arguments) {
                  body(grid, arguments...);
                }) {
    return Caller<void(Params...)>::wrap(std::move(body));
  } else {
    return Caller<void(typename HostParameter<Params>::type...)>::wrap(std::move(body));
  }
}

/// Wraps `body(const Grid&, Params...)` for a kernel of `Signature`, `void(Params...)`.
template <class Signature, class Body>
StandIn stand_in(Body body) {
  return wrap_for(std::move(body), static_cast<Signature*>(nullptr));
}

}  // namespace barecuda::detail
