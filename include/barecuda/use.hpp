#pragma once

namespace barecuda {

namespace detail {
class Resource;
struct Internals;
}  // namespace detail

/// Declares that some device work reads or writes a buffer. Make one with `reads()` or `writes()`.
/// It owns nothing: keep the tensor alive until the call that takes the `Use` has returned.
struct Use {
  detail::Resource* resource = nullptr;  ///< Null, as for an empty tensor, declares nothing.
  bool written = false;
};

/// Where an allocation was asked for, for the allocation trace.
struct CallSite {
  const char* file = "";
  int line = 0;
  static constexpr CallSite here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) noexcept {
    return {file, line};
  }
};

}  // namespace barecuda
