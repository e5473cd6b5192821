#include <barecuda/gguf.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "interop/weights/gguf_reader.hpp"
#include "interop/weights/mapped.hpp"

namespace barecuda {

using namespace detail;
namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t max_gguf_keys = 65536;
constexpr std::uint64_t max_gguf_tensors = 1 << 20;
constexpr std::uint64_t max_gguf_parts = 4096;

using GgufMetadata = std::map<std::string, GgufValue, std::less<>>;

/// How the format stores one type of tensor: each row is a run of whole blocks.
struct GgmlType {
  std::uint32_t number;
  std::string_view name;
  std::uint64_t block_elements;
  std::uint64_t block_bytes;
  DType dtype = DType::opaque;
};

constexpr auto ggml_types = std::to_array<GgmlType>({
    {0, "F32", 1, 4, DType::f32},  {1, "F16", 1, 2, DType::f16},
    {2, "Q4_0", 32, 18},           {3, "Q4_1", 32, 20},
    {6, "Q5_0", 32, 22},           {7, "Q5_1", 32, 24},
    {8, "Q8_0", 32, 34},           {10, "Q2_K", 256, 84},
    {11, "Q3_K", 256, 110},        {12, "Q4_K", 256, 144},
    {13, "Q5_K", 256, 176},        {14, "Q6_K", 256, 210},
    {15, "Q8_K", 256, 292},        {16, "IQ2_XXS", 256, 66},
    {17, "IQ2_XS", 256, 74},       {18, "IQ3_XXS", 256, 98},
    {19, "IQ1_S", 256, 50},        {20, "IQ4_NL", 32, 18},
    {21, "IQ3_S", 256, 110},       {22, "IQ2_S", 256, 82},
    {23, "IQ4_XS", 256, 136},      {24, "I8", 1, 1, DType::i8},
    {25, "I16", 1, 2, DType::i16}, {26, "I32", 1, 4, DType::i32},
    {27, "I64", 1, 8, DType::i64}, {28, "F64", 1, 8, DType::f64},
    {29, "IQ1_M", 256, 56},        {30, "BF16", 1, 2, DType::bf16},
    {34, "TQ1_0", 256, 54},        {35, "TQ2_0", 256, 66},
    {39, "MXFP4", 32, 17},         {40, "NVFP4", 64, 36},
    {41, "Q1_0", 128, 18},
});

struct GgufEntry {
  StoredTensor tensor;
  std::uint64_t offset = 0;            ///< From the start of the data.
  std::optional<std::uint64_t> bytes;  ///< No value for a type that a later release of ggml has added.
};

void check_gguf_start(GgufReader& reader, std::string_view content, std::string_view source) {
  if (!std::string_view("GGUF").starts_with(content.substr(0, 4))) {
    if (content.size() > 8 && content[7] == 0 && content[8] == '{')
      fail(ErrorKind::invalid_file, source, " is a safetensors file; open it with Safetensors");
    refuse_lookalike(content, source, "GGUF");
    for (const std::string_view old : {"lmgg", "fmgg", "tjgg"}) {
      if (content.starts_with(old))
        fail(ErrorKind::invalid_file, source,
             " is in the GGML format that came before GGUF; convert it again");
    }
    fail(ErrorKind::invalid_file, source, " is not a GGUF file; check the path");
  }
  reader.take(4);
  const auto version = reader.read<std::uint32_t>();
  if (version != 0 && version % 0x1000000U == 0)
    fail(ErrorKind::unsupported, source, " is big-endian; get the little-endian file");
  if (version != 2 && version != 3)
    fail(ErrorKind::unsupported, source, " has GGUF version ", version, "; convert it to version 2 or 3");
}

GgufEntry read_gguf_entry(GgufReader& reader) {
  GgufEntry entry;
  StoredTensor& tensor = entry.tensor;
  tensor.name = reader.name();
  const auto refuse = [&](const auto&... parts) {
    reader.refuse_damage("tensor ", in_quotes(tensor.name), parts...);
  };
  const auto rank = reader.read<std::uint32_t>();
  if (rank > max_rank) refuse(" has ", rank, " axes");
  std::array<std::int64_t, max_rank> extents{};
  for (std::size_t axis = rank; axis-- > 0;) extents.at(axis) = reader.read<std::int64_t>();
  try {
    tensor.shape = Shape(std::span(extents).first(rank));
  } catch (const Error&) {
    refuse(" has an impossible shape");
  }
  const auto number = reader.read<std::uint32_t>();
  entry.offset = reader.read<std::uint64_t>();

  const auto type = std::ranges::find(ggml_types, number, &GgmlType::number);  // NOLINT(*-qualified-auto)
  tensor.type_name = type == ggml_types.end() ? cat("GGML_TYPE_", number) : type->name;
  if (type == ggml_types.end()) return entry;
  tensor.dtype = type->dtype;
  const auto row = static_cast<std::uint64_t>(rank == 0 ? 1 : extents.at(rank - 1));
  if (row % type->block_elements != 0)
    refuse(" has rows of ", row, ", but a block of ", type->name, " holds ", type->block_elements);
  const std::uint64_t blocks = tensor.shape.size() / type->block_elements;
  if (blocks > INT64_MAX / type->block_bytes) refuse(" has an impossible shape");
  entry.bytes = blocks * type->block_bytes;
  return entry;
}

/// One file's header, which points into the content and the source.
struct GgufPart {
  GgufPart(std::string_view content, std::string_view source) {
    GgufReader reader(content, source);
    check_gguf_start(reader, content, source);
    const auto tensor_count = reader.read<std::uint64_t>();
    const auto key_count = reader.read<std::uint64_t>();
    reader.require_at_most(tensor_count, "tensors", max_gguf_tensors);
    reader.require_at_most(key_count, "keys", max_gguf_keys);
    while (metadata.size() < key_count) {
      const std::string_view key = reader.name();
      if (!metadata.emplace(key, reader.value(reader.type(key), key)).second)
        reader.refuse_damage("key ", in_quotes(key), " comes twice");
    }
    while (entries.size() < tensor_count) entries.push_back(read_gguf_entry(reader));

    const std::uint64_t alignment = count("general.alignment", 32);
    if (!std::has_single_bit(alignment))
      reader.refuse_damage("its alignment, ", alignment, ", is no power of two");
    const std::uint64_t start = (reader.offset() + alignment - 1) / alignment * alignment;
    std::ranges::sort(entries, {}, [](const GgufEntry& one) { return std::pair(one.offset, one.bytes); });
    std::uint64_t end = 0;
    for (const GgufEntry& one : entries) {
      const auto refuse = [&](std::string_view fault) {
        reader.refuse_damage("tensor ", in_quotes(one.tensor.name), fault);
      };
      if (one.offset % alignment != 0 || one.offset > INT64_MAX / 2)
        refuse(cat(" has the offset ", one.offset));
      if (one.offset < end) refuse(" overlaps another");
      end = one.offset + one.bytes.value_or(0);
    }
    if (end != 0 && start + end > content.size()) refuse_cut_off(source, content.size(), start + end);
    data = content.substr(std::min<std::size_t>(start, content.size()));

    // A file that was never split may say 0.
    parts = std::max(count("split.count", 1), 1U);
    reader.require_at_most(parts, "parts", max_gguf_parts);
    number = count("split.no", 0);
    if (number >= parts) reader.refuse_damage("it is part ", number + 1ULL, " of ", parts);
  }

