#pragma once

#include <barecuda/trace.hpp>

#include <atomic>
#include <deque>

#include "core/device/device.hpp"
#include "core/order/resource.hpp"

namespace barecuda::detail {

/// Whether a `CuptiSession` lives. CUPTI says nothing of a graph that is patched in place, whose nodes would
/// keep their old labels, so `Graph::update` then rebuilds it.
inline constinit std::atomic<bool> nodes_are_traced = false;

/// Carries out `Options::tracing` for one `Gpu`.
class Tracer {
 public:
  /// Null when no aid is on.
  static std::unique_ptr<Tracer> create(Device& device, const Timeline& timeline, const Tracing& tracing);
  Tracer(Device& device, const Timeline& timeline, const Tracing& tracing);

  void submit(const Timeline& timeline, const Work& work, Submit submit);
  /// Called once the submission's turn is over.
  void after_submit(const Timeline& timeline, const Work& work) const;
  void note_allocation(const std::shared_ptr<Resource>& buffer, std::size_t bytes, CallSite site);
  Trace take();

 private:
  struct Pending {
    Trace::Work work;
    OwnedEvent start;
    OwnedEvent end;
  };
  void read_finished();

  Device& device_;
  Tracing tracing_;
  OwnedEvent origin_;
  CacheLock lock_;  ///< Guards what follows.
  std::deque<Pending> pending_;
  Trace trace_;
  std::vector<std::weak_ptr<Resource>> allocated_;
};

}  // namespace barecuda::detail
