#pragma once

#include <barecuda/arguments.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

namespace barecuda {
class Texture;
}

namespace barecuda::detail {

struct KernelState;

/// Whether converting the integer `given` to `result` kept its value.
template <class Result, class Given>
constexpr bool is_same_number(Result result, Given given) noexcept {
  if constexpr (std::is_floating_point_v<Result>) {
    // The largest integers round up to a power of two that cannot be converted back.
    constexpr auto half_of_the_range = (std::numeric_limits<Given>::max() >> 1) + 1;
    if (result / 2 >= static_cast<Result>(half_of_the_range)) return false;
  }
  return static_cast<Given>(result) == given && (result > 0) == (given > 0);
}

/// One parameter as the host declares it.
struct Parameter {
  enum class Kind : std::uint8_t { pointer, integer, floating, bytes };
  Kind kind = Kind::bytes;
  std::uint32_t size = 0;
  bool points_to_const = false;
  bool counts_slice = false;  ///< The second half of a `Slice`, which lies in memory right after the first.
};

struct ArgumentSite {
  const KernelState* kernel = nullptr;
  std::size_t index = 0;
};

[[noreturn]] BARECUDA_API void refuse_value(ArgumentSite site, const std::string& value, std::size_t bytes);
[[noreturn]] BARECUDA_API void refuse_strided(ArgumentSite site, const AnyView& view);
BARECUDA_API void check_element(ArgumentSite site, const AnyView& view, Element element);

/// The host type for a kernel's element type, so that a declaration shared with a .cu file may use CUDA's.
template <class T>
using HostElement = std::conditional_t<std::is_same_v<T, __half>, Half,
                                       std::conditional_t<std::is_same_v<T, __nv_bfloat16>, BFloat16, T>>;

/// An argument that is passed as its bytes.
template <class P>
struct ValueArgument {
  static_assert(PlainData<P>, "kernel parameters must be trivially copyable");
  static constexpr auto kind = std::is_floating_point_v<P>                  ? Parameter::Kind::floating
                               : std::is_integral_v<P> || std::is_enum_v<P> ? Parameter::Kind::integer
                                                                            : Parameter::Kind::bytes;
  static constexpr std::array<Parameter, 1> parameters{{{kind, sizeof(P)}}};
  static constexpr Use use{};
  P value;

  template <class A>
  ValueArgument(ArgumentSite site, const A& given) : value(convert(site, given)) {}
  void addresses(void**& out) noexcept { *out++ = &value; }

 private:
  template <class A>
  static P convert([[maybe_unused]] ArgumentSite site, const A& given) {
    if constexpr (std::is_same_v<A, P>) {
      return given;
    } else if constexpr (std::is_same_v<A, Extent>) {
      return convert(site, given.value());
    } else if constexpr (Integer<A> && (Integer<P> || std::is_floating_point_v<P>)) {
      const auto result = static_cast<P>(given);
      if (!is_same_number(result, given)) refuse_value(site, std::to_string(given), sizeof(P));
      return result;
    } else if constexpr (std::is_floating_point_v<A> && std::is_floating_point_v<P>) {
      using Wider = std::common_type_t<A, P>;
      if (std::isfinite(given) &&
          static_cast<Wider>(std::abs(given)) > static_cast<Wider>(std::numeric_limits<P>::max())) {
        refuse_value(site, std::to_string(given), sizeof(P));
      }
      return static_cast<P>(given);
    } else {
      static_assert(!std::is_arithmetic_v<P> && std::is_convertible_v<const A&, P>,
                    "this argument does not convert to the kernel's parameter without losing meaning");
      return given;
    }
  }
};

/// Converts a launch argument to parameter type `P`, and holds it for the driver to address.
/// A specialisation gives `parameters`, `use`, and `addresses(out)`, which stores one address per parameter.
template <class P>
struct Argument : ValueArgument<P> {
  using ValueArgument<P>::ValueArgument;
};

/// This is `cudaTextureObject_t`, so it takes a `Texture` as well as a number.
template <>
struct Argument<unsigned long long> : ValueArgument<unsigned long long> {
  Use use{};

