#pragma once

#include <barecuda/detail/embedded.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda::detail {

struct ImageParameter {
  /// A cubin records only sizes, and newer compilers declare scalars as untyped bits: both are `unknown`.
  enum class Kind { unknown, integer, floating, bytes };
  std::uint32_t size = 0;
  Kind kind = Kind::unknown;
  friend bool operator==(const ImageParameter&, const ImageParameter&) = default;
};

struct ImageEntry {
  std::string name{};
  std::vector<ImageParameter> parameters{};
  friend bool operator==(const ImageEntry&, const ImageEntry&) = default;
};

/// A `__device__` or `__constant__` variable.
struct ImageGlobal {
  std::string name{};
  std::size_t bytes = 0;
};

/// A fatbin has its first member's target, and the entries and globals of all that are not compressed.
struct ImageInfo {
  ImageFormat format = ImageFormat::ptx;
  Target target{};
  Version isa{};  ///< Of PTX.
  std::vector<ImageEntry> entries{};
  std::vector<ImageGlobal> globals{};
  std::vector<ImageInfo> members{};  ///< Of a fatbin.
  bool compressed = false;           ///< A member whose entries cannot be read, or a fatbin that has one.
  int elf_abi = 0;                   ///< Of a cubin.
  std::size_t bytes = 0;
  /// The fatbins after the first, as in the section of a linked program. The driver loads none of them.
  std::vector<ImageInfo> following{};
  std::size_t offset = 0;              ///< Of such a fatbin, in its file.
  const EmbeddedArea* area = nullptr;  ///< Of an embedded image.
};

/// Reads PTX, a cubin or a fatbin. The driver takes no length and trusts every offset, so this checks that
/// all of them stay inside `bytes` and one NUL after them. Throws `invalid_image`, naming `label`.
ImageInfo inspect_image(std::string_view bytes, std::string_view label);

/// The most bytes that `decompress_image` gives.
inline constexpr std::size_t largest_compressed_image = std::size_t{256} << 20U;

/// Whether these bytes are for `decompress_image`.
constexpr bool is_zstd_frame(std::string_view bytes) noexcept {
  return bytes.starts_with("\x28\xB5\x2F\xFD");
}

/// The length of a trusted image, found as the driver finds it. PTX ends at its NUL, which is not counted.
std::size_t image_length(const void* image);

/// PTX as the driver takes it: ASCII, with no byte-order mark or trailing NUL. Line numbers are kept.
std::string clean_ptx(std::string_view text);

/// The CUDA level of the first driver that reads this PTX ISA.
Version oldest_driver_for_isa(Version isa) noexcept;

/// "i64", "f32", "b32" for an unknown kind, "b8[16]" for a struct.
std::string to_string(ImageParameter parameter);
/// "scale(i64, i32, f32)".
std::string to_string(const ImageEntry& entry);
/// Reads any number of those, one after another, as in `EmbeddedImage::signatures`. Throws `invalid_image`.
std::vector<ImageEntry> parse_signatures(std::string_view text);

}  // namespace barecuda::detail
