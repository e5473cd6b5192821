#include "forms.hpp"

#include <barecuda/half.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <random>

#include "base/text.hpp"
#include "support/paths.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using Word = std::uint64_t;

/// The elements of a type. Integers have no exponent.
struct Encoding {
  std::string_view type;
  unsigned bits;
  unsigned exponent_bits = 0;
  unsigned elements = 1;
};

Encoding encoding_of(std::string_view type) {
  for (const Encoding& known : {Encoding{"pred", 1},
                                {"count", 32},
                                {"f16", 16, 5},
                                {"f16x2", 16, 5, 2},
                                {"mild16x2", 16, 5, 2},
                                {"bf16", 16, 8},
                                {"bf16x2", 16, 8, 2},
                                {"mildb16x2", 16, 8, 2},
                                {"f32", 32, 8},
                                {"tf32", 32, 8},
                                {"mild32", 32, 8},
                                {"angle", 32, 8},
                                {"f64", 64, 11}}) {
    if (known.type == type) return known;
  }
  return {type, static_cast<unsigned>(detail::parse_count(type.substr(1)).value())};
}

Word low_bits(Word value, Word count) { return count >= 64 ? value : value & ((Word{1} << count) - 1); }

Word draw_integer(std::mt19937_64& random, unsigned bits) {
  const Word any = random();
  const Word near = any % 5 - 2;
  const Word width = random() % bits;
  const std::array choices{near,
                           near + (Word{1} << (bits - 1)),
                           near + (Word{1} << width),
                           low_bits(any, width),
                           ~low_bits(any, width),
                           any,
                           any};
  return low_bits(choices[random() % choices.size()], bits);
}

/// Favours the ends of the range, numbers near 1, and short fractions, which make ties in rounding.
Word draw_float(std::mt19937_64& random, const Encoding& encoding) {
  const unsigned fraction_bits = encoding.bits - 1 - encoding.exponent_bits;
  const Word top = (Word{1} << encoding.exponent_bits) - 1;
  const Word any = random();
  const Word near_one = top / 2 + any % 9 - 4;
  const std::array exponents{
      any % 2, top - 1 - any % 2, any % top, (top / 2 + any % 96 + 8 * top - 30) % top, near_one, near_one};
  Word exponent = exponents[random() % exponents.size()];
  if (random() % 64 == 0) exponent = top;
  if (encoding.type.starts_with("mild")) exponent = near_one;
  const Word fraction = random();
  const Word cut = random() % fraction_bits;
  const std::array fractions{Word{0}, ~Word{0}, fraction << cut, fraction << cut, fraction, fraction};
  const Word magnitude =
      exponent << fraction_bits | low_bits(fractions[random() % fractions.size()], fraction_bits);
  return random() % 2 << (encoding.bits - 1) | magnitude;
}

Word draw(std::mt19937_64& random, const Encoding& encoding) {
  if (encoding.type == "pred") return random() % 2;
  if (encoding.type == "count") return random() % 71;
  if (encoding.type == "angle")
    return std::bit_cast<std::uint32_t>(
        static_cast<float>(static_cast<int>(random() % 6'283'001) - 3'141'500) / 1e6F);
  if (encoding.exponent_bits == 0) return draw_integer(random, encoding.bits);
  const Word first = draw_float(random, encoding);
  return encoding.elements == 1 ? first : first | draw_float(random, encoding) << 16U;
}

void expand_choices(const std::string& code, std::vector<std::string>& out) {
  const std::size_t open = code.find('<');
  if (open == std::string::npos) return out.push_back(code);
  const std::size_t close = code.find('>', open);
  for (const std::string_view choice :
       detail::split(std::string_view(code).substr(open + 1, close - open - 1), ','))
    expand_choices(cat(code.substr(0, open), choice, code.substr(close + 1)), out);
}

std::vector<FormRegister> registers_in(const std::string& code, char letter) {
  std::vector<FormRegister> found;
  for (std::size_t at = code.find('_'); at != std::string::npos; at = code.find('_', at + 1)) {
    if (at < 2 || code[at - 2] != letter || code[at - 1] > '9') continue;
    const std::string name = code.substr(at - 2, code.find_first_of(" ,;|}", at) - at + 2);
    if (std::ranges::count(found, name, &FormRegister::name) == 0) found.push_back({name, name.substr(3)});
  }
  return found;
}

