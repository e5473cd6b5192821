#pragma once

#include <barecuda/gguf.hpp>

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/fail.hpp"

namespace barecuda::detail {

/// Reads the fields of a GGUF header in order. Nothing is read before it is known to lie in the content.
class GgufReader {
 public:
  static constexpr std::uint64_t max_name_bytes = 65535;
  static constexpr int max_nesting = 8;

  GgufReader(std::string_view content, std::string_view source) noexcept
      : content_(content), source_(source) {}

  [[nodiscard]] std::size_t offset() const noexcept { return offset_; }
  /// The next `count` fields of `size` bytes each.
  std::string_view take(std::uint64_t count, std::size_t size = 1);
  template <class T>
  T read() {
    T value{};
    const std::string_view bytes = take(sizeof(T));
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
  /// A key, or a tensor's name.
  std::string_view name();
  /// Which type the next value of `key` has.
  GgufValue::Type type(std::string_view key);
  GgufValue value(GgufValue::Type kind, std::string_view key, int nesting = 0);

  template <class... Parts>
  [[noreturn]] void refuse_damage(const Parts&... parts) const {
    fail(ErrorKind::invalid_file, source_, " is damaged: ", parts..., "; download or convert it again");
  }
  /// Throws `unsupported` if the file has more than `limit` of `what`.
  void require_at_most(std::uint64_t count, std::string_view what, std::uint64_t limit) const;

 private:
  std::string_view content_;
  std::string_view source_;
  std::size_t offset_ = 0;
};

}  // namespace barecuda::detail
