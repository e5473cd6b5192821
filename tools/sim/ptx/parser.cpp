#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "sim/ptx/reader.hpp"

namespace barecuda::sim::ptx {
namespace {

std::vector<Symbol> read_parameters(Reader& reader) {
  std::vector<Symbol> parameters;
  if (!reader.take("(") || reader.take(")")) return parameters;
  do {
    const bool in_register = reader.next() == ".reg";
    parameters.push_back(reader.variable(reader.attributes(Space::parameter)));
    if (in_register) parameters.back().kind = Symbol::Kind::reg;
  } while (reader.take(","));
  reader.expect(")");
  return parameters;
}

std::array<u32, 3> read_extents(Reader& reader) {
  std::array<u32, 3> extents{reader.count(), 1, 1};
  for (std::size_t axis = 1; axis < 3 && reader.take(","); ++axis) extents[axis] = reader.count();
  return extents;
}

Function read_function(Reader& reader, bool entry) {
  Function function{.symbol = {.kind = Symbol::Kind::function}, .entry = entry};
  if (!entry) function.results = read_parameters(reader);
  function.symbol.name = reader.next();
  function.parameters = read_parameters(reader);
  while (reader.peek() != "{") {
    const std::string_view directive = reader.next();
    if (directive == ";") return function;
    if (directive == ".pragma") reader.skip_past(";");
    if (directive == ".reqntid") function.bounds.required_threads = read_extents(reader);
    if (directive == ".reqnctapercluster") function.bounds.required_cluster = read_extents(reader);
    if (directive == ".maxntid") {
      const auto [x, y, z] = read_extents(reader);
      function.bounds.max_threads = x * y * z;
    }
  }
  function.line = reader.line();
  function.body = reader.block();
  return function;
}

void declare(Declarations& module, Function function) {
  const auto name = [](const Function& each) { return each.symbol.name; };
  const auto earlier = std::ranges::find(module.functions, function.symbol.name, name);
  function.symbol.index = static_cast<u32>(earlier - module.functions.begin());
  if (earlier == module.functions.end()) {
    module.functions.push_back(std::move(function));
  } else if (!function.body.empty()) {
    *earlier = std::move(function);
  }
}

/// Reads "name" or "name<N>", which declares name0 to name(N-1), and returns N or 0.
u32 read_numbering(Reader& reader) {
  if (!reader.take("<")) return 0;
  const u32 count = reader.count();
  reader.expect(">");
  return count;
}

void declare_variables(Declarations& module, Reader& reader, Symbol variable) {
  constexpr u32 most_numbered = 1U << 16U;
  const u32 count = read_numbering(reader);
  if (count > most_numbered) reader.refuse("this declares too many variables");
  if (variable.space == Space::local || variable.space == Space::parameter)
    reader.refuse("a local variable or a parameter is declared outside any function");
  if (variable.external && variable.space != Space::shared) return;
  const std::string_view stem = variable.name;
  for (u32 number = 0; number < std::max(count, 1U); ++number) {
    if (count != 0) variable.name = module.numbered_names.emplace_back(detail::cat(stem, number));
    variable.index = static_cast<u32>(module.globals.size());
    (variable.space == Space::shared ? module.shared : module.globals).push_back(variable);
  }
}

class BodyParser {
 public:
  BodyParser(const Function& function, const Declarations& module)
      : reader_(function.body, function.line), module_(module) {
    for (const auto* list : {&function.results, &function.parameters}) {
      for (const Symbol& parameter : *list) scopes_[0].names[parameter.name] = &parameter;
    }
  }

  Body parse() && {
    do {
      read_item();
    } while (scope_ != 0);
    // Names are resolved last, because a branch may come before its label.
    for (std::size_t i = 0; i < body_.statements.size(); ++i) {
      Statement& statement = body_.statements[i];
      if (statement.guard) resolve(*statement.guard, scope_of_statement_[i]);
      for (Operand& operand : statement.operands) resolve(operand, scope_of_statement_[i]);
    }
    return std::move(body_);
  }

 private:
  struct Scope {
    std::size_t parent = 0;
    std::unordered_map<std::string_view, const Symbol*> names{};
    std::map<std::string_view, Symbol> numbered{};  ///< Each member is made when it is first named.
  };

  Symbol& define(Symbol symbol, std::size_t scope) {
    Symbol& defined = body_.symbols.emplace_back(std::move(symbol));
    scopes_[scope].names[defined.name] = &defined;
    return defined;
  }

  void read_item() {
    const std::string_view token = reader_.peek();
    if (reader_.take("{")) {
      scopes_.push_back({.parent = scope_});
      scope_ = scopes_.size() - 1;
    } else if (reader_.take("}")) {
      scope_ = scopes_[scope_].parent;
    } else if (token == ".reg" || space_named(token)) {
      read_variables();
    } else if (token == ".loc" || token == ".file") {
      reader_.skip_line();
    } else if (token == ".pragma" || token == ";") {
      reader_.skip_past(";");
    } else {
      read_statement();
    }
  }

