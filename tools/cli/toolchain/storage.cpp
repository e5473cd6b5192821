#include "cli/toolchain/storage.hpp"

#include <zstd.h>

#include <memory>
#include <new>

namespace barecuda::toolchain {

std::string compress_image(std::string_view plain, std::string_view label, std::string_view base) {
  if (plain.size() > detail::largest_compressed_image) {
    fail(ErrorKind::invalid_image, label, " has ", plain.size(),
         " bytes, but the limit for a compressed image is ",
         detail::bytes_text(detail::largest_compressed_image), R"(; give its area "compress": false)");
  }
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t size = ZSTD_compress_usingDict(context.get(), frame.data(), frame.size(), plain.data(),
                                                   plain.size(), base.data(), base.size(), ZSTD_maxCLevel());
  if (ZSTD_isError(size) != 0) fail(ErrorKind::io, "cannot compress ", label, ": ", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

const ImageRecord* best_base(const VariantRecord& variant, std::size_t index) noexcept {
  if (index == 0) return nullptr;
  const ImageRecord& before = variant.cubins[index - 1];
  return before.target.capability().major == variant.cubins[index].target.capability().major ? &before
                                                                                             : nullptr;
}

std::string read_image(const fs::path& folder, const VariantRecord& variant, const ImageRecord& image) {
  const fs::path file = folder / image.file;
  std::string bytes = read_file(file);
  if (!detail::is_zstd_frame(bytes)) return bytes;
  const ImageRecord* base = variant.cubin(image.base);
  return detail::decompress_image(bytes, file.string(),
                                  base != nullptr ? read_image(folder, variant, *base) : std::string());
}

std::string read_image(const fs::path& file) {
  const fs::path folder = file.parent_path();
  const std::string name = file.filename().string();
  for (const VariantRecord& variant : Manifest::read_or_empty(folder / "manifest.json").variants) {
    if (const ImageRecord* cubin = variant.cubin(name)) return read_image(folder, variant, *cubin);
  }
  return read_image(folder, {}, {.file = name});
}

}  // namespace barecuda::toolchain
