#pragma once

#include "core/order/history.hpp"
#include "core/order/work.hpp"

#include <barecuda/export.hpp>

namespace barecuda::detail {

class Ordering;

/// A submission's turn on its stream, from `Ordering::enter`. Until it ends, nothing else is submitted there.
struct Turn {
  Ordering* ordering;
  Timeline* timeline;
  NativeStream stream;
  Tick tick;
  bool fenced;  ///< An event is to be recorded right behind it.

  /// Calls `submit(stream)`, and ends the turn whatever comes of that. It is inlined, so that a launch calls
  /// the driver itself and not from several frames down.
  template <class Submitter>
  BARECUDA_ALWAYS_INLINE void take(const Work& work, const Submitter& submit) const {
    try {
      submit(stream);
    } catch (...) {
      abandon(work);
      throw;
    }
    end();
  }

  void end() const;
  /// Ends it, and takes the work back out of the counters. Its uses stay noted, since some may be enqueued.
  void abandon(const Work& work) const noexcept;
};

}  // namespace barecuda::detail
