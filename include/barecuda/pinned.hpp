#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/export.hpp>
#include <barecuda/extent.hpp>
#include <barecuda/stream.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace barecuda {

namespace detail {
class PinnedBlock;

/// `PinnedBuffer` without its element type.
class BARECUDA_API PinnedBytes {
 public:
  PinnedBytes() = default;
  PinnedBytes(const Stream& stream, Extent count, std::size_t element_bytes);

  [[nodiscard]] std::size_t size() const noexcept { return block_ ? size_ : 0; }
  [[nodiscard]] void* host_access(bool write) const;
  [[nodiscard]] bool ready(bool write) const;
  void upload(const Stream& stream, const AnyView& to) const;
  void download(const Stream& stream, const AnyView& from) const;

 private:
  std::shared_ptr<PinnedBlock> block_;
  std::size_t size_ = 0;
};
}  // namespace detail

/// Page-locked host memory from a pool. Copies to and from it do not block and can be captured: each replay
/// reads or writes it afresh. Move-only; the memory outlives the work and graphs that use it.
template <class T>
class PinnedBuffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>);

 public:
  PinnedBuffer() = default;
  /// `count` elements with unspecified content.
  static PinnedBuffer uninitialized(const Stream& stream, Extent count) {
    return PinnedBuffer(detail::PinnedBytes(stream, count, sizeof(T)));
  }

  PinnedBuffer(PinnedBuffer&&) noexcept = default;
  PinnedBuffer& operator=(PinnedBuffer&&) noexcept = default;
  ~PinnedBuffer() = default;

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
