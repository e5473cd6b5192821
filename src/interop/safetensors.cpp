#include <barecuda/safetensors.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "interop/float_conversion.hpp"
#include "interop/safetensors_header.hpp"

namespace barecuda {
namespace detail {

class SafetensorsFile {
 public:
  explicit SafetensorsFile(const std::filesystem::path& file)
      : source(file), mapping(file), header(parse_safetensors(mapping.content(), source)) {}

  [[nodiscard]] const StoredTensor* find(std::string_view name) const noexcept {
    const auto found = std::ranges::lower_bound(header.tensors, name, std::less<>(), &StoredTensor::name);
    return found != header.tensors.end() && found->name == name ? &*found : nullptr;
  }

  /// Checkpoints of one model differ mostly by a prefix, such as "model." or "module.".
  [[nodiscard]] std::string hint_for(std::string_view name) const {
    std::vector<std::string_view> names;
    for (const StoredTensor& tensor : header.tensors) {
      if (tensor.name.ends_with(cat('.', name)) || name.ends_with(cat('.', tensor.name))) {
        return cat("did you mean '", tensor.name, "'?");
      }
      names.emplace_back(tensor.name);
    }
    if (names.empty()) return "it holds no tensors";
    const std::string hint = suggest(name, names);
    return hint.size() < 200 ? hint : cat("it holds ", names.size(), " others, such as '", names[0], '\'');
  }

  std::string source;
  os::MappedFile mapping;
  SafetensorsHeader header;
};

}  // namespace detail

using detail::fail;
using detail::in_quotes;

Safetensors Safetensors::open(const std::filesystem::path& file) {
  return Safetensors(std::make_shared<const detail::SafetensorsFile>(file));
}

std::span<const StoredTensor> Safetensors::tensors() const noexcept { return file_->header.tensors; }

bool Safetensors::contains(std::string_view name) const noexcept { return file_->find(name) != nullptr; }

const StoredTensor& Safetensors::info(std::string_view name) const {
  const StoredTensor* tensor = file_->find(name);
  if (tensor == nullptr) {
    fail(ErrorKind::missing_entry, file_->source, " has no tensor ", in_quotes(name), "; ",
         file_->hint_for(name));
  }
  return *tensor;
}

const std::map<std::string, std::string>& Safetensors::metadata() const noexcept {
  return file_->header.metadata;
}

std::span<const std::byte> Safetensors::bytes(std::string_view name) const {
  const auto index = static_cast<std::size_t>(&info(name) - tensors().data());
  return std::as_bytes(std::span(file_->header.data[index]));
}

const StoredTensor& Safetensors::readable_as(std::string_view name, DType type, Convert convert) const {
  const StoredTensor& tensor = info(name);
  if (tensor.dtype == DType::opaque) {
    fail(ErrorKind::unsupported, "tensor ", in_quotes(name), " of ", file_->source, " has the unknown dtype ",
         tensor.type_name, "; take its bytes() as they are");
  }
  const bool floats = detail::is_convertible_float(tensor.dtype) && detail::is_convertible_float(type);
  if (tensor.dtype != type && (!floats || convert == Convert::never)) {
    fail(ErrorKind::invalid_argument, "tensor ", in_quotes(name), " of ", file_->source, " is ", tensor.dtype,
         ", not ", type, "; read it as ", tensor.dtype, floats ? ", or pass Convert::floats" : "");
  }
  return tensor;
}

void Safetensors::read_into(std::string_view name, DType type, std::span<std::byte> host) const {
  const DType stored = info(name).dtype;
  if (stored == type) {
    std::ranges::copy(bytes(name), host.begin());
  } else if (const auto overflow = detail::convert_floats(stored, bytes(name), type, host)) {
    fail(ErrorKind::invalid_argument, "element ", overflow->index, " of tensor ", in_quotes(name), " of ",
         file_->source, " is ", overflow->value, ", which overflows ", type, "; read it as ", stored);
  }
}

}  // namespace barecuda
