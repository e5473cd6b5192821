#pragma once

#include <barecuda/error.hpp>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace barecuda::detail {

static_assert(std::endian::native == std::endian::little, "CUDA images are read in place");

template <class T>
T load_unaligned(const char* address) noexcept {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// Untrusted bytes. A read that leaves them throws, naming the file and `what` was being read.
class Region {
 public:
  Region(std::string_view bytes, std::string_view label, ErrorKind kind = ErrorKind::invalid_image) noexcept
      : bytes_(bytes), label_(label), kind_(kind) {}

  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }

  void require(std::uint64_t offset, std::uint64_t size, std::string_view what) const;
  [[nodiscard]] Region part(std::uint64_t offset, std::uint64_t size, std::string_view what) const {
    require(offset, size, what);
    return {bytes_.substr(offset, size), label_, kind_};
  }
  template <class T>
  [[nodiscard]] T read(std::uint64_t offset, std::string_view what) const {
    require(offset, sizeof(T), what);
    return load_unaligned<T>(bytes_.data() + offset);
  }
  /// The NUL-terminated string at `offset`.
  [[nodiscard]] std::string_view string(std::uint64_t offset, std::string_view what) const;

  [[noreturn]] void damaged(std::string_view how) const;

 private:
  std::string_view bytes_;
  std::string_view label_;
  ErrorKind kind_;
};

}  // namespace barecuda::detail
