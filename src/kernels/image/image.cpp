#include "kernels/image/image.hpp"

#include <cstring>

#include "base/fail.hpp"
#include "kernels/image/formats.hpp"

namespace barecuda::detail {

ImageInfo inspect_image(std::string_view bytes, std::string_view label) {
  if (bytes.empty()) fail(ErrorKind::invalid_image, label, " is empty; give PTX, a cubin or a fatbin");
  if (bytes.starts_with("version https://git-lfs")) {
    fail(ErrorKind::invalid_image, label, " is a Git LFS pointer, not a kernel image; run `git lfs pull`");
  }
  if (is_zstd_frame(bytes)) {
    fail(ErrorKind::invalid_image, label,
         " is compressed with zstd; embed its project with barecuda_add_kernels(), or run `zstd -d` on it");
  }
  if (bytes.starts_with(elf_magic)) {
    // CuPy takes that byte for the end of a string, and leaves it out of its cache.
    return lacks_final_zero(bytes) ? inspect_cubin(cat(bytes, '\0'), label) : inspect_cubin(bytes, label);
  }
  if (bytes.starts_with(fatbin_magic)) return inspect_fatbin(bytes, label);
  return inspect_ptx(bytes, label);
}

std::size_t image_length(const void* image) {
  const auto* start = static_cast<const char*>(image);
  const std::string_view magic(start, ::strnlen(start, elf_magic.size()));
  if (magic == elf_magic) return cubin_length(start);
  if (magic == fatbin_magic) return fatbin_length(start);
  return std::strlen(start);
}

Version oldest_driver_for_isa(Version isa) noexcept {
  // ISA x.y came with CUDA (x+4).y, except that CUDA 12.6 brought no new one.
  if (isa.major == 8 && isa.minor >= 6) return {12, isa.minor + 1};
  if (isa.major < 7) return {10, 2};
  return {std::min(isa.major, 999) + 4, isa.minor};
}

}  // namespace barecuda::detail

std::string_view barecuda::to_string(ImageFormat format) noexcept {
  if (format == ImageFormat::ptx) return "ptx";
  return format == ImageFormat::cubin ? "cubin" : "fatbin";
}
