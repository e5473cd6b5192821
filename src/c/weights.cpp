#include <barecuda/gguf.hpp>
#include <barecuda/safetensors.hpp>

#include <algorithm>
#include <variant>
#include <vector>

#include "c/linear.hpp"

namespace barecuda::c {

using EitherFile = std::variant<Safetensors, Gguf>;

/// A value of a file's metadata. A safetensors file has only text.
struct Items {
  EitherFile file;  ///< The items point into it.
  std::vector<GgufValue> of_gguf{};
  std::optional<std::string_view> text{};

  [[nodiscard]] std::size_t count() const { return text ? 1 : of_gguf.size(); }
  [[nodiscard]] const GgufValue& at(std::size_t index) const {
    check_index(index, count());
    if (text)
      throw Error(ErrorKind::invalid_file, "the metadata of a safetensors file is text; read it as that");
    return of_gguf[index];
  }
};

BARECUDA_BEHIND(barecuda_weights, EitherFile);
BARECUDA_BEHIND(barecuda_value, Items);

namespace {

const WeightsFile& file_of(const barecuda_weights* weights) {
  return *std::visit([](const WeightsFile& file) { return &file; }, held(weights, "weights"));
}

void describe_stored(barecuda_stored_tensor* info, const WeightsFile& file, const StoredTensor& stored) {
  const std::span<const std::byte> bytes = file.bytes(stored.name);
  barecuda_stored_tensor known{0,
                               stored.name.c_str(),
                               stored.type_name.c_str(),
                               bytes.data(),
                               bytes.size(),
                               stored.shape.rank(),
                               {},
                               static_cast<std::int32_t>(stored.dtype),
                               0};
  std::ranges::copy(stored.shape.extents(), known.shape);
  describe(info, known);
}

Items items_of(const EitherFile& file, const std::string& key) {
  if (const auto* gguf = std::get_if<Gguf>(&file)) {
    const auto value = gguf->get<GgufValue>(key);
    return {file,
            value.type() == GgufValue::Type::array ? value.as<std::vector<GgufValue>>() : std::vector{value}};
  }
  const auto& metadata = std::get<Safetensors>(file).metadata();
  if (!metadata.contains(key)) throw Error(ErrorKind::missing_entry, "the metadata has no key '" + key + "'");
  return {file, {}, metadata.at(key)};
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_weights_open_safetensors(const char* file, barecuda_weights** weights) {
  return create(__func__, weights, [&] { return Safetensors::open_checkpoint(path_of(file, "file")); });
}

barecuda_status barecuda_weights_open_gguf(const char* file, barecuda_weights** weights) {
  return create(__func__, weights, [&] { return Gguf::open(path_of(file, "file")); });
}

barecuda_status barecuda_weights_count(const barecuda_weights* weights, size_t* tensors) {
  return guarded(__func__, [&] { required(tensors, "tensors") = file_of(weights).tensors().size(); });
}

barecuda_status barecuda_weights_at(const barecuda_weights* weights, size_t index,
                                    barecuda_stored_tensor* info) {
  return guarded(__func__, [&] {
    const WeightsFile& file = file_of(weights);
    check_index(index, file.tensors().size());
    describe_stored(info, file, file.tensors()[index]);
  });
}

barecuda_status barecuda_weights_find(const barecuda_weights* weights, const char* name,
                                      barecuda_stored_tensor* info) {
  return guarded(__func__, [&] {
    describe_stored(info, file_of(weights), file_of(weights).info(text_of(name, "name")));
  });
}

barecuda_status barecuda_weights_load(const barecuda_stream* stream, const barecuda_weights* weights,
                                      const char* const* names, const barecuda_tensor* const* views,
                                      size_t count, int32_t convert_floats) {
  return guarded(__func__, [&] {
    const std::span listed = array_of(views, count, "views");
    std::vector<LoadTarget> targets;
    for (const char* name : array_of(names, count, "names"))
      targets.push_back({text_of(name, "a name"), held(listed[targets.size()], "a view")});
    file_of(weights).load_into(stream_of(stream), targets,
                               {.convert = convert_floats != 0 ? Convert::floats : Convert::never});
  });
}

barecuda_status barecuda_weights_load_quantized(const barecuda_stream* stream,
                                                const barecuda_weights* weights, const char* name,
                                                barecuda_quantized** quantized) {
  return create(__func__, quantized, [&] {
    const auto* gguf = std::get_if<Gguf>(&held(weights, "weights"));
    if (gguf == nullptr)
      refuse("a safetensors file holds codes and scales; load both, and use barecuda_quantized_from_codes");
    return gguf->upload_quantized(stream_of(stream), text_of(name, "name"));
  });
}

barecuda_status barecuda_weights_value(const barecuda_weights* weights, const char* key,
                                       barecuda_value** value) {
  return create(__func__, value, [&] { return items_of(held(weights, "weights"), text_of(key, "key")); });
}

barecuda_status barecuda_value_count(const barecuda_value* value, size_t* items) {
  return guarded(__func__, [&] { required(items, "items") = held(value, "value").count(); });
}

barecuda_status barecuda_value_text(const barecuda_value* value, size_t index, const char** text,
                                    size_t* bytes) {
  return guarded(__func__, [&] {
    const Items& items = held(value, "value");
    check_index(index, items.count());
    const std::string_view found = items.text ? *items.text : items.at(index).as<std::string_view>();
    required(text, "text") = found.data();
    required(bytes, "bytes") = found.size();
  });
}

barecuda_status barecuda_value_integer(const barecuda_value* value, size_t index, int64_t* integer) {
  return guarded(__func__, [&] {
    const GgufValue& item = held(value, "value").at(index);
    required(integer, "integer") =
        item.type() == GgufValue::Type::boolean ? static_cast<int64_t>(item.as<bool>()) : item.as<int64_t>();
  });
}

barecuda_status barecuda_value_number(const barecuda_value* value, size_t index, double* number) {
  return guarded(__func__, [&] { required(number, "number") = held(value, "value").at(index).as<double>(); });
}
