#include "cli/toolchain/narrowing.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "kernels/image/ptx_tokens.hpp"

namespace barecuda::toolchain {
namespace {

struct Instruction {
  std::string_view name{};
  std::vector<std::string_view> modifiers{};
  std::vector<std::string_view> operands{};  ///< Tokens, without the commas.

  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, name) != 0;
  }
  [[nodiscard]] bool has(std::string_view modifier) const {
    return std::ranges::count(modifiers, modifier) != 0;
  }
};

/// Reads up to the next ';'. A declaration comes out as an instruction whose name starts with a dot.
std::optional<Instruction> next_instruction(detail::PtxTokens& tokens) {
  Instruction instruction;
  for (std::string_view token = tokens.next(); token != ";"; token = tokens.next()) {
    if (token.empty()) return std::nullopt;
    const bool in_opcode = instruction.operands.empty();
    if (token == "@") {
      tokens.take("!");
      tokens.next();
    } else if (token == ":" && tokens.take(":")) {
      tokens.next();  // As in ".shared::cta".
    } else if (token == ":" || (token == "{" && (instruction.name.empty() || instruction.name[0] == '.'))) {
      instruction = {};  // That was a label, or the head of a function.
    } else if (token == ".loc") {
      while (tokens.peek().find_first_not_of("0123456789") == std::string_view::npos &&
             !tokens.peek().empty()) {
        tokens.next();
      }
      while (tokens.take(",")) {  // ", function_name LABEL+8" and ", inlined_at 1 2 3".
        const int operands = tokens.next() == "inlined_at" ? 3 : 1;
        for (int i = 0; i < operands; ++i) tokens.next();
        if (tokens.take("+")) tokens.next();
      }
    } else if (instruction.name.empty()) {
      if (token != "}") instruction.name = token;
    } else if (token != ",") {
      (in_opcode && token[0] == '.' ? instruction.modifiers : instruction.operands).push_back(token);
    }
  }
  return instruction;
}

/// Which registers hold a generic pointer to shared memory, and which the low half of one.
class PointerFlow {
 public:
  void step(const Instruction& instruction) {
    const auto& operands = instruction.operands;
    if (instruction.name == ".reg") return forget_declared(operands);
    for (std::size_t i = 1; i < operands.size(); ++i) {
      if (operands[i - 1] == "[" || instruction.name == "cvta") note_address(operands[i]);
    }
    if (operands.empty() || operands[0] == "[") return;

    const auto source =
        std::ranges::find_if(std::span(operands).subspan(1), [&](auto name) { return holds(name); });
    const bool derived = source != std::span(operands).end() && keeps_address(instruction);
    Pointer result = derived ? pointers_[*source] : Pointer{};
    if (derived && instruction.name == "cvt" && is_32_bits(instruction) && result.cut.empty()) {
      result.cut = instruction.name;
    }
    if (derived || (instruction.name == "cvta" && instruction.has(".shared") && !instruction.has(".to"))) {
      pointers_[operands[0]] = result;
    } else {
      pointers_.erase(operands[0]);
    }
  }

  /// The `cvt` instructions whose result was used as an address.
  [[nodiscard]] const std::set<const char*>& findings() const noexcept { return findings_; }

 private:
  struct Pointer {
    std::string_view cut{};  ///< The instruction that narrowed it, if one did.
  };

  [[nodiscard]] bool holds(std::string_view name) const { return pointers_.contains(name); }

  static bool is_32_bits(const Instruction& cvt) {
    return !cvt.modifiers.empty() && cvt.modifiers[0].ends_with("32");
  }

  [[nodiscard]] bool keeps_address(const Instruction& instruction) const {
    const auto& operands = instruction.operands;
    // The distance between two pointers is an offset, and so are the low bits of one.
    if (instruction.name == "sub") return !holds(operands.back());
    if (instruction.name == "and") return std::ranges::count(operands, "-") != 0;
    return instruction.is_any({"mov", "cvt", "add", "mad", "or", "xor", "selp"});
  }

  void note_address(std::string_view name) {
    const auto found = pointers_.find(name);
    if (found != pointers_.end() && !found->second.cut.empty()) findings_.insert(found->second.cut.data());
  }

  /// ".reg .b32 %r<9>" starts a function's %r0 to %r8 afresh.
  void forget_declared(const std::vector<std::string_view>& names) {
    std::erase_if(pointers_, [&](const auto& pointer) {
      const std::string_view name = pointer.first;
      return std::ranges::count(names, name) != 0 ||
             std::ranges::count(names, name.substr(0, name.find_last_not_of("0123456789") + 1)) != 0;
    });
  }

  std::map<std::string_view, Pointer> pointers_;
  std::set<const char*> findings_;
};

}  // namespace

std::vector<std::size_t> narrowed_shared_addresses(std::string_view ptx) {
  if (ptx.find("cvta.shared") == std::string_view::npos) return {};
  detail::PtxTokens tokens(ptx);
  PointerFlow flow;
  while (const auto instruction = next_instruction(tokens)) flow.step(*instruction);

  std::vector<std::size_t> lines;
  for (const char* place : flow.findings()) lines.push_back(tokens.line_of({place, 1}));
  return lines;
}

}  // namespace barecuda::toolchain
