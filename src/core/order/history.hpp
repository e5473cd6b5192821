#pragma once

#include <cstdint>

#include "base/inline_vector.hpp"

namespace barecuda::detail {

class Timeline;

/// Numbers the submissions on one device in the order in which they passed the gate, from 1.
using Tick = std::uint64_t;

/// One submission, and with it all that came before it on its stream.
struct Point {
  Timeline* timeline;
  Tick tick;
};

/// The uses of one resource that later work may have to wait for. Its `Ordering` guards it.
struct History {
  Point write{nullptr, 0};
  bool fresh = false;            ///< Allocated and not yet used.
  bool contended = false;        ///< Written after another stream used it, so each use is now fenced.
  Point* latest_read = nullptr;  ///< In `reads`. It spares the search when one stream reads again and again.
  /// Each stream's latest read since the write, sorted by timeline. Every one of them follows the write.
  InlineVector<Point, 16> reads;

  /// Visits the submissions that a new use must follow, whichever stream it is on.
  template <class Visit>
  void for_each_hazard(bool writing, const Visit& visit) const {
    if (writing && !reads.empty()) {
      for (const Point& read : reads) visit(read);
    } else if (write.timeline != nullptr) {
      visit(write);
    }
  }
};

}  // namespace barecuda::detail
