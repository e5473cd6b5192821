#include "loader/shared_object.hpp"

#include "base/fail.hpp"
#include "base/os/library.hpp"

namespace barecuda::detail {

SharedObject::SharedObject(void* handle) : handle_(handle), path_(os::library_path(handle)) {}

SharedObject SharedObject::open(const std::filesystem::path& file) {
  return SharedObject(os::open_library(file));
}

std::optional<SharedObject> SharedObject::already_loaded(const std::string& soname) {
  void* handle = os::find_open_library(soname);
  return handle != nullptr ? std::optional(SharedObject(handle)) : std::nullopt;
}

void* SharedObject::address_of(const char* symbol) const noexcept { return os::find_export(handle_, symbol); }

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