  [[nodiscard]] std::uint32_t count(std::string_view key, std::uint32_t otherwise) const {
    const auto found = metadata.find(key);
    return found == metadata.end() ? otherwise : found->second.as<std::uint32_t>();
  }

  GgufMetadata metadata;
  std::vector<GgufEntry> entries;  ///< By offset.
  std::string_view data;
  std::uint32_t number = 0;
  std::uint32_t parts = 1;
};

/// As in "-00002-of-00003.gguf".
std::string part_suffix(std::uint32_t number, std::uint32_t parts) {
  const auto padded = [](std::uint32_t value) { return cat(100000 + value).substr(1); };
  return cat('-', padded(number + 1), "-of-", padded(parts), ".gguf");
}

struct MappedGguf : MappedWeights {
  explicit MappedGguf(const fs::path& file) : MappedWeights(file) {
    const GgufPart given = read_part(file);
    for (std::uint32_t number = 0; number < given.parts; ++number)
      add_part(number == given.number ? given : read_sibling(file, given, number));
    sort();
    if (given.parts > 1 &&
        given.count("split.tensors.count", static_cast<std::uint32_t>(tensors.size())) != tensors.size())
      refuse_mixed_parts(file);
  }

  GgufPart read_part(const fs::path& file) { return {map(file), part_names.emplace_back(cat(file))}; }

  GgufPart read_sibling(const fs::path& file, const GgufPart& given, std::uint32_t number) {
    const std::string suffix = part_suffix(given.number, given.parts);
    if (!source.ends_with(suffix)) {
      fail(ErrorKind::invalid_file, file, " is part ", given.number + 1, " of ", given.parts,
           ", but its name does not end in ", suffix, "; keep the parts' own names");
    }
    const fs::path sibling =
        path_from_text(source.substr(0, source.size() - suffix.size()) + part_suffix(number, given.parts));
    if (std::error_code error; !fs::exists(sibling, error) && !error)
      fail(ErrorKind::io, sibling, " is missing, part ", number + 1, " of ", given.parts,
           "; download every part");
    GgufPart part = read_part(sibling);
    if (part.number != number || part.parts != given.parts) refuse_mixed_parts(sibling);
    return part;
  }

  [[noreturn]] static void refuse_mixed_parts(const fs::path& file) {
    fail(ErrorKind::invalid_file, file,
         " does not belong with the other parts; download them again, together");
  }

  void add_part(const GgufPart& part) {
    GgufReader({}, source).require_at_most(tensors.size() + part.entries.size(), "tensors", max_gguf_tensors);
    if (part.number == 0) metadata = part.metadata;
    for (auto one = part.entries.begin(); one != part.entries.end(); ++one) {
      // The bytes of an unknown type reach to the next tensor.
      const std::uint64_t next = one + 1 == part.entries.end() ? part.data.size() : one[1].offset;
      add(one->tensor, part.data.substr(one->offset, one->bytes.value_or(next - one->offset)));
    }
  }

  std::deque<std::string> part_names;
  GgufMetadata metadata;
};

}  // namespace

Gguf Gguf::open(const fs::path& file) { return Gguf{std::make_shared<const MappedGguf>(file)}; }

const GgufMetadata& Gguf::metadata() const noexcept {
  return static_cast<const MappedGguf&>(mapped()).metadata;
}

const GgufValue& Gguf::value(std::string_view key) const {
  if (const auto found = metadata().find(key); found != metadata().end()) return found->second;
  std::vector<std::string_view> keys;
  for (const auto& entry : metadata()) keys.emplace_back(entry.first);
  fail(ErrorKind::missing_entry, mapped().source, " has no key ", in_quotes(key), "; ", hint_for(key, keys));
}

}  // namespace barecuda
