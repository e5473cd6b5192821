#include <zstd.h>

#include <memory>
#include <new>

#include "base/fail.hpp"
#include "kernels/image/image.hpp"
#include "kernels/image/region.hpp"

// tools/cmake/zstd.cmake gives barecuda a copy of the decoder that defines only these names. It therefore
// cannot clash with an application's own zstd, and no plugin exports it. On Windows they are macros for
// zstd's own names. NOLINTBEGIN(readability-identifier-naming)
extern "C" {
BARECUDA_HIDDEN decltype(ZSTD_createDCtx) barecuda_ZSTD_createDCtx;
BARECUDA_HIDDEN decltype(ZSTD_decompress_usingDict) barecuda_ZSTD_decompress_usingDict;
BARECUDA_HIDDEN decltype(ZSTD_freeDCtx) barecuda_ZSTD_freeDCtx;
BARECUDA_HIDDEN decltype(ZSTD_getErrorName) barecuda_ZSTD_getErrorName;
BARECUDA_HIDDEN decltype(ZSTD_getFrameContentSize) barecuda_ZSTD_getFrameContentSize;
BARECUDA_HIDDEN decltype(ZSTD_isError) barecuda_ZSTD_isError;
}
// NOLINTEND(readability-identifier-naming)

namespace barecuda::detail {

std::string decompress_image(std::string_view frame, std::string_view label, std::string_view base) {
  const Region region(frame, label);
  const auto size = barecuda_ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size == ZSTD_CONTENTSIZE_ERROR) region.damaged("it has no zstd frame header");
  if (size == ZSTD_CONTENTSIZE_UNKNOWN) {
    fail(ErrorKind::invalid_image, label,
         " is a zstd frame that does not record its size; compress the image from a file, not a pipe");
  }
  if (size > largest_compressed_image) {
    fail(ErrorKind::invalid_image, label, " would decompress to ", size, " bytes, but the limit is ",
         bytes_text(largest_compressed_image), "; if it is not damaged, leave the image uncompressed");
  }
  std::string plain(size, '\0');
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(barecuda_ZSTD_createDCtx(),
                                                                     barecuda_ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t result = barecuda_ZSTD_decompress_usingDict(
      context.get(), plain.data(), plain.size(), frame.data(), frame.size(), base.data(), base.size());
  if (barecuda_ZSTD_isError(result) != 0)
    region.damaged(cat("zstd reports \"", barecuda_ZSTD_getErrorName(result), '"'));
  return plain;
}

}  // namespace barecuda::detail
