#include "cli/toolchain/storage.hpp"

#include <zstd.h>

namespace barecuda::toolchain {

std::string compress_image(std::string_view plain, std::string_view label) {
  if (plain.size() > detail::largest_compressed_image) {
    fail(ErrorKind::invalid_image, label, " has ", plain.size(),
         " bytes, but the limit for a compressed image is ",
         detail::bytes_text(detail::largest_compressed_image), R"(; give its area "compress": false)");
  }
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), plain.data(), plain.size(), ZSTD_maxCLevel());
  if (ZSTD_isError(size) != 0) fail(ErrorKind::io, "cannot compress ", label, ": ", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string read_image(const fs::path& file) {
  std::string bytes = read_file(file);
  return detail::is_zstd_frame(bytes) ? detail::decompress_image(bytes, file.native()) : std::move(bytes);
}

}  // namespace barecuda::toolchain
