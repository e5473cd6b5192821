#include "interop/weights/mapped.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/fail.hpp"

namespace barecuda {
namespace detail {

MappedWeights::MappedWeights(const std::filesystem::path& path) : source(cat(path)) {}

void MappedWeights::add(StoredTensor tensor, std::string_view bytes) {
  tensors.push_back(std::move(tensor));
  data.push_back(bytes);
}

void MappedWeights::sort() {
  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t index) { return std::string_view(tensors[index].name); });
  std::vector<StoredTensor> unsorted = std::exchange(tensors, {});
  const std::vector<std::string_view> bytes = std::exchange(data, {});
  for (const std::size_t index : order) add(std::move(unsorted[index]), bytes[index]);
  if (const auto twice = std::ranges::adjacent_find(tensors, {}, &StoredTensor::name); twice != tensors.end())
    fail(ErrorKind::invalid_file, source, " has two tensors named ", in_quotes(twice->name),
         "; export it again");
}

const StoredTensor* MappedWeights::find(std::string_view name) const noexcept {
  const auto found = std::ranges::lower_bound(tensors, name, std::less<>(), &StoredTensor::name);
  return found != tensors.end() && found->name == name ? &*found : nullptr;
}

void MappedWeights::require_readable(const StoredTensor& tensor, DType type, Convert convert) const {
  if (tensor.dtype == DType::opaque) {
    fail(ErrorKind::unsupported, "tensor ", in_quotes(tensor.name), " of ", source, " has the dtype ",
         tensor.type_name,
         ", which is quantised or unknown; take its bytes() as they are, or use Gguf::load_quantized");
  }
  const bool floats = is_convertible_float(tensor.dtype) && is_convertible_float(type);
  if (tensor.dtype != type && (!floats || convert == Convert::never)) {
    fail(ErrorKind::invalid_argument, "tensor ", in_quotes(tensor.name), " of ", source, " is ", tensor.dtype,
         ", not ", type, "; read it as ", tensor.dtype, floats ? ", or pass Convert::floats" : "");
  }
}

void MappedWeights::refuse_overflow(const StoredTensor& tensor, FloatOverflow overflow, DType type) const {
  fail(ErrorKind::invalid_argument, "element ", overflow.index, " of tensor ", in_quotes(tensor.name), " of ",
       source, " is ", overflow.value, ", which overflows ", type, "; read it as ", tensor.dtype);
}

void refuse_cut_off(std::string_view source, std::size_t have, std::uint64_t need) {
  fail(ErrorKind::invalid_file, source, " is cut off: it has ", have, " bytes and needs at least ", need,
       "; download it again");
}

void refuse_lookalike(std::string_view content, std::string_view source, std::string_view format) {
  const auto refuse_if = [&](std::string_view start, const auto&... verdict) {
    if (trim(content.substr(0, 1024)).starts_with(start))
      fail(ErrorKind::invalid_file, source, ' ', verdict...);
  };
  refuse_if("version https://git-lfs", "is a Git LFS pointer, not the weights; run `git lfs pull`");
  refuse_if("PK\x03\x04", "is a zip archive, as PyTorch checkpoints are; convert it to ", format);
  refuse_if("\x80\x02", "is a Python pickle, as old PyTorch checkpoints are; convert it to ", format);
  refuse_if("<", "is a web page, not the weights; download the file itself");
}

// Checkpoints of one model differ mostly by a prefix, such as "model." or "module.".
std::string hint_for(std::string_view name, const std::vector<std::string_view>& names) {
  for (const std::string_view known : names) {
    if (known.ends_with(cat('.', name)) || name.ends_with(cat('.', known)))
      return cat("did you mean '", known, "'?");
  }
  if (names.empty()) return "it holds none";
  const std::string hint = suggest(name, names);
  return hint.size() < 200 ? hint : cat("it holds ", names.size(), " others, such as '", names[0], '\'');
}

}  // namespace detail

using detail::fail;
using detail::in_quotes;

std::span<const StoredTensor> WeightsFile::tensors() const noexcept { return file_->tensors; }

bool WeightsFile::contains(std::string_view name) const noexcept { return file_->find(name) != nullptr; }

const StoredTensor& WeightsFile::info(std::string_view name) const {
  if (const StoredTensor* tensor = file_->find(name)) return *tensor;
  if (tensors().empty())
    fail(ErrorKind::missing_entry, file_->source, " has no tensor ", in_quotes(name),
         "; it holds no tensors");
  std::vector<std::string_view> names;
  for (const StoredTensor& tensor : tensors()) names.emplace_back(tensor.name);
  fail(ErrorKind::missing_entry, file_->source, " has no tensor ", in_quotes(name), "; ",
       detail::hint_for(name, names));
}

std::span<const std::byte> WeightsFile::bytes(std::string_view name) const {
  return file_->bytes_of(info(name));
}

const StoredTensor& WeightsFile::readable_as(std::string_view name, DType type, Convert convert) const {
  const StoredTensor& tensor = info(name);
  file_->require_readable(tensor, type, convert);
  return tensor;
}

void WeightsFile::read_into(std::string_view name, DType type, std::span<std::byte> host) const {
  const StoredTensor& tensor = info(name);
  if (tensor.dtype == type) {
    std::ranges::copy(bytes(name), host.begin());
  } else if (const auto overflow = detail::convert_floats(tensor.dtype, bytes(name), type, host)) {
    file_->refuse_overflow(tensor, *overflow, type);
  }
}

}  // namespace barecuda
