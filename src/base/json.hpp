#pragma once

#include <barecuda/error.hpp>
#include <barecuda/extent.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace barecuda::detail {

/// A JSON value that keeps its members in order. It confines nlohmann/json to the one file that parses.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json() = default;
  Json(const Json& other);
  Json(Json&&) noexcept = default;
  Json& operator=(const Json& other) { return *this = Json(other); }
  Json& operator=(Json&&) noexcept = default;
  ~Json() = default;

  template <std::same_as<bool> B>
  Json(B value) : value_(value) {}
  template <Integer I>
  Json(I value) : value_(static_cast<std::int64_t>(value)) {}
  Json(double value) : value_(value) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}

  /// Takes comments and trailing commas. Throws `kind`, naming `source` and the line, for broken syntax,
  /// a duplicate key or nesting past 64 levels. A whole number beyond int64 becomes a double.
  static Json parse(std::string_view text, std::string_view source, ErrorKind kind);
  /// The same for a file of at most `limit` bytes, in any encoding that `decode_text` reads.
  static Json read(const std::filesystem::path& file, ErrorKind kind,
                   std::size_t limit = std::size_t{16} << 20U);

  /// Indented down to `depth` levels; deeper values, and arrays of scalars, stay on one line.
  [[nodiscard]] std::string dump(int depth = 64) const;

  /// The value, if it is a bool, int64_t, double, string, `Array` or `Object` as asked.
  template <class T>
  [[nodiscard]] const T* get() const noexcept {
    return std::get_if<T>(&value_);
  }
  template <class T>
  [[nodiscard]] T* get() noexcept {
    return std::get_if<T>(&value_);
  }
  [[nodiscard]] bool is_null() const noexcept { return value_.index() == 0; }
  bool operator==(const Json& other) const;

 private:
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> value_;
};

}  // namespace barecuda::detail
