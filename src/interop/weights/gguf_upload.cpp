// Apart from the other uploads, so that only a program that loads quantised weights links their kernels.
#include <barecuda/gguf.hpp>

#include "base/fail.hpp"
#include "interop/weights/batch.hpp"
#include "interop/weights/upload.hpp"

namespace barecuda {

using namespace detail;

namespace {

/// The stored blocks are rearranged on the device, so both forms of this many bytes are there at once.
constexpr std::size_t repacked_group_bytes = std::size_t{128} << 20U;

BlockFormat block_format_of(const StoredTensor& tensor, std::string_view source) {
  std::vector<BlockFormat> formats;
  for (BlockFormat format{}; !to_string(format).empty(); format = BlockFormat{static_cast<int>(format) + 1}) {
    if (fold(to_string(format)) == fold(tensor.type_name)) return format;
    formats.push_back(format);
  }
  fail(ErrorKind::unsupported, "tensor ", in_quotes(tensor.name), " of ", source, " is ", tensor.type_name,
       tensor.dtype != DType::opaque ? ", which is not quantised; use upload or load_into"
                                     : ", which is not supported; get the model in " + join(formats));
}

/// Reports one step of a longer load.
LoadProgress step_of(const LoadProgress& progress, std::size_t earlier, std::size_t total) {
  if (!progress) return {};
  return [&progress, earlier, total](std::size_t done, std::size_t /*step*/) {
    progress(earlier + done, total);
  };
}

}  // namespace

QuantizedWeights Gguf::upload_quantized(const Stream& stream, std::string_view name) const {
  return load_quantized(stream, {&info(name).name, 1}).front();
}

std::vector<QuantizedWeights> Gguf::load_quantized(const Stream& stream, std::span<const std::string> names,
                                                   const LoadProgress& progress) const {
  refuse_load_in_capture(stream);
  std::vector<BlockFormat> formats;
  std::size_t total = 0;
  for (const std::string& name : names) {
    formats.push_back(block_format_of(info(name), mapped().source));
    total += bytes(name).size();
  }
  std::vector<QuantizedWeights> loaded;
  for (std::size_t done = 0; loaded.size() < names.size();) {
    std::vector<BatchItem> group;
    std::size_t group_bytes = 0;
    for (const std::string& name : names.subspan(loaded.size())) {
      const std::span stored = bytes(name);
      if (!group.empty() && group_bytes + stored.size() > repacked_group_bytes) break;
      group.push_back({stored, DType::u8, AnyView::uninitialized(stream, DType::u8, {stored.size()})});
      group_bytes += stored.size();
    }
    (void)upload_batch(stream, group, step_of(progress, done, total));  // Bytes cannot overflow.
    for (const BatchItem& blocks : group) {
      const std::span extents = info(names[loaded.size()]).shape.extents();
      const Shape matrix{Shape(extents.first(extents.size() - 1)).size(), extents.back()};
      loaded.push_back(QuantizedWeights::from_blocks(stream, blocks.to, formats[loaded.size()], matrix));
    }
    done += group_bytes;
  }
  return loaded;
}

std::map<std::string, Gguf::Tensor> Gguf::load(const Stream& stream, const LoadOptions& options,
                                               CallSite site) const {
  std::vector<const StoredTensor*> dense;
  std::vector<std::string> quantized;
  std::size_t total = 0;
  std::size_t quantized_bytes = 0;
  for (const StoredTensor& tensor : tensors()) {
    total += bytes(tensor.name).size();
    if (tensor.dtype != DType::opaque) {
      dense.push_back(&tensor);
    } else {
      quantized.push_back(tensor.name);
      quantized_bytes += bytes(tensor.name).size();
    }
  }
  std::map<std::string, Tensor> loaded;
  for (auto name = quantized.begin();
       QuantizedWeights & matrix : load_quantized(stream, quantized, step_of(options.progress, 0, total)))
    loaded.emplace(*name++, std::move(matrix));
  const LoadOptions last_step{options.floats, step_of(options.progress, quantized_bytes, total)};
  for (auto tensor = dense.begin(); AnyView & view : load_dense(stream, mapped(), dense, last_step, site))
    loaded.emplace((*tensor++)->name, std::move(view));
  return loaded;
}

}  // namespace barecuda
