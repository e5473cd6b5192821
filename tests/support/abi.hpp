#pragma once

// Compares raw declarations with NVIDIA's. A mismatch fails to compile; the case counts what was compared.

#include <cstddef>
#include <type_traits>

namespace barecuda::test {

/// Specialise as true for each of our structs and theirs, and check its members with ABI_MEMBER.
template <class Ours, class Theirs>
inline constexpr bool corresponds = false;

template <class Ours, class Theirs>
constexpr bool same_abi();

template <class OurResult, class... OurArgs, class TheirResult, class... TheirArgs>
constexpr bool same_function_abi(OurResult (* /*ours*/)(OurArgs...),
                                 TheirResult (* /*theirs*/)(TheirArgs...)) {
  if constexpr (sizeof...(OurArgs) == sizeof...(TheirArgs)) {
    return same_abi<OurResult, TheirResult>() && (same_abi<OurArgs, TheirArgs>() && ...);
  }
  return false;
}

template <class Ours, class Theirs>
constexpr bool same_abi() {
  using A = std::remove_cv_t<Ours>;
  using B = std::remove_cv_t<Theirs>;
  if (std::is_const_v<Ours> != std::is_const_v<Theirs>) return false;
  if constexpr (std::is_same_v<A, B>) {
    return true;
  } else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
    if constexpr (std::is_function_v<std::remove_pointer_t<A>>) {
      return same_function_abi(A{}, B{});
    } else {
      return same_abi<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
    }
  } else if constexpr (corresponds<A, B> ||
                       (std::is_enum_v<B> && (std::is_enum_v<A> || std::is_integral_v<A>))) {
    return sizeof(A) == sizeof(B);
  } else if constexpr (std::is_integral_v<A> && std::is_integral_v<B>) {
    return sizeof(A) == sizeof(B) && std::is_signed_v<A> == std::is_signed_v<B>;
  } else {
    return false;
  }
}

}  // namespace barecuda::test

// Expand a list with these in a case that has `int compared = 0;` and `using namespace barecuda::raw;`.
#define ABI_FUNCTION(member, symbol, need, result, parameters)                                     \
  static_assert(::barecuda::test::same_abi<result(*) parameters, decltype(&::symbol)>(), #symbol); \
  ++compared;
#define ABI_ENUMERATOR(name, theirs, value)                          \
  static_assert(static_cast<long long>(theirs) == (value), #theirs); \
  ++compared;
#define ABI_MEMBER(Ours, member, Theirs, theirs)                                           \
  static_assert(offsetof(Ours, member) == offsetof(Theirs, theirs), #Theirs "::" #theirs); \
  ++compared;
