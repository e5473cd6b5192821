#pragma once

#include <deque>
#include <exception>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph/scratch.hpp"
#include "core/order/gate.hpp"

namespace barecuda::detail {

/// What a capture recorded, besides the driver's graph.
struct Recording {
  /// One pass of the gate; a library call may be several of the driver's nodes.
  struct Step {
    std::string label;
    std::vector<std::size_t> after;
    std::string range;
    std::vector<Step> body{};  ///< A conditional node's.
  };

  std::vector<std::shared_ptr<Resource>> resources;
  std::vector<Use> uses;  ///< One for each resource.
  std::vector<Step> steps;
  Tally tally;
  std::size_t allocated_bytes = 0;
};

/// One thread's capture on one device, from its construction to `finish` or its destruction, either of which
/// ends it exactly once. It records on private streams, one for each stream that the body names, so other
/// threads never see a capturing stream.
class Capture {
 public:
  Capture(std::shared_ptr<Device> device, ScratchPool& scratch);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  /// The calling thread's innermost capture on that device, or null.
  static Capture* on(const Device& device) noexcept {
    Capture* capture = this_thread.capture;
    while (capture != nullptr && capture->device_.get() != &device) capture = capture->outer_;
    return capture;
  }

  /// The gate's part inside a capture.
  void record(const Timeline& named, const Uses& uses, const Work& work, Submit submit);
  /// See `detail::record_conditional`.
  void record_conditional(const Timeline& named, raw::ConditionalType type, const char* name,
                          FunctionRef<void(std::uint64_t)> set_condition, FunctionRef<void()> body);
  std::shared_ptr<Buffer> allocate(const Stream& stream, std::size_t bytes, CallSite site);
  [[nodiscard]] bool has_recorded(const Resource& resource) const;
  /// Whether a tensor that was allocated inside is still alive.
  [[nodiscard]] bool has_live_allocation() const noexcept;
  [[nodiscard]] bool is_conditional_body() const noexcept { return parent_ != nullptr; }

  /// The graph is null for the body of a conditional node, which its parent owns.
  std::pair<OwnedGraph, Recording> finish();

 private:
  /// Stands for one stream that the body names.
  struct Branch {
    OwnedStream stream;
    Timeline& timeline;
    bool capturing = false;
    std::optional<std::size_t> last_step{};
    std::unordered_map<const Timeline*, Tick> drawn{};  ///< The work that its steps already have edges from.
  };
  /// Stands for one resource, whose own history is that of the work outside.
  struct Entry {
    explicit Entry(const Resource& resource, std::size_t place) : shadow(resource.device), index(place) {}
    Resource shadow;
    std::size_t index;
    bool allocated = false;
  };
  /// Where a stream's next node goes.
  struct Frontier {
    raw::Graph graph = nullptr;
    std::vector<raw::Node> nodes{};
  };

  /// With a parent, it records `into` the body of one of its conditional nodes.
  Capture(std::shared_ptr<Device> device, ScratchPool& scratch, Capture* parent, raw::Graph into);

  /// Starts the driver's capture: of a new graph, or of more nodes for `from.graph`.
  void begin(const Frontier& from);
  /// Joins the branches and ends the driver's capture.
  void end();
  void end_unjoined();
  /// The same for a capture that has failed, with no error of its own.
  void abandon() noexcept;
  void leak_graph() noexcept;
  /// Fails `finish` with the exception being handled, unless an earlier one already does.
  void poison() noexcept;

  Branch& add_branch();
  Branch& branch_for(const Timeline& named);
  Entry& hold(Resource& resource);
  std::vector<std::size_t> edges_into(Branch& branch, const Uses& shadows) const;
  [[nodiscard]] Frontier frontier_of(const Branch& branch) const;

  std::shared_ptr<Device> device_;
  const Context& context_;
  ScratchPool& scratch_;
  Capture* const outer_ = this_thread.capture;
  Capture* const parent_;
  bool entered_ = false;    ///< It is among the thread's captures.
  bool extending_ = false;  ///< The driver was given the graph, rather than making it.
  OwnedEvent start_ = make_event(context_);
  Ordering ordering_{context_};
  std::deque<Branch> branches_;  ///< The first is the origin.
  std::unordered_map<const Timeline*, Branch*> by_named_;
  std::unordered_map<const Resource*, Entry> entries_;
  std::vector<std::size_t> step_of_tick_;
  std::vector<std::weak_ptr<Buffer>> leases_;
  Recording recording_;
  OwnedGraph graph_{context_};  ///< It goes before what was recorded, as an executable does.
  std::exception_ptr first_error_;
};

}  // namespace barecuda::detail
