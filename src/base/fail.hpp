#pragma once

#include <barecuda/error.hpp>

#include <exception>
#include <string_view>

#include "base/text.hpp"

namespace barecuda::detail {

/// Throws an `Error`. Say the cause, then after a semicolon the cure.
template <class... Parts>
[[noreturn]] BARECUDA_COLD BARECUDA_NOINLINE void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, cat(parts...));
}

void log(std::string_view message) noexcept;

/// Runs code from which nothing may escape, such as a destructor's: a failure goes to the log hook.
template <class F>
void or_log(const F& cleanup) noexcept {
  try {
    cleanup();
  } catch (const std::exception& error) {
    log(error.what());
  } catch (...) {
    log("a callback or a release function threw something other than a std::exception");
  }
}

}  // namespace barecuda::detail
