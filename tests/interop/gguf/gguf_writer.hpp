#pragma once

#include <barecuda/gguf.hpp>

#include <string>
#include <vector>

#include "interop/safetensors/weights_file.hpp"

namespace barecuda::test {

/// Makes the content of a GGUF file. A test may change any field before it takes the `content`.
struct GgufWriter {
  struct Tensor {
    std::string name;
    std::vector<std::int64_t> shape;  ///< Outermost first.
    std::uint32_t type;
    std::uint64_t offset;
  };

  template <class T>
  static constexpr GgufValue::Type type_of() {
    using enum GgufValue::Type;
    if constexpr (std::is_same_v<T, bool>) return boolean;
    if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
    if constexpr (std::is_integral_v<T>) {
      const int unsigned_type = sizeof(T) == 8 ? 10 : sizeof(T) & 6U;
      return static_cast<GgufValue::Type>(unsigned_type + (std::is_signed_v<T> ? 1 : 0));
    }
    return std::is_convertible_v<T, std::string_view> ? string : array;
  }

  template <class T>
  static std::string encoded(const T& value) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      return detail::cat(encoded<std::uint64_t>(std::string_view(value).size()), value);
    } else if constexpr (requires { value.size(); }) {
      std::string bytes = encoded(type_of<typename T::value_type>()) + encoded<std::uint64_t>(value.size());
      for (const auto& item : value) bytes += encoded(item);
      return bytes;
    } else {
      return {reinterpret_cast<const char*>(&value), sizeof(T)};
    }
  }

  template <class T>
  GgufWriter& set(std::string_view key, const T& value) {
    keys.push_back(encoded(key) + encoded(type_of<T>()) + encoded(value));
    return *this;
  }

  /// `type` is ggml's number.
  GgufWriter& add(std::string name, std::vector<std::int64_t> shape, std::uint32_t type,
                  std::string_view bytes) {
    data.resize((data.size() + alignment - 1) / alignment * alignment);
    tensors.push_back({std::move(name), std::move(shape), type, data.size()});
    data += bytes;
    return *this;
  }

  [[nodiscard]] std::string content() const {
    std::string out = "GGUF" + encoded(version) + bytes_of<std::uint64_t>({tensors.size(), keys.size()});
    for (const std::string& key : keys) out += key;
    for (const auto& [name, shape, type, offset] : tensors) {
      out += encoded(name) + encoded(static_cast<std::uint32_t>(shape.size())) +
             bytes_of(std::vector(shape.rbegin(), shape.rend())) + encoded(type) + encoded(offset);
    }
    if (!tensors.empty()) out.resize((out.size() + alignment - 1) / alignment * alignment);
    return out + data;
  }

  std::uint32_t version = 3;
  std::size_t alignment = 32;
  std::vector<std::string> keys;
  std::vector<Tensor> tensors;
  std::string data;
};

/// The mapping outlives the file's name.
inline Gguf open_gguf(std::string_view content) {
  const TempDir folder;
  return Gguf::open(folder.write("model.gguf", content));
}

}  // namespace barecuda::test
