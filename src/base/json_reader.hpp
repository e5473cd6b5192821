#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"

namespace barecuda::detail {

/// Reads a `Json` that a person may have written. Keys and choices match whatever their letter case or
/// separators, a number may be in quotes, and every refusal names the file and the place in it. It borrows
/// the `Json`.
class JsonReader {
 public:
  JsonReader(const Json& value, std::string source, ErrorKind kind)
      : value_(&value), source_(std::move(source)), kind_(kind) {}
  JsonReader(Json&&, std::string, ErrorKind) = delete;

  [[nodiscard]] const Json& json() const noexcept { return *value_; }

  /// Refuses any other key, suggesting the nearest, and a key that is given in two spellings.
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  /// No value for a member that is absent or null.
  [[nodiscard]] std::optional<JsonReader> find(std::string_view key) const;
  [[nodiscard]] JsonReader operator[](std::string_view key) const;
  [[nodiscard]] std::vector<JsonReader> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonReader>> members() const;

  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least = 0,
                                     std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// The index of this string among `names`.
  [[nodiscard]] std::size_t choice(std::span<const std::string_view> names) const;
  [[nodiscard]] std::size_t choice(std::initializer_list<std::string_view> names) const {
    return choice(std::span(names.begin(), names.size()));
  }

  /// Throws "FILE: at PLACE: message".
  [[noreturn]] void fail(std::string_view message) const;

 private:
  [[nodiscard]] JsonReader child(const Json& value, std::string_view step) const;
  template <class T>
  const T& expect(std::string_view what) const;

  const Json* value_;
  std::string source_;
  std::string place_;
  ErrorKind kind_;
};

}  // namespace barecuda::detail
