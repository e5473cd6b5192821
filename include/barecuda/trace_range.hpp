// Names for stretches of work, which traces and profilers show.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/extent.hpp>

#include <cstdint>
#include <optional>

namespace barecuda {

namespace detail {
struct Annotator;
struct Labels;
}  // namespace detail

/// While it lives, it names the work that this thread enqueues or captures: in a `Trace`, in `Graph::to_dot`
/// and in NVTX. Ranges nest, as in "decoder/layer 3/attention", and must end on their own thread, innermost
/// first. A range allocates nothing and takes no lock; `name` must outlive it.
class BARECUDA_API TraceRange {
 public:
  /// Begins the range on this thread. `name` is not copied.
  [[nodiscard]] explicit TraceRange(const char* name) noexcept;
  /// A numbered range, such as "layer 3".
  [[nodiscard]] TraceRange(const char* name, Extent number) noexcept;
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();

 private:
  friend detail::Labels;
  void enter() noexcept;

  const char* name_;
  std::optional<std::int64_t> number_;
  const TraceRange* outer_ = nullptr;
  const detail::Annotator* annotator_ = nullptr;
};

}  // namespace barecuda
