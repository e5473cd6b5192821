#pragma once

#include <barecuda/conv.hpp>
#include <barecuda/matmul.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda::cli {

/// A `--shapes` file, as FP32 specs in the file's order.
struct ShapeList {
  std::vector<Matmul> gemm{};  ///< `y = x wT`.
  std::vector<Conv2d> conv{};  ///< With bias and ReLU, in NCHW.
};

/// Both throw `invalid_file`, naming the row, for a bad or empty list.
ShapeList parse_shapes(std::string_view text, const std::string& source);
ShapeList read_shapes(const std::filesystem::path& file);

struct ShapeColumn {
  std::string_view name;
  /// For a table without the column, which is otherwise required. Only a column that falls back to 0 takes 0.
  std::optional<std::int64_t> fallback{};
};

using ShapeRow = std::map<std::string_view, std::int64_t>;

std::string read_shape_text(const std::filesystem::path& file);
/// The rows of one suite's section, with every column filled in. It throws as `parse_shapes` does.
std::vector<ShapeRow> parse_section(std::string_view text, const std::string& source,
                                    std::string_view section, std::span<const ShapeColumn> columns);

}  // namespace barecuda::cli
