#include "sim/ptx/reader.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "base/text.hpp"

namespace barecuda::sim::ptx {
namespace {

/// No GPU holds a larger variable, and sizes below it cannot overflow.
constexpr u64 largest_variable = u64{1} << 40U;

bool starts_with_digit(std::string_view token) noexcept {
  return !token.empty() && token[0] >= '0' && token[0] <= '9';
}

}  // namespace

std::optional<Type> Type::parse(std::string_view name) noexcept {
  const bool pair = name.ends_with("x2");
  if (pair) name.remove_suffix(2);
  if (name == "pred") return type::pred;
  if (name == "tf32") return type::tf32;
  if (name == "bf16") return Type{Kind::bf16, 16, pair};
  if (name == "e4m3") return Type{Kind::e4m3, 8, pair};
  if (name == "e5m2") return Type{Kind::e5m2, 8, pair};
  if (name.empty()) return std::nullopt;
  const std::size_t kind = std::string_view("busf").find(name[0]);
  const std::string_view width = name.substr(1);
  const u8 bits = width == "8" ? 8 : width == "16" ? 16 : width == "32" ? 32 : width == "64" ? 64 : 0;
  if (kind == std::string_view::npos || bits == 0 || (pair && name != "f16")) return std::nullopt;
  return Type{std::array{Kind::untyped, Kind::unsigned_integer, Kind::signed_integer, Kind::ieee}[kind], bits,
              pair};
}

std::optional<Space> space_named(std::string_view directive) noexcept {
  if (directive == ".global") return Space::global;
  if (directive == ".const") return Space::constant;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".param") return Space::parameter;
  return std::nullopt;
}

u64 literal_bits(const Operand& literal, Type type) noexcept {
  using enum Operand::Kind;
  if (type != type::f32 && type != type::f64) return literal.bits;
  if (literal.kind == (type.wide() ? f64 : f32)) return literal.bits;
  const double value = literal.kind == integer ? static_cast<double>(static_cast<s64>(literal.bits))
                       : literal.kind == f32   ? std::bit_cast<float>(static_cast<u32>(literal.bits))
                                               : std::bit_cast<double>(literal.bits);
  return type.wide() ? std::bit_cast<u64>(value) : std::bit_cast<u32>(static_cast<float>(value));
}

void Reader::resume_at(const char* position) noexcept {
  tokens_ = detail::PtxTokens({position, text_.data() + text_.size()});
}

u32 Reader::line() noexcept {
  const char* position = peek().data();
  line_ += static_cast<u32>(std::count(counted_, position, '\n'));
  counted_ = position;
  return line_;
}

void Reader::refuse(std::string_view problem) {
  throw Unreadable(detail::cat("PTX line ", line(), ": ", problem));
}

std::string_view Reader::next() {
  const std::string_view token = tokens_.next();
  if (token.empty()) refuse("the text ends too soon");
  return token;
}

void Reader::expect(std::string_view token) {
  if (!take(token)) refuse(detail::cat("expected '", token, "' before '", peek(), "'"));
}

void Reader::skip_past(std::string_view token) {
  while (next() != token) continue;
}

void Reader::skip_line() {
  const char* start = peek().data();
  resume_at(std::find(start, text_.data() + text_.size(), '\n'));
}

std::string_view Reader::block() {
  const char* start = peek().data();
  expect("{");
  if (!tokens_.skip_block()) refuse("the text ends inside a block");
  const char* end = peek().data();
  return {start, end};
}

std::string_view Reader::mnemonic() {
  const std::string_view opcode = next();
  const char* start = opcode.data();
  const char* end = start + opcode.size();
  for (bool qualified = false;;) {  // As in ".L2::128B".
    const std::string_view token = peek();
    if (token.empty() || token.data() != end || (!qualified && token[0] != '.' && token != ":")) break;
    qualified = token == ":";
    end += next().size();
  }
  return {start, end};
}

bool Reader::at_literal() const noexcept { return starts_with_digit(peek()) || peek() == "-"; }

