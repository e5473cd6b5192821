#pragma once

#include <barecuda/raw/table.hpp>

#include <type_traits>

#include "sim/submit.hpp"

namespace barecuda::sim {

/// Thrown by an implementation to return that status.
struct Status {
  int code;
  template <class Code>
  explicit Status(Code status) : code(static_cast<int>(status)) {}
};

/// What a driver call that fails leaves where a new handle was to go. Using it ends the process.
inline constexpr std::uintptr_t spoiled_handle = 0xdead0000;

template <class Argument>
void spoil([[maybe_unused]] Argument argument) noexcept {
  constexpr auto is_any = []<class... Handle>(Handle... /*kinds*/) {
    return (std::is_same_v<Argument, Handle*> || ...);
  };
  if constexpr (is_any(raw::Stream{}, raw::Event{}, raw::Pool{}, raw::Module{}, raw::Graph{},
                       raw::GraphExec{}, raw::Array{})) {
    if (argument != nullptr) *argument = reinterpret_cast<std::remove_pointer_t<Argument>>(spoiled_handle);
  }
}

template <class Signature>
struct Export;

/// Adapts an implementation, which returns nothing on success, to an export of the raw signature.
template <class Result, class... Args>
struct Export<Result(Args...)> {
  template <auto Implementation, const char* Symbol, class Guard>
  static Result call(Args... args) noexcept {
    if constexpr (!std::is_enum_v<Result>) {
      return Implementation(args...);
    } else {
      try {
        if (const int injected = note_call(Symbol); injected != 0) throw Status(injected);
        [[maybe_unused]] const Guard guard{};
        Implementation(args...);
        return Result{};
      } catch (const Status& status) {
        (spoil(args), ...);
        return static_cast<Result>(status.code);
      }
    }
  }
};

}  // namespace barecuda::sim

// The lists give only the types of parameters, so these name them p, p0, p00 and so on. A macro cannot call
// itself, but each scan expands one more step, and BARECUDA_SIM_SCAN makes 40 scans.
// clang-format off
#define BARECUDA_SIM_SCAN(...) BARECUDA_SIM_SCAN_9(BARECUDA_SIM_SCAN_9(BARECUDA_SIM_SCAN_9(__VA_ARGS__)))
#define BARECUDA_SIM_SCAN_9(...) BARECUDA_SIM_SCAN_3(BARECUDA_SIM_SCAN_3(BARECUDA_SIM_SCAN_3(__VA_ARGS__)))
#define BARECUDA_SIM_SCAN_3(...) BARECUDA_SIM_SCAN_1(BARECUDA_SIM_SCAN_1(BARECUDA_SIM_SCAN_1(__VA_ARGS__)))
#define BARECUDA_SIM_SCAN_1(...) __VA_ARGS__
#define BARECUDA_SIM_CALL ()
#define BARECUDA_SIM_NEXT() BARECUDA_SIM_EACH
#define BARECUDA_SIM_EACH(form, name, type, ...) \
  form(type, name) __VA_OPT__(, BARECUDA_SIM_NEXT BARECUDA_SIM_CALL(form, name##0, __VA_ARGS__))
#define BARECUDA_SIM_PARAMETER(type, name) std::type_identity_t<type> name
#define BARECUDA_SIM_ARGUMENT(type, name) name
#define BARECUDA_SIM_PARAMETERS(...) \
  (__VA_OPT__(BARECUDA_SIM_SCAN(BARECUDA_SIM_EACH(BARECUDA_SIM_PARAMETER, p, __VA_ARGS__))))
#define BARECUDA_SIM_ARGUMENTS(...) \
  (__VA_OPT__(BARECUDA_SIM_SCAN(BARECUDA_SIM_EACH(BARECUDA_SIM_ARGUMENT, p, __VA_ARGS__))))

/// Exports each line of a raw list as `implementation::member`, inside an `implementation::Guard`. Expand the
/// list with it in namespace barecuda::raw, where `implementation` is an alias.
#define BARECUDA_SIM_EXPORT(member, symbol, need, result, parameters)                      \
  constexpr char name_##member[] = #symbol; /* NOLINT(modernize-avoid-c-arrays) */         \
  extern "C" BARECUDA_EXPORT result symbol BARECUDA_SIM_PARAMETERS parameters {            \
    return ::barecuda::sim::Export<result parameters>::                                    \
        call<&implementation::member, name_##member, implementation::Guard>                \
            BARECUDA_SIM_ARGUMENTS parameters;                                             \
  }
// clang-format on
