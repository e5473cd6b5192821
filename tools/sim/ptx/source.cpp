#include <algorithm>
#include <cstring>
#include <list>

#include "base/text.hpp"
#include "sim/ptx/interpreter.hpp"

namespace barecuda::sim::ptx {

std::shared_ptr<Source> Source::parse(std::string_view text) {
  constexpr std::size_t remembered = 32;
  static auto& recent = *new std::list<std::shared_ptr<Source>>;
  const auto found = std::ranges::find_if(recent, [&](const auto& source) { return source->text_ == text; });
  if (found == recent.end()) {
    recent.push_front(std::make_shared<Source>(text));
    if (recent.size() > remembered) recent.pop_back();
  } else {
    recent.splice(recent.begin(), recent, found);
  }
  return recent.front();
}

const Function* Source::entry(std::string_view name) const noexcept {
  for (const Function& function : declarations_.functions) {
    if (function.entry && function.symbol.name == name) return &function;
  }
  return nullptr;
}

const Program& Source::program(const Function& entry) {
  auto found = programs_.find(&entry);
  if (found == programs_.end()) found = programs_.emplace(&entry, decode_entry(declarations_, entry)).first;
  return found->second;
}

void Source::initialise(std::span<const u64> addresses) const {
  for (const Symbol& variable : declarations_.globals) {
    char* start = reinterpret_cast<char*>(addresses[variable.index]);
    std::ranges::copy(variable.initial, start);
    for (const Relocation& relocation : variable.relocations) {
      const Symbol* target = declarations_.find(relocation.name);
      if (target == nullptr || target->space == Space::shared) {
        throw Unreadable(detail::cat("the initialiser of '", variable.name, "' names '", relocation.name,
                                     "', which is not a global variable or a function of this module"));
      }
      const u64 base = target->kind == Symbol::Kind::function ? first_function_address + target->index
                                                              : addresses[target->index];
      const u64 bits = (base + relocation.addend) >> (8 * relocation.first_byte);
      std::memcpy(start + relocation.offset, &bits, relocation.bytes);
    }
  }
}

}  // namespace barecuda::sim::ptx
