#pragma once

#include <barecuda/compile.hpp>
#include <barecuda/raw/table.hpp>
#include <string>
#include <vector>

#include "interop/library_table.hpp"

// What calling NVRTC and nvJitLink have in common.
namespace barecuda::detail {

inline Target own_target(const Gpu& gpu) {
  return {10 * gpu.info().capability.major + gpu.info().capability.minor};
}

inline std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

/// Asks for a size, then for that many bytes. Empty if either call fails.
template <class Handle, class GetSize, class Get>
std::string fetch_output(Handle handle, const GetSize& get_size, const Get& get) {
  using Status = decltype(get_size(handle, nullptr));
  std::size_t size = 0;
  if (handle == nullptr || get_size(handle, &size) != Status::success || size == 0) return {};
  std::string bytes(size, '\0');
  return get(handle, bytes.data()) == Status::success ? bytes : std::string();
}

/// Without the NUL that the libraries count in a text's size.
inline std::string up_to_nul(const std::string& text) { return text.substr(0, text.find('\0')); }

}  // namespace barecuda::detail
