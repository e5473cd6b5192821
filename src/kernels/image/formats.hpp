#pragma once

#include <string_view>

#include "kernels/image/image.hpp"

// The readers behind inspect_image().
namespace barecuda::detail {

inline constexpr std::string_view elf_magic = "\177ELF";
inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";

ImageInfo inspect_ptx(std::string_view bytes, std::string_view label);
ImageInfo inspect_cubin(std::string_view bytes, std::string_view label);
ImageInfo inspect_fatbin(std::string_view bytes, std::string_view label);

/// Whether a cubin ends one byte before its last table does. That is the top byte of a 64-bit size, so it is
/// zero.
bool lacks_final_zero(std::string_view cubin);

std::size_t cubin_length(const char* image) noexcept;
std::size_t fatbin_length(const char* image) noexcept;

}  // namespace barecuda::detail
