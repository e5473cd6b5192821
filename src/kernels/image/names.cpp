#include "kernels/image/names.hpp"

#include "base/os/demangle.hpp"

namespace barecuda::detail {
namespace {

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

}  // namespace

std::string source_declaration(std::string_view symbol) {
  std::string text = os::demangle(std::string(symbol));
  if (text == symbol) return text;
  if (text.starts_with("void ")) text.erase(0, 5);  // Only a template shows its return type.
  // nvcc puts what is local to a file in namespaces of its own.
  for (const std::string_view unnamed : {"(anonymous namespace)", "_INTERNAL_"}) {
    for (std::size_t at = text.find(unnamed); at != std::string::npos; at = text.find(unnamed, at)) {
      const std::size_t end = text.find("::", at);
      if (end == std::string::npos) break;
      text.erase(at, end + 2 - at);
    }
  }
  return text;
}

std::string source_name(std::string_view symbol) {
  std::string text = source_declaration(symbol);
  if (!text.ends_with(')')) return text;
  std::size_t end = text.size();
  int depth = 0;
  do {
    --end;
    if (text[end] == ')') ++depth;
    if (text[end] == '(') --depth;
  } while (depth > 0 && end > 0);
  return text.erase(end);
}

std::vector<std::string_view> symbols_named(std::string_view name, std::span<const std::string> symbols) {
  const std::string wanted = without_spaces(std::string(name.substr(name.starts_with("::") ? 2 : 0)));
  std::vector<std::string_view> found;
  for (const std::string& symbol : symbols) {
    if (without_spaces(wanted.ends_with(')') ? source_declaration(symbol) : source_name(symbol)) == wanted)
      found.emplace_back(symbol);
  }
  return found;
}

}  // namespace barecuda::detail
