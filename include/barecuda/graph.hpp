// Work that is recorded once, and replayed with one call.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/stream.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace barecuda {

namespace detail {
class GraphState;
}

/// Recorded device work, from `Gpu::capture`. It shares ownership of every buffer, module and plan that it
/// recorded, so it cannot dangle. A shared handle that is never null, usable from any thread.
class BARECUDA_API Graph {
 public:
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;
  ~Graph() = default;

  /// Enqueues one replay, ordered against other streams like the work that it recorded. Any stream of
  /// the same device will do. Refused inside a capture.
  void launch(const Stream& stream) const;

  /// Replaces the recorded work, for every copy of this handle, with a new capture of `body`. Replays already
  /// enqueued are unaffected, and so is the graph if `body` throws. Returns true if the driver patched the
  /// graph in place, which is quicker than the rebuild that a different structure needs.
  bool update(const Gpu& gpu, detail::FunctionRef<void()> body) const;  // NOLINT(modernize-use-nodiscard)

  /// The number of nodes, as the driver counts them.
  [[nodiscard]] std::size_t node_count() const;
  /// Device memory that was allocated inside the capture, which the graph keeps.
  [[nodiscard]] std::size_t allocated_bytes() const;
  /// The recorded work and its dependencies, in Graphviz's DOT language.
  [[nodiscard]] std::string to_dot() const;

 private:
  friend detail::Internals;
  explicit Graph(std::shared_ptr<detail::GraphState> state) noexcept : state_(std::move(state)) {}
  std::shared_ptr<detail::GraphState> state_;
};

}  // namespace barecuda
