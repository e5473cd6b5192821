#include "core/device/thread_state.hpp"

#include <barecuda/hot_section.hpp>

#include <utility>

#include "base/fail.hpp"

namespace barecuda {

constinit thread_local detail::ThreadState detail::this_thread;

void detail::refuse_here(std::string_view what) {
  if (this_thread.in_callback) {
    fail(ErrorKind::forbidden, what,
         " inside a host callback could deadlock the driver; hand it to another thread");
  }
  fail(ErrorKind::forbidden, what, " inside the HotSection '", this_thread.hot_section,
       "'; move it out of the section");
}

void detail::refuse_in_enqueue(std::string_view what) {
  if (this_thread.submit == nullptr) return;
  fail(ErrorKind::forbidden, what,
       " inside Stream::enqueue could deadlock, since other threads wait for its body; move it out of the "
       "body");
}

HotSection::HotSection(const char* name) noexcept
    : outer_(std::exchange(detail::this_thread.hot_section, name)) {}

HotSection::~HotSection() { detail::this_thread.hot_section = outer_; }

}  // namespace barecuda
