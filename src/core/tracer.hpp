#pragma once

#include <barecuda/trace.hpp>

#include <deque>

#include "core/gate.hpp"

namespace barecuda::detail {

/// Carries out `Options::tracing` for one `Gpu`. The device's lock guards it.
class Tracer {
 public:
  /// Null when no aid is on.
  static std::unique_ptr<Tracer> create(Device& device, const Lane& lane, const Tracing& tracing);
  Tracer(Device& device, const Lane& lane, const Tracing& tracing);

  void submit(const Lane& lane, const Work& work, Submit submit);
  /// Called without the lock.
  void after_submit(const Lane& lane, const Work& work) const;
  void note_allocation(const std::shared_ptr<Resource>& buffer, std::size_t bytes, CallSite site);
  Trace take();

 private:
  struct Pending {
    std::string name;
    int stream;
    OwnedEvent start;
    OwnedEvent end;
  };
  void read_finished();

  Device& device_;
  Tracing tracing_;
  OwnedEvent origin_;
  std::deque<Pending> pending_;
  Trace trace_;
  std::vector<std::weak_ptr<Resource>> allocated_;
};

}  // namespace barecuda::detail
