#pragma once

#include <string_view>

namespace barecuda::detail {

class Capture;
class SubmitScope;

/// The scopes that the calling thread is inside.
struct ThreadState {
  Capture* capture = nullptr;     ///< The innermost; captures on other devices are chained from it.
  SubmitScope* submit = nullptr;  ///< The innermost `Stream::enqueue`.
  const char* hot_section = nullptr;
  bool in_callback = false;
};

extern constinit thread_local ThreadState this_thread;

[[noreturn]] void refuse_here(std::string_view what);
/// Throws inside a body of `Stream::enqueue`, where `what` would keep other threads from the stream and from
/// their own bodies for as long as the GPU takes, or for ever.
void refuse_in_enqueue(std::string_view what);

/// Throws inside a `HotSection` or a host callback, where `what` (an allocation, transfer or wait) is barred.
inline void require_unguarded(std::string_view what) {
  const ThreadState& thread = this_thread;
  if (thread.hot_section != nullptr || thread.in_callback) [[unlikely]]
    refuse_here(what);
}

}  // namespace barecuda::detail
