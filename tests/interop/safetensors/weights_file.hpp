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

/// The mapping outlives the file's name.
inline Safetensors open_content(std::string_view content) {
  const TempDir folder;
  return Safetensors::open(folder.write("model.safetensors", content));
}

/// A file of one tensor, "w".
template <class T>
Safetensors one_tensor(std::string_view type, const Shape& shape, const std::vector<T>& values) {
  const std::string data = bytes_of(values);
  return open_content(weights_content(detail::cat(R"({"w":{"dtype":")", type, R"(","shape":)", shape,
                                                  R"(,"data_offsets":[0,)", data.size(), "]}}"),
                                      data));
}

}  // namespace barecuda::test
