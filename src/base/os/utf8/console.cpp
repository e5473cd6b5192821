#include <cstdio>

#include "base/os/windows/win32.hpp"

namespace barecuda::detail::os {
namespace {

/// A console has a code page of its own, which the manifest does not set and which outlives the program.
class Utf8Console {
 public:
  Utf8Console() noexcept {
    ::SetConsoleOutputCP(CP_UTF8);
    std::setvbuf(stderr, nullptr, _IONBF, 0);  // Microsoft's runtime would hold back what is redirected.
  }
  Utf8Console(const Utf8Console&) = delete;
  Utf8Console& operator=(const Utf8Console&) = delete;
  ~Utf8Console() { ::SetConsoleOutputCP(earlier_); }

 private:
  UINT earlier_ = ::GetConsoleOutputCP();
};

const Utf8Console utf8_console;

}  // namespace
}  // namespace barecuda::detail::os
