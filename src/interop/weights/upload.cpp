// Apart from the readers, so that a program that only reads on the host links no driver code.
#include <barecuda/safetensors.hpp>

#include "base/fail.hpp"
#include "interop/weights/batch.hpp"
#include "interop/weights/mapped.hpp"

namespace barecuda {

using namespace detail;

namespace {

/// The host converts this many elements in about the time that it takes to hear from the GPU.
constexpr std::size_t host_converted_elements = 16384;

void require_stored_shape(const StoredTensor& tensor, const AnyView& to) {
  if (tensor.shape != to.shape()) {
    fail(ErrorKind::invalid_argument, "tensor ", in_quotes(tensor.name), " has shape ", tensor.shape,
         " but the view has ", to.shape(), "; reshape or permute the view to match");
  }
  writes(to);
}

}  // namespace

void WeightsFile::upload_into(const Stream& stream, std::string_view name, const AnyView& to,
                              Convert convert) const {
  const StoredTensor& tensor = readable_as(name, to.dtype(), convert);
  require_stored_shape(tensor, to);
  if (tensor.dtype == to.dtype()) return to.copy_from(stream, bytes(name));
  if (to.size() <= host_converted_elements) {
    std::vector<std::byte> converted(to.size() * to.element_bytes());
    read_into(name, to.dtype(), converted);
    return to.copy_from(stream, converted);
  }
  refuse_load_in_capture(stream);
  const LoadTarget converted{tensor.name, AnyView::uninitialized(stream, to.dtype(), to.shape())};
  load_into(stream, {&converted, 1}, {.convert = convert});
  to.copy_from(stream, converted.view);
}

LoadTarget WeightsFile::allocate(const Stream& stream, const StoredTensor& tensor, const LoadOptions& options,
                                 CallSite site) const {
  if (options.floats && !is_convertible_float(*options.floats))
    fail(ErrorKind::invalid_argument, "floats cannot be loaded as ", *options.floats, "; give f32, f16 or bf16");
  const DType type = is_convertible_float(tensor.dtype) ? options.floats.value_or(tensor.dtype) : tensor.dtype;
  return {tensor.name, AnyView::uninitialized(stream, type, readable_as(tensor.name, type, Convert::floats).shape, site)};
}

std::map<std::string, AnyView> Safetensors::load(const Stream& stream, const LoadOptions& options, CallSite site) const {
  refuse_load_in_capture(stream);
  std::vector<LoadTarget> targets;
  targets.reserve(tensors().size());
  for (const StoredTensor& tensor : tensors()) targets.push_back(allocate(stream, tensor, options, site));
  load_into(stream, targets, {Convert::floats, options.progress});
  std::map<std::string, AnyView> loaded;
  for (auto& [name, view] : targets) loaded.emplace_hint(loaded.end(), std::move(name), std::move(view));
  return loaded;
}

void WeightsFile::load_into(const Stream& stream, std::span<const LoadTarget> targets,
                            const LoadIntoOptions& options) const {
  refuse_load_in_capture(stream);
  std::vector<BatchItem> items;
  items.reserve(targets.size());
  for (const auto& [name, view] : targets) {
    const StoredTensor& tensor = readable_as(name, view.dtype(), options.convert);
    require_stored_shape(tensor, view);
    items.push_back({bytes(name), tensor.dtype,
                     view.contiguous() ? view : AnyView::uninitialized(stream, view.dtype(), view.shape())});
  }
  if (const auto overflow = upload_batch(stream, items, options.progress)) {
    const LoadTarget& target = targets[overflow->item];
    file_->refuse_overflow(info(target.name), overflow->element, target.view.dtype());
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (!targets[index].view.contiguous()) targets[index].view.copy_from(stream, items[index].to);
  }
}

}  // namespace barecuda
