// How a table of an NVIDIA library's functions is declared. Use it for a `DeclaredLibrary` of your own.
//
// Each library has one list of `X(member, exported symbol, need, result, (parameters))`. It drives the table,
// the preflight, the simulator's exports and the comparison with NVIDIA's headers. Enums are lists of
// `E(name, their name, value)`. NVIDIA's names are only ever turned into strings here, so the macros in
// cuda.h cannot touch them.
//
// The tables' members and `BARECUDA_RAW_TABLE` are API. The other macros are not, and neither is the order of
// the members or the `Need` of any.
#pragma once

namespace barecuda::raw {

/// What happens if a library does not export a function.
enum class Need {
  required,  ///< The library is refused without it.
  optional,  ///< A capability: only a call that needs it fails.
};

/// One function of a table. It is defined only for signatures of the form `Result(Args...)`.
template <class Signature>
struct Function;

/// An export at one exact ABI version. Calling it checks nothing.
template <class Result, class... Args>
struct Function<Result(Args...)> {
  using Pointer = Result (*)(Args...);  ///< The type of the exported function's address.
  const char* name;                     ///< The exported symbol.
  Need need;                            ///< Whether the library is refused without it.
  Pointer address = nullptr;            ///< It is null for an optional function that the library lacks.

  /// Whether the library exports it. Test an optional function before calling it.
  explicit operator bool() const noexcept { return address != nullptr; }
  /// Calls it, and returns its status unchecked.
  Result operator()(Args... args) const { return address(args...); }
};

}  // namespace barecuda::raw

#define BARECUDA_RAW_MEMBER(member, symbol, need, result, parameters) \
  ::barecuda::raw::Function<result parameters> member{#symbol, ::barecuda::raw::Need::need};
#define BARECUDA_RAW_VISIT(member, ...) visitor(member);

/// The body of a table: a `Function` for each line of LIST, and `visit`, which passes each to a callable.
#define BARECUDA_RAW_TABLE(LIST)  \
  LIST(BARECUDA_RAW_MEMBER)       \
  template <class Visitor>        \
  void visit(Visitor&& visitor) { \
    LIST(BARECUDA_RAW_VISIT)      \
  }

#define BARECUDA_RAW_ENUMERATOR(name, theirs, value) name = (value),
/// For a switch that gives NVIDIA's name of a value.
#define BARECUDA_RAW_NAME_CASE(name, theirs, value) \
  case (value): return #theirs;
