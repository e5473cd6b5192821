#include "cli/shapes.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/json_reader.hpp"

namespace barecuda::cli {
namespace {

using detail::cat;
using detail::JsonReader;

constexpr std::array<ShapeColumn, 3> gemm_columns{{{"m"}, {"n"}, {"k"}}};
constexpr std::array<ShapeColumn, 12> conv_columns{{{"n", 1},
                                                    {"c"},
                                                    {"h", 1},
                                                    {"w"},
                                                    {"k"},
                                                    {"r", 1},
                                                    {"s"},
                                                    {"stride", 1},
                                                    {"pad_h", 0},
                                                    {"pad_w", 0},
                                                    {"dilation", 1},
                                                    {"groups", 1}}};

/// Each suite reads its own section, and lets the others' be.
void allow_sections(const JsonReader& root) {
  root.allow_keys({"gemm", "conv", "attention", "norm", "softmax", "lstm", "quantized"});
}

/// Calls `take(values, row)` for each row, with every column filled in.
template <class F>
void for_each_shape(const JsonReader& table, std::span<const ShapeColumn> known, const F& take) {
  table.allow_keys({"columns", "rows"});
  std::vector<std::string_view> names;
  for (const ShapeColumn& column : known) names.push_back(column.name);

  std::vector<std::string_view> given;
  for (const JsonReader& title : table["columns"].items()) {
    const std::string_view name = names[title.choice(names)];
    if (std::ranges::count(given, name) != 0) title.fail(cat("the column '", name, "' is given twice"));
    given.push_back(name);
  }
  ShapeRow values;
  ShapeRow least;
  for (const auto& [name, fallback] : known) {
    least[name] = fallback == 0 ? 0 : 1;
    if (!fallback && std::ranges::count(given, name) == 0)
      table.fail(cat("the column '", name, "' is missing"));
    values[name] = fallback.value_or(0);
  }
  for (const JsonReader& row : table["rows"].items()) {
    const auto cells = row.items();
    if (cells.size() != given.size()) {
      row.fail(cat("expected ", given.size(), " numbers (", detail::join(given), "), found ", cells.size()));
    }
    for (std::size_t i = 0; i < cells.size(); ++i) {
      values[given[i]] = cells[i].integer(least[given[i]], INT32_MAX);
    }
    take(values, row);
  }
}

Conv2d conv_of(const ShapeRow& v, const JsonReader& row) {
  const auto fits = [&](const char* filter, const char* image, const char* pad) {
    return (v.at(filter) - 1) * v.at("dilation") < v.at(image) + 2 * v.at(pad);
  };
  if (!fits("r", "h", "pad_h") || !fits("s", "w", "pad_w"))
    row.fail("the filter is larger than the padded image");
  if (v.at("c") % v.at("groups") != 0 || v.at("k") % v.at("groups") != 0)
    row.fail("groups must divide c and k");
  return {.n = v.at("n"),
          .c = v.at("c"),
          .h = v.at("h"),
          .w = v.at("w"),
          .k = v.at("k"),
          .r = v.at("r"),
          .s = v.at("s"),
          .stride = v.at("stride"),
          .padding = {v.at("pad_h"), v.at("pad_w")},
          .dilation = v.at("dilation"),
          .groups = v.at("groups"),
          .bias = true,
          .activation = Activation::relu};
}

}  // namespace

ShapeList parse_shapes(std::string_view text, const std::string& source) {
  const auto json = detail::Json::parse(text, source, ErrorKind::invalid_file);
  const JsonReader root(json, source, ErrorKind::invalid_file);
  allow_sections(root);
  ShapeList list;
  if (const auto table = root.find("gemm")) {
    for_each_shape(*table, gemm_columns, [&](const ShapeRow& v, const JsonReader& /*row*/) {
      list.gemm.push_back({.m = v.at("m"), .n = v.at("n"), .k = v.at("k"), .b_transposed = true});
    });
  }
  if (const auto table = root.find("conv")) {
    for_each_shape(*table, conv_columns,
                   [&](const ShapeRow& v, const JsonReader& row) { list.conv.push_back(conv_of(v, row)); });
  }
  if (list.gemm.empty() && list.conv.empty())
    root.fail(R"(it lists no shapes; add rows under "gemm" or "conv")");
  return list;
}

std::string read_shape_text(const std::filesystem::path& file) {
  return detail::decode_text(detail::read_file(file, std::size_t{16} << 20U));
}

ShapeList read_shapes(const std::filesystem::path& file) {
  return parse_shapes(read_shape_text(file), file.string());
}

std::vector<ShapeRow> parse_section(std::string_view text, const std::string& source,
                                    std::string_view section, std::span<const ShapeColumn> columns) {
  const auto json = detail::Json::parse(text, source, ErrorKind::invalid_file);
  const JsonReader root(json, source, ErrorKind::invalid_file);
  allow_sections(root);
  std::vector<ShapeRow> rows;
  if (const auto table = root.find(section))
    for_each_shape(*table, columns,
                   [&](const ShapeRow& values, const JsonReader& /*row*/) { rows.push_back(values); });
  if (rows.empty()) root.fail(cat("it has no \"", section, "\" shapes; add some, or run another suite"));
  return rows;
}

}  // namespace barecuda::cli
