#pragma once

#include <exception>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/gate.hpp"
#include "core/scratch.hpp"

namespace barecuda::detail {

using OwnedGraph = Owned<raw::Graph, &raw::Driver::graph_destroy>;

/// What a capture recorded, besides the driver's graph.
struct Recording {
  /// One pass of the gate; a library call may be several of the driver's nodes.
  struct Step {
    std::string label;
    std::vector<std::size_t> after;
  };

  std::vector<std::shared_ptr<Resource>> resources;
  std::vector<Use> uses;  ///< One for each resource.
  std::vector<Step> steps;
  Counters counters;
  std::size_t allocated_bytes = 0;
};

/// One thread's capture on one device, from its construction to `finish` or its destruction, either of which
/// ends it exactly once. It records on private streams, one for each stream that the body names, so other
/// threads never see a capturing stream.
class Capture {
 public:
  /// With `into`, it records the body of a conditional node of the capture in progress.
  Capture(std::shared_ptr<Device> device, ScratchPool& scratch, raw::Graph into = nullptr);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  /// The calling thread's innermost capture on that device, or null.
  static Capture* on(const Device& device) noexcept;

  /// The gate's part inside a capture. The caller holds the device's lock.
  void record(const Lane& named, std::span<const Use> uses, const Work& work, Submit submit);
  std::shared_ptr<Buffer> allocate(const Stream& stream, std::size_t bytes, CallSite site);
  [[nodiscard]] bool has_recorded(const Resource& resource) const;
  /// Whether a tensor that was allocated inside is still alive.
  [[nodiscard]] bool has_live_allocation() const noexcept;

  /// Makes the branch of `named` follow all the others, and returns its private stream.
  NativeStream join_into(const Lane& named);
  /// Takes over what the body of a conditional node recorded, as one step of `named`.
  void absorb(const Lane& named, const char* label, const Recording& body);
  /// Fails `finish` with the exception being handled, unless an earlier one already does.
  void poison() noexcept;

  /// The graph is null for the body of a conditional node, which its parent owns.
  std::pair<OwnedGraph, Recording> finish();

 private:
  struct Entry {
    std::size_t index;
    History history;
    bool allocated = false;
  };

  Lane& branch(const Lane& named);
  Entry& hold(Resource& resource);
  void join(Lane& into);
  raw::Result end(OwnedGraph& graph) noexcept;

  std::shared_ptr<Device> device_;
  const Context& context_;
  ScratchPool& scratch_;
  Capture* outer_;
  bool owns_graph_;
  bool active_ = false;
  std::vector<OwnedStream> streams_;
  OwnedEvent start_;
  Ordering ordering_;
  std::unordered_map<const Lane*, Lane*> branches_;
  std::unordered_map<const Resource*, Entry> entries_;
  std::vector<std::weak_ptr<Buffer>> leases_;
  Recording recording_;
  std::exception_ptr first_error_;
};

}  // namespace barecuda::detail
