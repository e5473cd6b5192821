#include "c/handles.hpp"

namespace barecuda::c {

const Handle& Handle::checked(const void* pointer, std::string_view kind, const char* name) {
  const Handle& handle = required(static_cast<const Handle*>(pointer), name);
  if (handle.mark_ != handle_mark) refuse(std::string(name) + " is not a handle that barecuda made");
  if (!kind.empty() && handle.kind_ != kind)
    refuse(std::string(name) + " is a " + std::string(handle.kind_) + ", but must be a " + std::string(kind));
  return handle;
}

}  // namespace barecuda::c

barecuda_status barecuda_release(void* handle) {
  return barecuda::c::guarded(__func__, [&] {
    if (handle != nullptr) delete &barecuda::c::Handle::checked(handle, {}, "handle");
  });
}
