// The decoder's walk over a function. Its operands are in operands.cpp.
#include "sim/ptx/decoder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"
#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {
namespace {

/// A GPU allows a thread 512 KiB.
constexpr u64 largest_frame = u64{512} << 10U;

const Opcode* find_opcode(std::string_view name, bool floating) {
  const auto search = [&](std::span<const Opcode> family) -> const Opcode* {
    const auto found = std::ranges::find(family, name, &Opcode::name);
    return found == family.end() ? nullptr : &*found;
  };
  // Arithmetic opcodes such as `add` are in two families, and the type chooses.
  if (const Opcode* found = search(floating ? floating_opcodes() : integer_opcodes())) return found;
  for (const auto family : {move_opcodes, bit_opcodes, comparison_opcodes, conversion_opcodes, memory_opcodes,
                            control_opcodes, call_opcodes, atomic_opcodes, async_opcodes, collective_opcodes,
                            matrix_opcodes, mbarrier_opcodes, texture_opcodes}) {
    if (const Opcode* found = search(family())) return found;
  }
  return nullptr;
}

void refuse_instruction(Warp& warp, const Operation& operation, Mask active) {
  throw Fault{first_lane(active), warp.cluster->program.refusals[operation.immediate]};
}

bool mentions(const Operand& operand, const Symbol* symbol) {
  return operand.symbol == symbol ||
         std::ranges::any_of(operand.items, [&](const Operand& item) { return item.symbol == symbol; });
}

}  // namespace

Decoder::Decoder(Linker& owner, Routine& decoded, const Body& body)
    : linker(owner), routine(decoded), program_(owner.program), body_(body), registers_(owner.program, body) {
  const Function& function = *routine.function;
  if (!function.entry) {
    for (const Symbol& result : function.results) routine.results.push_back(place_in_frame(result));
    for (const Symbol& parameter : function.parameters)
      routine.parameters.push_back(place_in_frame(parameter));
  }
  for (const Symbol& symbol : body.symbols) {
    if (symbol.kind != Symbol::Kind::variable) continue;
    if (symbol.space == Space::local || symbol.space == Space::parameter) place_in_frame(symbol);
    if (symbol.space == Space::local && function.entry)
      program_.local_bytes += static_cast<u32>(symbol.bytes);
    if (symbol.space == Space::shared) linker.address_of(symbol);
  }
}

Slot Decoder::place_in_frame(const Symbol& variable) {
  if (variable.kind == Symbol::Kind::reg)
    throw Unreadable(
        detail::cat("the simulator cannot pass the parameter '", variable.name, "' in a register"));
  const Slot slot{round_up(routine.frame_bytes, variable.alignment), static_cast<u32>(variable.bytes)};
  if (slot.offset + variable.bytes > largest_frame)
    throw Unreadable(detail::cat("'", variable.name, "' does not fit in a thread's local memory"));
  routine.frame_bytes = slot.offset + slot.bytes;
  routine.frame_alignment = std::max(routine.frame_alignment, variable.alignment);
  return frame_[&variable] = slot;
}

void Decoder::decode() {
  const auto here = [&] { return static_cast<u32>(program_.code.size()); };
  routine.start = here();
  routine.first_row = static_cast<Row>(program_.rows);
  routine.first_predicate = static_cast<Row>(program_.predicates);

  const Statement closing{
      .line = body_.statements.empty() ? routine.function->line : body_.statements.back().line,
      .mnemonic = "ret"};
  std::vector<u32> starts;
  for (std::size_t i = 0; i <= body_.statements.size(); ++i) {
    starts.push_back(here());
    statement_ = i < body_.statements.size() ? &body_.statements[i] : &closing;
    decode_statement();
    if (here() != starts.back()) program_.code.back().completes = true;
    registers_.end_statement();
  }
  for (u32 pc = routine.start; pc < here(); ++pc) {
    for (u32& target : program_.origins[pc].targets) program_.code[pc].immediate = target = starts[target];
  }
  routine.end_row = static_cast<Row>(program_.rows);
  routine.end_predicate = static_cast<Row>(program_.predicates);
  routine.decoded = true;
}

void Decoder::decode_statement() {
  modifiers_ = detail::split(statement_->mnemonic, '.');
  opcode_ = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
  guard_ = 0;
  guard_flip_ = 0;
  produced_.reset();
  std::size_t start = program_.code.size();
  try {
    set_guard();
    start = program_.code.size();
    const std::optional<Type> last = modifiers_.empty() ? std::nullopt : Type::parse(modifiers_.back());
    const Opcode* opcode = find_opcode(opcode_, last && last->is_floating());
    if (opcode == nullptr) unsupported();
    opcode->decode(*this);
    if (!modifiers_.empty()) unsupported();
  } catch (const Unreadable& refusal) {
    program_.code.resize(start);
    program_.origins.resize(start);
    emit(refuse_instruction).immediate = program_.refusals.size();
    program_.refusals.emplace_back(refusal.what());
  }
}

void Decoder::set_guard() {
  if (!statement_->guard) return;
  Operand guard = *statement_->guard;
  const bool negated = std::exchange(guard.negated, false);
  Value predicate = source(guard, type::pred);
  // The guard must hold for all of the instruction's operations, even if one of them writes it.
  if (operand_count() != 0 && mentions(operand(0), guard.symbol))
    predicate = compute([](bool holds) { return holds; }, predicate);
  guard_ = predicate.low;
  guard_flip_ = negated ? all_lanes : 0;
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<u32> Decoder::take_any(std::initializer_list<std::string_view> modifiers) {
  for (u32 i = 0; i < modifiers.size(); ++i) {
    if (take(modifiers.begin()[i])) return i;
  }
  return std::nullopt;
}

u32 Decoder::choose(std::initializer_list<std::string_view> modifiers) {
  const std::optional<u32> chosen = take_any(modifiers);
  if (!chosen) unsupported();
  return *chosen;
}

void Decoder::ignore(std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes)
    std::erase_if(modifiers_, [&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

Type Decoder::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = Type::parse(modifier); type && take(modifier)) return *type;
  }
  unsupported();
}

Space Decoder::take_space() {
  if (take("global")) return Space::global;
  if (take_any({"shared", "shared::cta", "shared::cluster"})) return Space::shared;
  if (take_any({"param", "param::entry", "param::func"})) return Space::parameter;
  if (take("local")) return Space::local;
  return take("const") ? Space::constant : Space::generic;
}

void Decoder::unsupported() const {
  throw Unreadable(detail::cat("the simulator does not implement the instruction '", statement_->mnemonic,
                               "'; give the entry a stand-in with Simulator::define"));
}

Operation& Decoder::emit(Handler handler, std::initializer_list<Value> values) {
  produced_.reset();
  program_.origins.push_back({statement_->line, statement_->mnemonic});
  Operation& operation =
      program_.code.emplace_back(Operation{.run = handler, .guard_flip = guard_flip_, .guard = guard_});
  std::ranges::copy(values, operation.values.begin());
  return operation;
}

Value Decoder::produce(Handler handler, Type result, std::initializer_list<Value> sources) {
  const Value value = temporary(result);
  std::ranges::copy(sources, emit(handler, {value}).values.begin() + 1);
  produced_ = result;
  return value;
}

void Decoder::branches_to(const Operand& label) {
  if (label.symbol == nullptr || label.symbol->kind != Symbol::Kind::label)
    throw Unreadable(detail::cat("'", label.name, "' is not a label"));
  program_.origins.back().targets.push_back(label.symbol->index);
}

void Decoder::never_returns() { program_.origins.back().falls_through = statement_->guard.has_value(); }

}  // namespace barecuda::sim::ptx