  void read_variables() {
    const std::optional<Space> space = space_named(reader_.next());
    Symbol attributes = reader_.attributes(space.value_or(Space::generic));
    if (!space) attributes.kind = Symbol::Kind::reg;
    do {
      Symbol symbol = reader_.variable(attributes);
      symbol.index = read_numbering(reader_);
      if (symbol.index == 0) {
        define(std::move(symbol), scope_);
      } else {
        scopes_[scope_].numbered[symbol.name] = symbol;
      }
    } while (reader_.take(","));
    reader_.expect(";");
  }

  void read_label() {
    const std::string_view name = reader_.next();
    reader_.expect(":");
    Symbol& label = define(
        {.kind = Symbol::Kind::label, .name = name, .index = static_cast<u32>(body_.statements.size())},
        scope_);
    if (reader_.take(".branchtargets")) {
      do {
        label.targets.push_back(reader_.next());
      } while (reader_.take(","));
    } else if (reader_.take(".callprototype") || reader_.take(".calltargets")) {
      reader_.skip_past(";");
    }
  }

  void read_statement() {
    if (Reader ahead = reader_; ahead.next() != "@" && ahead.take(":")) return read_label();
    Statement statement{.line = reader_.line()};
    if (reader_.take("@")) statement.guard = read_simple_operand();
    statement.mnemonic = reader_.mnemonic();
    if (!reader_.take(";")) statement.operands = read_operands(";", true);
    body_.statements.push_back(std::move(statement));
    scope_of_statement_.push_back(scope_);
  }

  std::vector<Operand> read_operands(std::string_view closer, bool compound) {
    std::vector<Operand> operands;
    if (reader_.take(closer)) return operands;
    do {
      operands.push_back(compound ? read_operand() : read_simple_operand());
    } while (reader_.take(","));
    reader_.expect(closer);
    return operands;
  }

  Operand read_operand() {
    using enum Operand::Kind;
    Operand operand;
    if (reader_.take("[")) {
      operand = read_simple_operand();
      operand.kind = address;
      // Textures and tensor maps have coordinates here.
      if (reader_.take(",") && reader_.take("{")) operand.items = read_operands("}", false);
      reader_.skip_past("]");
    } else if (reader_.take("{")) {
      operand = {.kind = list, .items = read_operands("}", false)};
    } else if (reader_.take("(")) {
      operand = {.kind = list, .items = read_operands(")", false)};
    } else {
      operand = read_simple_operand();
    }
    if (reader_.take("|")) return {.kind = list, .items = {operand, read_simple_operand()}};
    return operand;
  }

  Operand read_simple_operand() {
    if (reader_.at_literal()) return reader_.literal();
    if (reader_.take("WARP_SZ")) return {.kind = Operand::Kind::integer, .bits = 32};
    if (reader_.take("_")) return {.kind = Operand::Kind::sink};
    Operand operand{.negated = reader_.take("!")};
    operand.name = reader_.mnemonic();  // "%tid.x" is spelled like one.
    operand.bits = reader_.offset();
    return operand;
  }

  const Symbol* find(std::string_view name, std::size_t scope) {
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    for (;; scope = scopes_[scope].parent) {
      const Scope& names = scopes_[scope];
      if (const auto found = names.names.find(name); found != names.names.end()) return found->second;
      const auto family = names.numbered.find(name.substr(0, digits));
      const std::optional<int> number = detail::parse_count(name.substr(digits));
      if (family != names.numbered.end() && number && static_cast<u32>(*number) < family->second.index) {
        Symbol member = family->second;
        member.name = name;
        return &define(std::move(member), scope);
      }
      if (scope == 0) return module_.find(name);
    }
  }

  void resolve(Operand& operand, std::size_t scope) {
    for (Operand& item : operand.items) resolve(item, scope);
    if (!operand.name.empty()) operand.symbol = find(operand.name, scope);
    if (operand.symbol == nullptr) return;
    for (const std::string_view target : operand.symbol->targets)
      operand.items.push_back({.name = target, .symbol = find(target, scope)});
  }

  Reader reader_;
  const Declarations& module_;
  Body body_;
  std::deque<Scope> scopes_{1};
  std::size_t scope_ = 0;
  std::vector<std::size_t> scope_of_statement_;
};

}  // namespace

const Symbol* Declarations::find(std::string_view name) const noexcept {
  for (const auto* variables : {&globals, &shared}) {
    if (const auto found = std::ranges::find(*variables, name, &Symbol::name); found != variables->end())
      return &*found;
  }
  for (const Function& function : functions) {
    if (function.symbol.name == name) return &function.symbol;
  }
  return nullptr;
}

Declarations parse_declarations(std::string_view text) {
  Declarations module;
  Reader reader(text, 1);
  for (bool external = false; !reader.peek().empty();) {
    if (reader.peek() == "{") {  // A section of debugging information.
      reader.block();
      continue;
    }
    const std::string_view token = reader.next();
    if (token == ".entry" || token == ".func") {
      declare(module, read_function(reader, token == ".entry"));
    } else if (const std::optional<Space> space = space_named(token)) {
      Symbol attributes = reader.attributes(*space);
      attributes.external = external;
      do {
        declare_variables(module, reader, reader.variable(attributes));
      } while (reader.take(","));
    }
    external = token == ".extern";
  }
  return module;
}

Body parse_body(const Function& function, const Declarations& module) {
  return BodyParser(function, module).parse();
}

}  // namespace barecuda::sim::ptx
