#pragma once

#include <barecuda/weights_file.hpp>

#include <optional>
#include <span>

#include "interop/weights/float_conversion.hpp"

namespace barecuda::detail {

/// Stored elements, and the contiguous view that takes them. If the types differ, both are convertible.
struct BatchItem {
  std::span<const std::byte> stored;
  DType stored_type;
  AnyView to;
};

struct BatchOverflow {
  std::size_t item = 0;
  FloatOverflow element;
};

/// Uploads all the items as one stream of bytes, and waits. It returns the first overflow, if there was one.
[[nodiscard]] std::optional<BatchOverflow> upload_batch(const Stream& stream,
                                                        std::span<const BatchItem> items,
                                                        const LoadProgress& progress);

void refuse_load_in_capture(const Stream& stream);

}  // namespace barecuda::detail
