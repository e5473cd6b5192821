#include "interop/weights/safetensors_header.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "base/json_reader.hpp"
#include "interop/weights/mapped.hpp"

namespace barecuda::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors data is little-endian");

constexpr std::size_t length_bytes = 8;
constexpr std::uint64_t max_header_bytes = 100'000'000;  // The format's own limit.

struct PlacedTensor {
  StoredTensor tensor;
  std::size_t begin = 0;
  std::size_t end = 0;
};

DType dtype_spelled(std::string_view name) {
  for (const DType type : sized_dtypes) {
    if (fold(to_string(type)) == fold(name)) return type;
  }
  return DType::opaque;
}

/// Also for the format's types that have no `DType`. It is 0 for one that a later version has added.
std::size_t bits_per_element(const StoredTensor& tensor, std::string_view type_name) {
  if (tensor.dtype != DType::opaque) return 8 * size_of(tensor.dtype);
  const std::string_view family = type_name.substr(0, type_name.find('_'));  // As in F8_E8M0.
  for (const auto& [name, bits] : {std::pair("F4", 4U), {"F6", 6U}, {"F8", 8U}, {"C64", 64U}}) {
    if (family == name) return bits;
  }
  return 0;
}

[[noreturn]] void refuse_other_format(std::string_view content, const std::string& source) {
  refuse_lookalike(content, source, "safetensors");
  if (content.starts_with("GGUF"))
    fail(ErrorKind::invalid_file, source, " is a GGUF file; open it with Gguf");
  if (trim(content).starts_with('{'))
    fail(ErrorKind::invalid_file, source,
         " is JSON, such as an index of shards; use open_checkpoint for one");
  fail(ErrorKind::invalid_file, source, " is not a safetensors file; check the path");
}

std::string_view header_text(std::string_view content, const std::string& source) {
  if (content.size() <= length_bytes) refuse_cut_off(source, content.size(), length_bytes + 2);
  std::uint64_t length = 0;
  std::memcpy(&length, content.data(), length_bytes);
  // Text has no zero byte, so eight letters before a '{' make a length far beyond that of any file.
  const bool plausible = length < std::uint64_t{1} << 48U;
  if (!plausible || !trim(content.substr(length_bytes)).starts_with('{'))
    refuse_other_format(content, source);
  if (length > max_header_bytes) {
    fail(ErrorKind::invalid_file, source, " has a header of ", length, " bytes, but the format's limit is ",
         max_header_bytes, "; split it into shards, or shorten its metadata");
  }
  if (length > content.size() - length_bytes) refuse_cut_off(source, content.size(), length_bytes + length);
  return content.substr(length_bytes, length);
}

Shape read_stored_shape(const JsonReader& list) {
  std::vector<std::int64_t> extents;
  for (const JsonReader& extent : list.items()) extents.push_back(extent.integer());
  try {
    return Shape(extents);
  } catch (const Error& error) {
    list.fail(error.what());
  }
}

PlacedTensor read_placed_tensor(const std::string& name, const JsonReader& entry) {
  const std::string type_name = entry["dtype"].string();
  const StoredTensor tensor{name, type_name, dtype_spelled(type_name), read_stored_shape(entry["shape"])};
  const auto offsets = entry["data_offsets"].items();
  if (offsets.size() != 2) entry.fail("data_offsets should hold a start and an end");
  const auto begin = static_cast<std::size_t>(offsets[0].integer());
  const auto end = static_cast<std::size_t>(offsets[1].integer(offsets[0].integer()));

  // Compared in whole groups, so that nothing overflows. Four F6 elements fill three bytes.
  const std::size_t bits = bits_per_element(tensor, type_name);
  const std::size_t group_bytes = bits / std::gcd(bits, 8U);
  const std::size_t group_elements = 8 / std::gcd(bits, 8U);
  if (bits != 0 && ((end - begin) % group_bytes != 0 || tensor.shape.size() % group_elements != 0 ||
                    (end - begin) / group_bytes != tensor.shape.size() / group_elements)) {
    entry.fail(cat("its size, ", end - begin, " bytes, disagrees with its shape, ", tensor.shape, " of ",
                   type_name, "; export the file again"));
  }
  return {tensor, begin, end};
}

/// The format has the tensors tile the data exactly. Returns where they end.
std::size_t check_tiling(std::vector<PlacedTensor>& placed, const JsonReader& root) {
  std::ranges::sort(placed, {}, [](const PlacedTensor& one) { return std::pair(one.begin, one.end); });
  std::size_t covered = 0;
  for (const PlacedTensor& one : placed) {
    if (one.begin != covered) {
      root.fail(cat("tensor ", in_quotes(one.tensor.name),
                    one.begin < covered ? " overlaps another" : " follows a gap", "; export the file again"));
    }
    covered = one.end;
  }
  return covered;
}

}  // namespace

SafetensorsHeader parse_safetensors(std::string_view content, const std::string& source) {
  const std::string_view text = header_text(content, source);
  const std::string place = cat("the header of ", source);
  const Json json = Json::parse(text, place, ErrorKind::invalid_file);
  const JsonReader root(json, place, ErrorKind::invalid_file);

  SafetensorsHeader header;
  std::vector<PlacedTensor> placed;
  for (const auto& [name, entry] : root.members()) {
    if (name != "__metadata__") {
      placed.push_back(read_placed_tensor(name, entry));
    } else if (!entry.json().is_null()) {
      for (const auto& [key, value] : entry.members()) header.metadata[key] = value.string();
    }
  }

  const std::size_t start = length_bytes + text.size();
  const std::size_t end = start + check_tiling(placed, root);
  if (end > content.size()) refuse_cut_off(source, content.size(), end);
  if (end < content.size()) {
    fail(ErrorKind::invalid_file, source, " has ", content.size() - end,
         " bytes after its last tensor; download it again, in binary mode");
  }

  for (PlacedTensor& one : placed) {
    header.tensors.push_back(std::move(one.tensor));
    header.data.push_back(content.substr(start + one.begin, one.end - one.begin));
  }
  return header;
}

}  // namespace barecuda::detail
