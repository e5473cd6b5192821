#include "base/os/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <span>

#include "base/fail.hpp"

namespace barecuda::detail::os {
namespace fs = std::filesystem;

void* open_library(const fs::path& file) {
  // Absolute, because dlopen would search for a bare name.
  void* library = ::dlopen(fs::absolute(file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) fail(ErrorKind::library_not_found, "cannot load ", file, ": ", ::dlerror());
  return library;
}

void* find_export(void* library, const char* symbol) noexcept { return ::dlsym(library, symbol); }

void* find_open_library(const std::string& name) noexcept {
  return ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
}

fs::path library_path(void* library) {
  link_map* map = nullptr;
  return ::dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

std::vector<fs::path> library_folders() {
  void* program = ::dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (::dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  if (::dlinfo(program, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  const Dl_serpath* entries = storage[0].dls_serpath;
  std::vector<fs::path> folders;
  for (const Dl_serpath& entry : std::span(entries, size.dls_cnt)) folders.emplace_back(entry.dls_name);
  return folders;
}

std::vector<fs::path> open_libraries() {
  std::vector<fs::path> files;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    std::error_code absent;  // The program itself and the kernel's own library have no file.
    if (fs::path file = fs::canonical(library->dlpi_name, absent); !absent)
      static_cast<std::vector<fs::path>*>(list)->push_back(std::move(file));
    return 0;
  };
  ::dl_iterate_phdr(add, &files);
  return files;
}

std::optional<FileVersion> library_version(const fs::path& /*file*/) { return std::nullopt; }

}  // namespace barecuda::detail::os
