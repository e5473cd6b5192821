#pragma once

#include <barecuda/safetensors.hpp>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda::detail {

struct SafetensorsHeader {
  std::vector<StoredTensor> tensors;
  std::vector<std::string_view> data;  ///< Each tensor's part of the content.
  std::map<std::string, std::string> metadata;
};

/// Reads the header of a whole file's content. Throws `invalid_file`, naming `source`.
SafetensorsHeader parse_safetensors(std::string_view content, const std::string& source);

}  // namespace barecuda::detail
