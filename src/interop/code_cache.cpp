#include "interop/code_cache.hpp"

#include <set>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/sha256.hpp"

namespace barecuda::detail {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t digest_length = 64;

std::string file_stamp(const fs::path& file) {
  std::error_code gone;
  return cat(file, ' ', fs::file_size(file, gone), ' ',
             fs::last_write_time(file, gone).time_since_epoch().count());
}

// An entry is the digest of the rest, the log, a NUL and the image.
std::optional<Compiled> read_entry(const fs::path& file, const std::string& name) {
  std::optional<Compiled> found;
  if (std::error_code absent; !fs::exists(file, absent)) return found;
  or_log([&] {
    const std::string entry = read_file(file);
    const std::size_t end_of_log = entry.find('\0', digest_length);
    if (end_of_log == std::string::npos ||
        !entry.starts_with(sha256(std::string_view(entry).substr(digest_length)))) {
      fail(ErrorKind::invalid_file, "the cache entry ", file, " is damaged; compiling again");
    }
    found = {
        {name, entry.substr(end_of_log + 1)}, entry.substr(digest_length, end_of_log - digest_length), true};
  });
  return found;
}

}  // namespace

CodeKey& CodeKey::add(std::string_view part) {
  digests_ += sha256(part);
  return *this;
}

CodeKey& CodeKey::add_compiler(const LibraryInfo& compiler) {
  std::error_code gone;
  const fs::path real = fs::canonical(compiler.path, gone);
  return add(cat(compiler.version, ' ', real.filename(), ' ', fs::file_size(real, gone)));
}

CodeKey& CodeKey::add_folder(const fs::path& folder) {
  std::set<std::string> stamps;
  std::error_code error;
  // Links to folders are followed, as the compiler follows them. The system ends a loop of them with an
  // error.
  for (fs::recursive_directory_iterator next(folder, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && next != end; next.increment(error)) {
    if (std::error_code dangling; next->is_regular_file(dangling)) stamps.insert(file_stamp(next->path()));
  }
  if (error)
    fail(ErrorKind::io, "cannot list the include folder ", folder, ": ", error.message(),
         "; correct its path");
  return add(join(stamps, "\n"));
}

std::string CodeKey::digest() const { return sha256(digests_); }

Compiled cached_code(const fs::path& folder, const CodeKey& key, const std::string& name,
                     FunctionRef<Compiled()> make) {
  if (folder.empty()) return make();
  const fs::path file = folder / (key.digest() + ".code");
  if (auto found = read_entry(file, name)) return *std::move(found);

  Compiled made = make();
  or_log([&] {
    const std::string body = cat(made.log, '\0', made.code.bytes);
    fs::create_directories(folder);
    replace_file(file, sha256(body) + body);
  });
  return made;
}

}  // namespace barecuda::detail
