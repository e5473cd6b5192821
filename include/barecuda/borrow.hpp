// Sharing device memory with another framework without a copy, by address or through DLPack.
#pragma once

#include <barecuda/any_view.hpp>
#include <cstdint>
#include <functional>
#include <vector>

struct DLManagedTensorVersioned;

namespace barecuda {

/// Device memory that another framework allocated.
struct ForeignMemory {
  void* data = nullptr;                 ///< The device address of the first element.
  DType dtype = DType::f32;             ///< The element type.
  Shape shape{};                        ///< The extents, outermost first.
  std::vector<std::int64_t> strides{};  ///< The step along each axis, in elements. Empty means row-major.
  bool read_only = false;               ///< Makes every call that would write the view refuse it.
  /// Runs once the view, its copies and graphs are gone and their work has finished, on any thread.
  /// Without it, the memory must simply last that long.
  std::function<void()> release{};
};

/// A view of the memory, with no copy. Work on it follows what is now in `stream`, on whichever stream it
/// runs. If this throws, `release` is not called. Borrow a buffer once: two borrows are not ordered against
/// each other.
BARECUDA_API AnyView borrow(const Stream& stream, ForeignMemory memory);

/// Borrows a DLPack 1.x tensor that its producer has made ready for `stream`, and calls its deleter when
/// done. If this throws, the tensor is still the caller's.
BARECUDA_API AnyView from_dlpack(const Stream& stream, DLManagedTensorVersioned* tensor);

/// Lends a view to a consumer that will use it on `stream`, which is made to wait for pending work on the
/// view. The memory lasts until the deleter has been called and `stream` has run what it held by then.
[[nodiscard]] BARECUDA_API DLManagedTensorVersioned* to_dlpack(const Stream& stream, const AnyView& view);

}  // namespace barecuda
