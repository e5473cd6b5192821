// Apart from the readers, so that a program that only reads on the host links no driver code.
#include "interop/weights/upload.hpp"

#include <barecuda/safetensors.hpp>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "interop/weights/batch.hpp"

namespace barecuda {

using namespace detail;

namespace {

/// The host converts this many elements in about the time that it takes to hear from the GPU.
constexpr std::size_t host_converted_elements = 16384;
/// Allocating a small tensor by itself would take longer than uploading it.
constexpr std::size_t shared_allocation_bytes = std::size_t{4} << 20U;
constexpr std::size_t tensor_alignment = 256;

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

std::vector<AnyView> detail::load_dense(const Stream& stream, const MappedWeights& file,
                                        std::span<const StoredTensor* const> tensors,
                                        const LoadOptions& options, CallSite site) {
  refuse_load_in_capture(stream);
  if (options.floats && !is_convertible_float(*options.floats))
    fail(ErrorKind::invalid_argument, "floats cannot be loaded as ", *options.floats,
         "; give f32, f16 or bf16");
  const auto type_of = [&](const StoredTensor* tensor) {
    return is_convertible_float(tensor->dtype) ? options.floats.value_or(tensor->dtype) : tensor->dtype;
  };
  const auto room_for = [&](const StoredTensor* tensor) {
    return (tensor->shape.size() * size_of(type_of(tensor)) + tensor_alignment - 1) / tensor_alignment *
           tensor_alignment;
  };
  for (const StoredTensor* tensor : tensors) file.require_readable(*tensor, type_of(tensor), Convert::floats);

  std::vector<BatchItem> items;
  items.reserve(tensors.size());
  while (items.size() < tensors.size()) {
    std::size_t end = items.size();
    std::size_t bytes = room_for(tensors[end++]);
    while (end < tensors.size() && bytes + room_for(tensors[end]) <= shared_allocation_bytes)
      bytes += room_for(tensors[end++]);
    const AnyView memory = AnyView::uninitialized(stream, DType::u8, {bytes}, site);
    for (std::size_t offset = 0; const StoredTensor* tensor : tensors.first(end).subspan(items.size())) {
      const Element element{type_of(tensor), static_cast<std::uint32_t>(size_of(type_of(tensor)))};
      items.push_back({file.bytes_of(*tensor), tensor->dtype,
                       Internals::retype(memory.slice(0, offset, bytes), element, tensor->shape)});
      offset += room_for(tensor);
    }
  }
  if (const auto overflow = upload_batch(stream, items, options.progress))
    file.refuse_overflow(*tensors[overflow->item], overflow->element, type_of(tensors[overflow->item]));
  std::vector<AnyView> views;
  views.reserve(items.size());
  for (BatchItem& item : items) views.push_back(std::move(item.to));
  return views;
}

std::map<std::string, AnyView> Safetensors::load(const Stream& stream, const LoadOptions& options,
                                                 CallSite site) const {
  std::vector<const StoredTensor*> all;
  for (const StoredTensor& tensor : tensors()) all.push_back(&tensor);
  std::map<std::string, AnyView> loaded;
  for (AnyView& view : load_dense(stream, mapped(), all, options, site))
    loaded.emplace_hint(loaded.end(), all[loaded.size()]->name, std::move(view));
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
    items.push_back({file_->bytes_of(tensor), tensor.dtype,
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
