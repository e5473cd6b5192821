#pragma once

#include <barecuda/safetensors.hpp>

#include <span>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "support/paths.hpp"

namespace barecuda::test {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string weights_content(std::string_view header, std::string_view data = "") {
  return detail::cat(bytes_of<std::uint64_t>({header.size()}), header, data);
}

/// Makes the content of a file of many tensors.
class SafetensorsWriter {
 public:
  SafetensorsWriter& add(std::string_view name, std::string_view type, const Shape& shape,
                         std::string_view bytes) {
    header_ += detail::cat(header_.empty() ? "" : ",", detail::in_quotes(name), R"(:{"dtype":")", type,
                           R"(","shape":)", shape, R"(,"data_offsets":[)", data_.size(), ',',
                           data_.size() + bytes.size(), "]}");
    data_ += bytes;
    return *this;
  }
  [[nodiscard]] std::string content() const { return weights_content(detail::cat('{', header_, '}'), data_); }

 private:
  std::string header_;
  std::string data_;
};

/// The mapping outlives the file's name.
inline Safetensors open_content(std::string_view content) {
  const TempDir folder;
  return Safetensors::open(folder.write("model.safetensors", content));
}

/// A file of one tensor, "w".
template <class T>
Safetensors one_tensor(std::string_view type, const Shape& shape, const std::vector<T>& values) {
  return open_content(SafetensorsWriter().add("w", type, shape, bytes_of(values)).content());
}

}  // namespace barecuda::test
