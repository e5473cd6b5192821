#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::frame {

class WorkspaceCache;

/// Working memory for one call. A capture takes it from the graph's own scratch. Otherwise it goes back to a
/// small cache when the call ends, so that a loop of eager calls allocates only in its first pass.
class Workspace {
 public:
  Workspace(const Stream& stream, DType type, const Shape& shape);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] const AnyView& view() const noexcept { return view_; }

 private:
  AnyView view_;
  AnyView block_;
  WorkspaceCache* cache_ = nullptr;
  NativeStream stream_ = nullptr;
};

}  // namespace barecuda::frame
