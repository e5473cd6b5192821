#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace barecuda::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for parameters only: unlike `std::function` it never allocates.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef> &&
             std::is_invocable_r_v<Result, F&, Args...>)
  FunctionRef(F&& callable) noexcept  // NOLINT(bugprone-forwarding-reference-overload): constrained above
      : callable_(const_cast<void*>(reinterpret_cast<const void*>(std::addressof(callable)))),
        call_([](void* erased, Args... args) -> Result {
          auto& typed = *reinterpret_cast<std::remove_reference_t<F>*>(erased);
          return static_cast<Result>(typed(std::forward<Args>(args)...));
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  void* callable_;
  Result (*call_)(void*, Args...);
};

}  // namespace barecuda::detail
