#pragma once

#include <barecuda/compile.hpp>
#include <barecuda/detail/function_ref.hpp>
#include <filesystem>
#include <string>
#include <string_view>

namespace barecuda::detail {

/// Everything that a compilation's result depends on. Parts are digested one by one, so none runs into the
/// next.
class CodeKey {
 public:
  CodeKey& add(std::string_view part);
  /// The version, and the file too, since the version that these libraries report lacks a patch level.
  CodeKey& add_compiler(const LibraryInfo& compiler);
  /// The name, size and time of every file below `folder`.
  CodeKey& add_folder(const std::filesystem::path& folder);
  [[nodiscard]] std::string digest() const;

 private:
  std::string digests_;
};

/// The entry for `key` in `folder`, or else what `make` gives, stored there. Entries are written whole and
/// carry a digest, so processes need no lock. A damaged entry, or a folder that cannot be written, goes to
/// the log hook.
Compiled cached_code(const std::filesystem::path& folder, const CodeKey& key, const std::string& name,
                     FunctionRef<Compiled()> make);

}  // namespace barecuda::detail
