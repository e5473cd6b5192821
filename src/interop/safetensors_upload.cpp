// Apart from the reader, so that a program that only reads on the host links no driver code.
#include <barecuda/safetensors.hpp>

#include "base/fail.hpp"

namespace barecuda {

void Safetensors::upload_into(const Stream& stream, std::string_view name, const AnyView& to,
                              Convert convert) const {
  const StoredTensor& tensor = readable_as(name, to.dtype(), convert);
  if (tensor.shape != to.shape()) {
    detail::fail(ErrorKind::invalid_argument, "tensor ", detail::in_quotes(name), " has shape ", tensor.shape,
                 " but the view has ", to.shape(), "; reshape or permute the view to match");
  }
  if (tensor.dtype == to.dtype()) {
    to.copy_from(stream, bytes(name));
    return;
  }
  std::vector<std::byte> converted(to.size() * to.element_bytes());
  read_into(name, to.dtype(), converted);
  to.copy_from(stream, converted);
}

}  // namespace barecuda
