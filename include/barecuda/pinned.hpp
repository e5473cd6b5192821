// Page-locked host memory, for copies that do not block.
#pragma once

#include <barecuda/detail/pinned_bytes.hpp>
#include <barecuda/extent.hpp>
#include <barecuda/stream.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

namespace barecuda {

/// Page-locked host memory from a pool. Copies to and from it do not block and can be captured: each replay
/// reads or writes it afresh. Move-only; the memory outlives the work and graphs that use it.
template <class T>
class PinnedBuffer {
  static_assert(detail::PlainData<T> && !std::is_const_v<T>);

 public:
  /// An empty buffer.
  PinnedBuffer() = default;
  /// Allocates `count` elements with unspecified content. Throws `out_of_memory`.
  static PinnedBuffer uninitialized(const Stream& stream, Extent count) {
    return PinnedBuffer(detail::PinnedBytes(stream, count, sizeof(T)));
  }

  PinnedBuffer(PinnedBuffer&&) noexcept = default;
  PinnedBuffer& operator=(PinnedBuffer&&) noexcept = default;
  ~PinnedBuffer() = default;

  /// The number of elements, not of bytes.
  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size() / sizeof(T); }
  /// Waits for copies into the buffer. The span is good until the next one is enqueued.
  [[nodiscard]] std::span<const T> read() const& {
    return {static_cast<T*>(bytes_.host_access(false)), size()};
  }
  /// Waits for copies into and out of the buffer. The span is good until the next one is enqueued.
  [[nodiscard]] std::span<T> write() & { return {static_cast<T*>(bytes_.host_access(true)), size()}; }
  void read() const&& = delete;
  /// Whether `read()` would return without waiting.
  [[nodiscard]] bool ready() const { return bytes_.ready(false); }

 private:
  template <class>
  friend class TensorView;
  explicit PinnedBuffer(detail::PinnedBytes bytes) noexcept : bytes_(std::move(bytes)) {}
  detail::PinnedBytes bytes_;
};

}  // namespace barecuda
