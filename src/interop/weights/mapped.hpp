// What the readers of both formats make of their files, and the refusals that they share.
#pragma once

#include <barecuda/weights_file.hpp>

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/file.hpp"
#include "interop/weights/float_conversion.hpp"

namespace barecuda::detail {

struct MappedWeights {
  explicit MappedWeights(const std::filesystem::path& path);

  /// The content of one more file.
  std::string_view map(const std::filesystem::path& file) { return mappings.emplace_back(file).content(); }
  void add(StoredTensor tensor, std::string_view bytes);
  /// Follows the last `add`. It refuses a name that came twice.
  void sort();

  [[nodiscard]] const StoredTensor* find(std::string_view name) const noexcept;
  /// For one of `tensors`.
  [[nodiscard]] std::span<const std::byte> bytes_of(const StoredTensor& tensor) const {
    return std::as_bytes(std::span(data[static_cast<std::size_t>(&tensor - tensors.data())]));
  }
  void require_readable(const StoredTensor& tensor, DType type, Convert convert) const;
  [[noreturn]] void refuse_overflow(const StoredTensor& tensor, FloatOverflow overflow, DType type) const;

  std::string source;  ///< The path that the user gave.
  std::deque<os::MappedFile> mappings;
  std::vector<StoredTensor> tensors;
  std::vector<std::string_view> data;  ///< Of each tensor.
};

[[noreturn]] void refuse_cut_off(std::string_view source, std::size_t have, std::uint64_t need);

/// Names what people find in the place of their weights, or else returns. `format` is what was expected.
void refuse_lookalike(std::string_view content, std::string_view source, std::string_view format);

/// A near miss among `names`, or else one of them, for the message about a name that is not there.
std::string hint_for(std::string_view name, const std::vector<std::string_view>& names);

}  // namespace barecuda::detail
