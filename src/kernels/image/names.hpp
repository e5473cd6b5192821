#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The symbols of an image under the names that their source gave them.
namespace barecuda::detail {

/// "ops::scale<float>" for a mangled symbol, with no parameters or unnamed namespaces. Any other is its own
/// name.
std::string source_name(std::string_view symbol);

/// The same with a function's parameters, which tell overloads apart: "ops::scale<float>(float*)".
std::string source_declaration(std::string_view symbol);

/// The symbols that have this source name or declaration, however it is spaced.
std::vector<std::string_view> symbols_named(std::string_view name, std::span<const std::string> symbols);

}  // namespace barecuda::detail
