#include "interop/weights/gguf_reader.hpp"

#include <array>
#include <bit>

#include "interop/weights/mapped.hpp"

namespace barecuda {

using namespace detail;

namespace {

static_assert(std::endian::native == std::endian::little, "GGUF data is little-endian");

struct ValueKind {
  std::string_view noun;
  std::size_t bytes;  ///< 0 for a type that has a length.
  enum { other, natural, integer } number = other;
};

const ValueKind& kind_of(GgufValue::Type type) {
  static constexpr std::array<ValueKind, 13> kinds{{{"a u8", 1, ValueKind::natural},
                                                    {"an i8", 1, ValueKind::integer},
                                                    {"a u16", 2, ValueKind::natural},
                                                    {"an i16", 2, ValueKind::integer},
                                                    {"a u32", 4, ValueKind::natural},
                                                    {"an i32", 4, ValueKind::integer},
                                                    {"an f32", 4},
                                                    {"a boolean", 1},
                                                    {"a string", 0},
                                                    {"an array", 0},
                                                    {"a u64", 8, ValueKind::natural},
                                                    {"an i64", 8, ValueKind::integer},
                                                    {"an f64", 8}}};
  return kinds.at(static_cast<std::size_t>(type));
}

}  // namespace

std::string_view GgufReader::take(std::uint64_t count, std::size_t size) {
  if (count > (content_.size() - offset_) / size) {
    if (count > std::uint64_t{1} << 40U) refuse_damage("the length before byte ", offset_, " is ", count);
    refuse_cut_off(source_, content_.size(), offset_ + count * size);
  }
  const std::string_view bytes = content_.substr(offset_, count * size);
  offset_ += bytes.size();
  return bytes;
}

std::string_view GgufReader::name() {
  const std::string_view text = take(read<std::uint64_t>());
  require_at_most(text.size(), "bytes in one name", max_name_bytes);
  return text;
}

GgufValue::Type GgufReader::type(std::string_view key) {
  const auto number = read<std::uint32_t>();
  if (number > static_cast<std::uint32_t>(GgufValue::Type::f64))
    refuse_damage("key ", in_quotes(key), " has the unknown value type ", number);
  return static_cast<GgufValue::Type>(number);
}

GgufValue GgufReader::value(GgufValue::Type kind, std::string_view key, int nesting) {
  if (kind == GgufValue::Type::string) return {kind, take(read<std::uint64_t>()), key, source_};
  if (kind != GgufValue::Type::array) return {kind, take(kind_of(kind).bytes), key, source_};

  if (nesting == max_nesting)
    require_at_most(max_nesting + 1, cat("arrays inside each other in key ", in_quotes(key)), max_nesting);
  const std::size_t start = offset_;
  const GgufValue::Type items = type(key);
  const auto count = read<std::uint64_t>();
  if (kind_of(items).bytes != 0) {
    take(count, kind_of(items).bytes);
  } else {
    for (std::uint64_t index = 0; index < count; ++index) value(items, key, nesting + 1);
  }
  return {kind, content_.substr(start, offset_ - start), key, source_};
}

void GgufReader::require_at_most(std::uint64_t count, std::string_view what, std::uint64_t limit) const {
  if (count > limit) {
    fail(ErrorKind::unsupported, source_, " has ", count, ' ', what, ", but the limit is ", limit,
         "; if it is damaged, download it again");
  }
}

void GgufValue::refuse(std::string_view wanted) const {
  fail(ErrorKind::invalid_file, "key ", in_quotes(key_), " of ", source_, " holds ", kind_of(type_).noun,
       " where ", wanted, " is expected; check how the file was converted");
}

bool GgufValue::boolean() const {
  if (type_ != Type::boolean) refuse("a boolean");
  return bytes_[0] != 0;
}

std::uint64_t GgufValue::integer(std::int64_t least, std::uint64_t most) const {
  const ValueKind& kind = kind_of(type_);
  if (kind.number == ValueKind::other) refuse("an integer");
  const bool negative = kind.number == ValueKind::integer && static_cast<signed char>(bytes_.back()) < 0;
  std::uint64_t bits = negative ? ~std::uint64_t{0} : 0;
  std::memcpy(&bits, bytes_.data(), bytes_.size());
  if (negative ? static_cast<std::int64_t>(bits) < least : bits > most) {
    refuse(cat("an integer from ", least, " to ", most, ", and not ",
               negative ? cat(static_cast<std::int64_t>(bits)) : cat(bits), ','));
  }
  return bits;
}

double GgufValue::number() const {
  if (type_ == Type::f32) return GgufReader(bytes_, source_).read<float>();
  if (type_ == Type::f64) return GgufReader(bytes_, source_).read<double>();
  if (kind_of(type_).number == ValueKind::other) refuse("a number");
  const std::uint64_t bits = integer(INT64_MIN, UINT64_MAX);
  return type_ == Type::u64 ? static_cast<double>(bits)
                            : static_cast<double>(static_cast<std::int64_t>(bits));
}

std::string_view GgufValue::text() const {
  if (type_ != Type::string) refuse("a string");
  return bytes_;
}

void GgufValue::for_each_item(FunctionRef<void(const GgufValue&)> visit) const {
  if (type_ != Type::array) refuse("an array");
  GgufReader reader(bytes_, source_);
  const Type items = reader.type(key_);
  for (auto count = reader.read<std::uint64_t>(); count != 0; --count) visit(reader.value(items, key_));
}

}  // namespace barecuda
