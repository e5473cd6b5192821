#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/export.hpp>
#include <barecuda/extent.hpp>
#include <barecuda/stream.hpp>

#include <cstddef>
#include <memory>

namespace barecuda::detail {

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

}  // namespace barecuda::detail
