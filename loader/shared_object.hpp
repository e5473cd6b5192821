#pragma once

#include <barecuda/raw/table.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace barecuda::detail {

using SymbolNames = std::vector<std::string>;

/// An open shared library. It is never closed: NVIDIA's libraries leave threads and exit handlers behind.
class SharedObject {
 public:
  /// Opens exactly this file. Throws `library_not_found` with the dynamic loader's reason.
  static SharedObject open(const std::filesystem::path& file);
  /// The library of that SONAME, if the process already has it.
  static std::optional<SharedObject> already_loaded(const std::string& soname);

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] void* handle() const noexcept { return handle_; }

  /// Null if there is no such export.
  template <class Signature = void()>
  [[nodiscard]] Signature* find(const char* symbol) const noexcept {
    return reinterpret_cast<Signature*>(address_of(symbol));
  }

  /// Throws one `missing_symbol` that lists every absent name.
  void preflight(const SymbolNames& symbols) const;

  /// A raw table with whatever exports there are.
  template <class Table>
  [[nodiscard]] Table bind() const {
    Table table;
    table.visit([&]<class Signature>(raw::Function<Signature>& function) {
      function.address = find<Signature>(function.name);
    });
    return table;
  }

 private:
  explicit SharedObject(void* handle);
  [[nodiscard]] void* address_of(const char* symbol) const noexcept;

  void* handle_;
  std::filesystem::path path_;
};

template <class Table>
SymbolNames required_symbols() {
  SymbolNames names;
  Table().visit([&](const auto& function) {
    if (function.need == raw::Need::required) names.emplace_back(function.name);
  });
  return names;
}

}  // namespace barecuda::detail
