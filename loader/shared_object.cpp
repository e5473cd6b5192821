#include "loader/shared_object.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/fail.hpp"

namespace barecuda::detail {

SharedObject::SharedObject(void* handle) : handle_(handle) {
  link_map* map = nullptr;
  if (::dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0) path_ = map->l_name;
}

SharedObject SharedObject::open(const std::filesystem::path& file) {
  // Absolute, because dlopen would search for a bare name.
  void* handle = ::dlopen(std::filesystem::absolute(file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) fail(ErrorKind::library_not_found, "cannot load ", file, ": ", ::dlerror());
  return SharedObject(handle);
}

std::optional<SharedObject> SharedObject::already_loaded(const std::string& soname) {
  void* handle = ::dlopen(soname.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  return handle != nullptr ? std::optional(SharedObject(handle)) : std::nullopt;
}

void* SharedObject::address_of(const char* symbol) const noexcept { return ::dlsym(handle_, symbol); }

void SharedObject::preflight(const SymbolNames& symbols) const {
  SymbolNames missing;
  for (const std::string& symbol : symbols) {
    if (address_of(symbol.c_str()) == nullptr) missing.push_back(symbol);
  }
  if (!missing.empty()) {
    fail(ErrorKind::missing_symbol, path_, " lacks ", join(missing), "; install a newer or a complete copy");
  }
}

}  // namespace barecuda::detail
