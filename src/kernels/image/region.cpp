#include "kernels/image/region.hpp"

#include "base/fail.hpp"

namespace barecuda::detail {

void Region::require(std::uint64_t offset, std::uint64_t size, std::string_view what) const {
  if (offset <= bytes_.size() && size <= bytes_.size() - offset) return;
  damaged(cat(what, " (", size, " bytes at ", offset, ") does not fit in ", bytes_.size(), " bytes"));
}

std::string_view Region::string(std::uint64_t offset, std::string_view what) const {
  const std::size_t end = bytes_.find('\0', offset);
  if (end == std::string_view::npos) damaged(cat(what, " runs past its string table"));
  return bytes_.substr(offset, end - offset);
}

void Region::damaged(std::string_view how) const {
  fail(kind_, label_, " is truncated or damaged: ", how, "; copy or build it again");
}

}  // namespace barecuda::detail
