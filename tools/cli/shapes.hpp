#pragma once

#include <barecuda/conv.hpp>
#include <barecuda/matmul.hpp>

#include <filesystem>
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

}  // namespace barecuda::cli
