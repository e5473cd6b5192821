#include <algorithm>
#include <charconv>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/overflow.hpp"
#include "kernels/image/formats.hpp"
#include "kernels/image/ptx_tokens.hpp"

namespace barecuda::detail {
namespace {

using Kind = ImageParameter::Kind;

bool is_utf16(std::string_view text) noexcept {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

std::string_view without_bom_and_nuls(std::string_view text) noexcept {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text.substr(0, text.find_last_not_of('\0') + 1);
}

/// The type that a directive such as ".f32" names, or size 0.
ImageParameter scalar_type(std::string_view directive) noexcept {
  if (directive == ".texref" || directive == ".surfref" || directive == ".samplerref") return {8};
  if (directive == ".bf16") return {2, Kind::floating};
  if (directive == ".f16x2" || directive == ".bf16x2") return {4};
  if (directive.size() < 3) return {};
  const auto size = static_cast<std::uint32_t>(parse_count(directive.substr(2)).value_or(0) / 8);
  if (size > 16) return {};
  switch (directive[1]) {
    case 'u':
    case 's': return {size, Kind::integer};
    case 'f': return {size, Kind::floating};
    case 'b': return {size};
    default: return {};
  }
}

/// Reads the declarations at module scope. Function bodies are only checked to end.
class PtxReader {
 public:
  PtxReader(std::string_view text, std::string_view label) : text_(text), tokens_(text), label_(label) {}

  ImageInfo read() {
    read_header();
    bool external = false;
    for (std::string_view token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (token == ".entry") {
        read_entry();
      } else if (token == ".func") {
        skip_definition(token);
      } else if ((token == ".global" || token == ".const") && !external) {
        read_variables();
      } else if (token == ".address_size") {
        if (const auto bits = next(); bits != "64") refuse(bits, "addresses are not 64 bits wide");
      } else if (token == "{") {
        skip_block(token);
      } else if (token == "}") {
        refuse(token, "'}' closes nothing");
      } else if (tokens_.peek().empty() && token.starts_with('.')) {
        refuse(token, "the text ends inside a declaration");
      }
      external = token == ".extern";
    }
    return std::move(info_);
  }

 private:
  [[noreturn]] void refuse(std::string_view token, std::string_view problem) const {
    fail(ErrorKind::invalid_image, label_, " is truncated or damaged PTX: line ", tokens_.line_of(token),
         ": ", problem, "; copy or build it again");
  }

  std::string_view next() {
    const std::string_view token = tokens_.next();
    if (token.empty()) refuse(token, "the text ends inside a declaration");
    return token;
  }

  void skip_block(std::string_view opener) {
    if (!tokens_.skip_block()) refuse(opener, "the text ends before this block does");
  }

  /// True if there was a body, false for a mere declaration.
  bool skip_definition(std::string_view token) {
    for (; token != ";"; token = next()) {
      if (token == ".pragma") {
        while (next() != ";") continue;
      } else if (token == "{") {
        skip_block(token);
        return true;
      }
    }
    return false;
  }

  void read_header() {
    if (!tokens_.take(".version")) {
      fail(ErrorKind::invalid_image, label_, " is not PTX, a cubin or a fatbin; ",
           text_.find("__global__") != std::string_view::npos
               ? "compile CUDA C++ with `barecuda kernels build`"
               : "PTX starts with a .version directive");
    }
    if (const std::size_t nul = text_.find('\0'); nul != std::string_view::npos) {
      refuse(text_.substr(nul), "the driver would stop at this NUL byte");
    }
    const std::string_view version = next();
    const auto fields = split(version, '.');
    if (fields.size() != 2 || !parse_count(fields[0]) || !parse_count(fields[1])) {
      refuse(version, ".version is not followed by a version");
    }
    info_.isa = {*parse_count(fields[0]), *parse_count(fields[1])};
    if (!tokens_.take(".target")) refuse(version, ".version is not followed by .target");
    do {
      if (const auto target = Target::parse(next())) info_.target = *target;
    } while (tokens_.take(","));
    if (info_.target.sm == 0) refuse(version, ".target names no GPU architecture");
  }

  /// Reads the directives before a name, in any order: ".align 8 .b8", ".u64 .ptr .global .align 1".
  ImageParameter read_type() {
    ImageParameter type;
    std::uint32_t lanes = 1;
    while (tokens_.peek().starts_with('.')) {
      const std::string_view directive = next();
      if (directive == ".align") next();
      if (directive == ".attribute") {
        while (next() != ")") continue;
        tokens_.take(")");
      }
      if (directive == ".ptr") type.kind = Kind::integer;
      if (directive == ".v2" || directive == ".v4") lanes = directive == ".v2" ? 2 : 4;
      if (const ImageParameter scalar = scalar_type(directive); scalar.size != 0) type = scalar;
    }
    if (type.size == 0) refuse(next(), "this declaration has no type");
    return lanes == 1 ? type : ImageParameter{type.size * lanes, Kind::bytes};
  }

  /// `bytes` times each "[N]" that follows. "[]" counts as 1, and sets `open`.
  std::uint64_t read_dimensions(std::uint64_t bytes, bool& open) {
    while (tokens_.take("[")) {
      if (tokens_.take("]")) {
        open = true;
        continue;
      }
      const std::string_view token = next();
      const bool hex = token.starts_with("0x") || token.starts_with("0X");
      std::uint64_t count = 0;
      const auto parsed =
          std::from_chars(token.data() + (hex ? 2 : 0), token.data() + token.size(), count, hex ? 16 : 10);
      if (parsed.ec != std::errc() || multiply_overflows(bytes, count, bytes) || next() != "]") {
        refuse(token, "this is not an array's length");
      }
    }
    return bytes;
  }

  void read_entry() {
    ImageEntry entry{std::string(next())};
    if (tokens_.take("(") && !tokens_.take(")")) {
      do {
        ImageParameter parameter = read_type();
        const std::string_view name = next();
        if (tokens_.peek() == "[") parameter.kind = Kind::bytes;
        bool open = false;
        const std::uint64_t bytes = read_dimensions(parameter.size, open);
        if (open || bytes > 0xFFFF) refuse(name, "no kernel parameter has this size");
        entry.parameters.push_back({static_cast<std::uint32_t>(bytes), parameter.kind});
      } while (tokens_.take(","));
      if (const auto closer = next(); closer != ")") refuse(closer, "a list of parameters lacks its ')'");
    }
    if (skip_definition(next())) info_.entries.push_back(std::move(entry));
  }

  /// Reads up to the ',' or ';' after an initialiser, and returns how many elements its outer list has.
  std::uint64_t count_initialisers() {
    std::uint64_t count = 1;
    for (int depth = 0; depth > 0 || (tokens_.peek() != "," && tokens_.peek() != ";");) {
      const std::string_view token = next();
      if (token == "{") ++depth;
      if (token == "}") --depth;
      if (token == "," && depth == 1) ++count;
    }
    return count;
  }

  /// `a<3>` declares `a0`, `a1` and `a2`.
  void read_numbered(std::string_view name, std::uint64_t bytes) {
    constexpr int most = 1 << 16;
    const std::optional<int> count = parse_count(next());
    if (!count || next() != ">") refuse(name, "'<' is not followed by a count and '>'");
    if (*count > most - std::ssize(info_.globals))
      fail(ErrorKind::unsupported, label_, " numbers its variables past ", most,
           "; declare an array instead");
    for (int number = 0; number < *count; ++number) info_.globals.push_back({cat(name, number), bytes});
  }

  void read_variables() {
    const ImageParameter type = read_type();
    do {
      const std::string_view name = next();
      if (tokens_.take("<")) {
        read_numbered(name, type.size);
        continue;
      }
      bool open = false;
      const std::uint64_t bytes = read_dimensions(type.size, open);
      const std::uint64_t listed = tokens_.take("=") ? count_initialisers() : 0;
      info_.globals.push_back({std::string(name), open ? bytes * listed : bytes});
    } while (tokens_.take(","));
    if (const auto closer = next(); closer != ";") refuse(closer, "a variable lacks its ';'");
  }

  std::string_view text_;
  PtxTokens tokens_;
  std::string_view label_;
  ImageInfo info_;
};

}  // namespace

ImageInfo inspect_ptx(std::string_view bytes, std::string_view label) {
  const std::string decoded = is_utf16(bytes) ? decode_text(bytes) : std::string();
  ImageInfo info = PtxReader(without_bom_and_nuls(decoded.empty() ? bytes : decoded), label).read();
  info.bytes = bytes.size();
  return info;
}

std::string clean_ptx(std::string_view text) {
  std::string clean(without_bom_and_nuls(is_utf16(text) ? std::string_view(decode_text(text)) : text));
  // Outside comments and file names such a byte is an error, and so is '?'.
  std::ranges::replace_if(clean, [](char c) { return static_cast<unsigned char>(c) >= 0x80; }, '?');
  return clean;
}

}  // namespace barecuda::detail