  template <class A>
  Argument(ArgumentSite site, const A& given) : ValueArgument(site, given) {}
  template <std::same_as<Texture> A>
  Argument(ArgumentSite site, const A& texture)
      : ValueArgument(site, texture.native()), use(reads(texture)) {}
};

/// CUDA's 16-bit numbers take our own too, so the host needs no CUDA header to pass one.
template <class P>
  requires(!std::is_same_v<P, HostElement<P>>)
struct Argument<P> : Argument<HostElement<P>> {
  template <class A>
  Argument(ArgumentSite site, const A& given) : Argument<HostElement<P>>(site, to_host(given)) {}

 private:
  template <class A>
  static HostElement<P> to_host(const A& given) {
    if constexpr (std::is_same_v<A, HostElement<P>>) {
      return given;
    } else if constexpr (std::is_same_v<A, Extent>) {
      return to_host(given.value());
    } else {
      const std::conditional_t<std::is_void_v<A>, A, P> converted = given;  // Only here must P be complete.
      return std::bit_cast<HostElement<P>>(converted);
    }
  }
};

template <class T>
struct Argument<T*> {
  static constexpr std::array<Parameter, 1> parameters{
      {{Parameter::Kind::pointer, sizeof(void*), std::is_const_v<T>}}};
  const void* value = nullptr;
  Use use{};

  Argument(ArgumentSite /*unused*/, std::nullptr_t) noexcept {}
  template <class U>
  Argument(ArgumentSite /*unused*/, RawPointer<U> raw) noexcept : value(raw.value) {
    check_types<U>();
  }
  template <class U>
  Argument(ArgumentSite site, const TensorView<U>& view) {
    check_types<U>();
    if (!view.contiguous()) refuse_strided(site, view);
    take(view);
  }
  template <class U>
  Argument(ArgumentSite /*unused*/, const Strided<TensorView<U>>& given) {
    check_types<U>();
    take(given.view);
  }
  Argument(ArgumentSite site, const AnyView& view) {
    if (!view.contiguous()) refuse_strided(site, view);
    take_checked(site, view);
  }
  Argument(ArgumentSite site, const Strided<AnyView>& given) { take_checked(site, given.view); }
  template <class U>
  Argument(ArgumentSite /*unused*/, U* const& /*unused*/) {
    static_assert(!std::is_same_v<U, U>, "pass a tensor, or say raw_pointer(p) to pass an untracked pointer");
  }

  void addresses(void**& out) noexcept { *out++ = static_cast<void*>(&value); }

 private:
  using Pointee = HostElement<std::remove_cv_t<T>>;

  template <class U>
  static constexpr void check_types() noexcept {
    static_assert(std::is_void_v<T> || std::is_same_v<HostElement<std::remove_cv_t<U>>, Pointee>,
                  "the tensor's element type is not the one that the kernel takes");
    static_assert(std::is_const_v<T> || !std::is_const_v<U>, "the kernel writes this read-only argument");
  }
  void take(const AnyView& view) {
    value = view.data();
    use = std::is_const_v<T> ? reads(view) : writes(view);
  }
  void take_checked([[maybe_unused]] ArgumentSite site, const AnyView& view) {
    if constexpr (!std::is_void_v<T>) check_element(site, view, element_of<Pointee>);
    take(view);
  }
};

template <class T>
struct Argument<Slice<T>> : Argument<T*> {
  static constexpr std::array<Parameter, 2> parameters{
      {Argument<T*>::parameters[0], {Parameter::Kind::integer, sizeof(std::uint64_t), false, true}}};
  Slice<const void> slice;  ///< An entry may take it as two parameters, or as one of 16 bytes.

  template <class View>
  Argument(ArgumentSite site, const View& view) : Argument<T*>(site, view), slice{this->value, view.size()} {}
  void addresses(void**& out) noexcept {
    *out++ = static_cast<void*>(&slice.data);
    *out++ = &slice.size;
  }
};

/// The driver-level parameters of a signature, with each `Slice` expanded.
template <class... Params>
constexpr auto parameters_of() noexcept {
  std::array<Parameter, (std::size_t{0} + ... + Argument<Params>::parameters.size())> all{};
  std::size_t next = 0;
  [[maybe_unused]] const auto append = [&](const auto& some) {
    for (const Parameter& parameter : some) all[next++] = parameter;
  };
  (append(Argument<Params>::parameters), ...);
  return all;
}

}  // namespace barecuda::detail