std::string entry_text(const Form& form, std::size_t number) {
  std::string text =
      cat(".visible .entry form", number, R"((.param .u64 results, .param .u64 inputs, .param .u64 scratch) {
  .reg .b32 t<4>, own_shared, common_shared; .reg .b64 w, own, in, out; .reg .pred p;
  .shared .align 16 .b8 tile[)",
          32 * (form_block + 1), R"(]; .local .align 16 .b8 stack[16];
  mov.u32 t0, %tid.x; mov.u32 t1, %ctaid.x; mad.lo.u32 t1, t1, )",
          form_block, R"(, t0;
  ld.param.u64 out, [results]; ld.param.u64 in, [inputs]; ld.param.u64 own, [scratch];
  mad.wide.u32 out, t1, 8, out; mad.wide.u32 in, t1, 8, in; mad.wide.u32 own, t1, 32, own;
  mov.u32 common_shared, tile; mad.lo.u32 own_shared, t0, 32, common_shared; add.u32 own_shared, own_shared, 32;
)");
  const auto type_of = [](const FormRegister& reg) {
    const Encoding encoding = encoding_of(reg.type);
    return encoding.bits == 1 ? ".pred " : cat(".b", encoding.bits * encoding.elements, ' ');
  };
  std::string stores;
  for (std::size_t i = 0; i < form.inputs.size(); ++i) {
    const FormRegister& x = form.inputs[i];
    const std::string column = cat(", [in+", 8 * form_threads * i, "];");
    text += cat("  .reg ", type_of(x), x.name, "; ",
                x.type == "pred" ? cat("ld.global.b32 t0", column, " setp.ne.b32 ", x.name, ", t0, 0;")
                                 : cat("ld.global", type_of(x), x.name, column),
                '\n');
  }
  for (std::size_t i = 0; i < form.outputs.size(); ++i) {
    const FormRegister& y = form.outputs[i];
    const std::string column = cat("[out+", 8 * form_threads * i, "], ");
    text += cat("  .reg ", type_of(y), y.name, "; mov", type_of(y), y.name, ", 0;\n");
    stores += y.type == "pred" ? cat("  @", y.name, " st.global.b32 ", column, "1;\n")
                               : cat("  st.global", type_of(y), column, y.name, ";\n");
  }
  return cat(text, "  ", form.code, '\n', stores, "}\n");
}

FormFamily read_family(const std::string& line) {
  FormFamily family{line};
  const std::size_t first = line.find(';');
  const std::size_t second = line.find(';', first + 1);
  const auto words = [&](std::size_t from, std::size_t to) {
    return detail::split(detail::trim(std::string_view(line).substr(from, to - from)), ' ');
  };
  if (const auto bounds = words(first + 1, second); bounds.size() == 2)
    family.tolerance = {std::exp2(std::stod(std::string(bounds[0]))),
                        std::exp2(std::stod(std::string(bounds[1])))};
  std::vector<std::string> codes;
  for (const std::string_view type : words(0, first)) {
    std::string code = line.substr(second + 2);
    for (std::size_t at = code.find("$T"); at != std::string::npos; at = code.find("$T"))
      code.replace(at, 2, type);
    expand_choices(code, codes);
  }
  for (const std::string& code : codes)
    family.forms.push_back({code, registers_in(code, 'x'), registers_in(code, 'y')});
  return family;
}

}  // namespace

std::uint64_t digest(std::string_view bytes) {
  Word hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::vector<double> FormRegister::numbers(Word word) const {
  const Encoding encoding = encoding_of(type);
  if (encoding.exponent_bits == 0) return {};
  if (encoding.bits == 64) return {std::bit_cast<double>(word)};
  if (encoding.bits == 32) return {std::bit_cast<float>(static_cast<std::uint32_t>(word))};
  std::vector<double> halves;
  for (unsigned i = 0; i < encoding.elements; ++i) {
    const auto bits = static_cast<std::uint16_t>(word >> 16 * i);
    halves.push_back(encoding.exponent_bits == 5 ? float{Half::from_bits(bits)}
                                                 : float{BFloat16::from_bits(bits)});
  }
  return halves;
}

void FormRegister::unify_nans(std::span<Word> words) const {
  const Encoding encoding = encoding_of(type);
  if (encoding.exponent_bits == 0) return;
  const Word ones = low_bits(~Word{0}, encoding.bits);
  const Word infinity = low_bits(ones, encoding.exponent_bits)
                        << (encoding.bits - 1 - encoding.exponent_bits);
  for (Word& word : words) {
    for (unsigned shift = 0; shift < encoding.bits * encoding.elements; shift += encoding.bits) {
      if ((word >> shift & ones / 2) > infinity) word |= ones << shift;
    }
  }
}

std::vector<Word> Form::seeded_inputs() const {
  std::mt19937_64 random(digest(code));
  std::vector<Word> words;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Encoding encoding = encoding_of(inputs[i].type);
    const bool like_last = i > 0 && inputs[i].type == inputs[i - 1].type;
    for (std::size_t thread = 0; thread < form_threads; ++thread)
      words.push_back(like_last && random() % 16 == 0 ? words[words.size() - form_threads]
                                                      : draw(random, encoding));
  }
  return words;
}

std::string FormFamily::ptx() const {
  std::string text = ".version 8.4\n.target sm_90\n.address_size 64\n";
  for (std::size_t i = 0; i < forms.size(); ++i) text += entry_text(forms[i], i);
  return text;
}

std::vector<FormFamily> read_forms() {
  std::vector<FormFamily> families;
  std::ifstream file(source_dir() / "tests/tools/sim/forms.txt");
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && line[0] != '#') families.push_back(read_family(line));
  }
  return families;
}

}  // namespace barecuda::test
