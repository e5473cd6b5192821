#pragma once

namespace barecuda::detail::os {

/// Holds back Ctrl-C, and a request to terminate, so that a command can remove its temporary files first. The
/// destructor then lets it take its usual course. There is at most one of these at a time.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  ~DeferredInterrupt();

  /// Whether one is being held back.
  static bool pending() noexcept;
};

}  // namespace barecuda::detail::os