Operand Reader::literal() {
  const bool minus = take("-");
  std::string_view token = next();
  if (!starts_with_digit(token)) refuse(detail::cat("expected a number, not '", token, "'"));
  const char prefix = token.size() > 2 && token[0] == '0' ? static_cast<char>(token[1] | ' ') : '\0';
  const bool prefixed = prefix == 'x' || prefix == 'b' || prefix == 'f' || prefix == 'd';
  Operand literal{.kind = prefix == 'f'   ? Operand::Kind::f32
                          : prefix == 'd' ? Operand::Kind::f64
                                          : Operand::Kind::integer};
  if (!prefixed && token.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    resume_at(std::from_chars(&token.front(), text_.data() + text_.size(), value).ptr);
    literal = {.kind = Operand::Kind::f64, .bits = std::bit_cast<u64>(value)};
  } else {
    const int base = prefix == 'b' ? 2 : prefixed ? 16 : token[0] == '0' ? 8 : 10;
    if (token.ends_with('U')) token.remove_suffix(1);
    const char* end = token.data() + token.size();
    const auto parsed = std::from_chars(token.data() + (prefixed ? 2 : 0), end, literal.bits, base);
    if (parsed.ec != std::errc() || parsed.ptr != end) refuse(detail::cat("'", token, "' is not a number"));
  }
  if (minus && literal.kind == Operand::Kind::integer) literal.bits = 0 - literal.bits;
  if (minus && literal.kind == Operand::Kind::f32) literal.bits ^= u64{1} << 31U;
  if (minus && literal.kind == Operand::Kind::f64) literal.bits ^= u64{1} << 63U;
  return literal;
}

u32 Reader::count() { return static_cast<u32>(literal().bits); }

u64 Reader::offset() {
  u64 sum = 0;
  while (take("+") || peek() == "-") sum += literal().bits;
  return sum;
}

Symbol Reader::attributes(Space space) {
  Symbol symbol{.space = space, .alignment = 0};
  u32 elements = 1;
  for (bool pointer = false; peek().starts_with('.');) {
    const std::string_view directive = next();
    if (directive == ".align") {
      // After ".ptr", the alignment is that of the memory that the parameter points to.
      if (const u32 alignment = count(); !pointer) symbol.alignment = alignment;
    } else if (directive == ".attribute") {
      skip_past(")");
      take(")");
    } else if (directive == ".v2" || directive == ".v4") {
      elements = directive == ".v2" ? 2 : 4;
    } else if (directive.ends_with("ref")) {
      symbol.type = type::b64;
    } else if (directive == ".b128") {
      symbol.type = type::b64;
      elements = 2;
    } else {
      pointer = pointer || directive == ".ptr";
      symbol.type = Type::parse(directive.substr(1)).value_or(symbol.type);
    }
  }
  if (symbol.type.bits == 0) refuse("this declaration has no type");
  symbol.bytes = u64{symbol.type.bytes()} * elements;
  if (symbol.alignment == 0) symbol.alignment = std::max(static_cast<u32>(symbol.bytes), 1U);
  return symbol;
}

Symbol Reader::variable(Symbol attributes) {
  Symbol symbol = std::move(attributes);
  symbol.name = next();
  std::size_t dimensions = 0;
  bool open = false;
  for (; take("["); expect("]"), ++dimensions) {
    open = open || peek() == "]";
    const u64 extent = peek() == "]" ? 1 : literal().bits;
    if (symbol.bytes != 0 && extent > largest_variable / symbol.bytes) refuse("this variable is too large");
    symbol.bytes *= extent;
  }
  const u64 listed = take("=") ? read_initialiser(symbol, dimensions + 1) : 0;
  symbol.bytes = std::max<u64>(open ? symbol.bytes * listed : symbol.bytes, symbol.initial.size());
  return symbol;
}

/// The manual pads a short inner list with zeros, but ptxas puts the next element straight after it.
u64 Reader::read_initialiser(Symbol& symbol, std::size_t depth) {
  if (!take("{")) return read_element(symbol), 1;
  if (depth == 0) refuse("this initialiser is nested more deeply than its variable");
  u64 listed = 0;
  for (; !take("}"); ++listed) {
    if (listed != 0) expect(",");
    read_initialiser(symbol, depth - 1);
  }
  return listed;
}

void Reader::read_element(Symbol& symbol) {
  const auto relocate = [&](u32 first_byte) {
    const bool generic = take("generic") && take("(");
    const std::string_view name = next();
    if (generic) expect(")");
    symbol.relocations.push_back({symbol.initial.size(), name, offset(), first_byte, symbol.type.bytes()});
  };
  u64 bits = at_literal() ? literal_bits(literal(), symbol.type) : (relocate(0), 0);
  if (take("(")) {  // "0xFF00(name)" is the second byte of an address.
    relocate(static_cast<u32>(std::countr_zero(std::exchange(bits, 0))) / 8 % 8);
    expect(")");
  }
  symbol.initial.append(reinterpret_cast<const char*>(&bits), symbol.type.bytes());
}

}  // namespace barecuda::sim::ptx
