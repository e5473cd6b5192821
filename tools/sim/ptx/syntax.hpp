#pragma once

// PTX as it is written. Every `string_view` points into the module's text.

#include <array>
#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/ptx/types.hpp"

namespace barecuda::sim::ptx {

/// PTX that is malformed, or that the interpreter does not implement.
struct Unreadable : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Some bytes of an initialiser that hold the address of a variable or a function.
struct Relocation {
  u64 offset = 0;
  std::string_view name{};
  u64 addend = 0;
  u32 first_byte = 0;  ///< Of the address. A packed struct takes it one byte at a time.
  u32 bytes = 8;
};

struct Symbol {
  enum class Kind : u8 { reg, variable, label, function };
  Kind kind = Kind::variable;
  std::string_view name{};
  Space space = Space::generic;
  Type type{};
  u64 bytes = 0;
  u32 alignment = 1;
  bool external = false;
  /// A label's statement, or the place of a function or a global variable in its module's list.
  u32 index = 0;
  std::string initial{};  ///< The leading bytes of a variable. The rest are zero.
  std::vector<Relocation> relocations{};
  std::vector<std::string_view> targets{};  ///< Of a `.branchtargets` label.
};

struct Operand {
  enum class Kind : u8 { name, integer, f32, f64, list, address, sink };
  Kind kind = Kind::name;
  bool negated = false;
  std::string_view name{};         ///< Empty in an absolute address.
  const Symbol* symbol = nullptr;  ///< Null for a special register.
  u64 bits = 0;                    ///< A literal, or the offset that is added to a name.
  std::vector<Operand> items{};    ///< Of "{a, b}", "(a, b)" and "a|b".
};

struct Statement {
  u32 line = 0;
  std::string_view mnemonic{};  ///< "ld.global.f32".
  std::optional<Operand> guard{};
  std::vector<Operand> operands{};
};

/// What an entry's directives ask of a launch. Zeros ask nothing.
struct LaunchBounds {
  u32 max_threads = 0;
  std::array<u32, 3> required_threads{};
  std::array<u32, 3> required_cluster{};
};

struct Function {
  Symbol symbol{};
  bool entry = false;
  std::vector<Symbol> results{};
  std::vector<Symbol> parameters{};
  LaunchBounds bounds{};
  std::string_view body{};  ///< From its opening brace. Empty if the function is only declared.
  u32 line = 0;             ///< Of that brace.
};

struct Body {
  std::deque<Symbol> symbols;
  std::vector<Statement> statements;
};

/// The declarations at module scope. Bodies are parsed only when a kernel needs them.
struct Declarations {
  std::deque<Symbol> globals;  ///< Global and constant variables.
  std::deque<Symbol> shared;
  std::deque<Function> functions;
  std::deque<std::string> numbered_names;  ///< Those that "name<N>" declares, which the text does not spell.

  [[nodiscard]] const Symbol* find(std::string_view name) const noexcept;
};

// Both throw `Unreadable`.
Declarations parse_declarations(std::string_view text);
Body parse_body(const Function& function, const Declarations& module);

}  // namespace barecuda::sim::ptx
