#include "base/text.hpp"
#include "sim/ptx/decoder.hpp"
#include "sim/ptx/reader.hpp"

namespace barecuda::sim::ptx {
namespace {

using detail::cat;

/// Time follows the instructions that the warp has executed, so that it is the same in every run. It passes
/// as quickly as if each had waited for memory, which makes a deliberate delay cheap.
constexpr u64 cycles_per_instruction = 256;

void read_clock(Warp& warp, const Operation& operation, Mask active) {
  const u64 now = warp.instructions * cycles_per_instruction;
  Lanes half;
  half.fill(static_cast<u32>(now));
  warp.write(operation.values[0].low, half, active);
  half.fill(static_cast<u32>(now >> 32U));
  warp.write(operation.values[0].high, half, active);
}

template <class T>
struct Identity {
  T operator()(T value) const { return value; }
};

void copy_predicate(Warp& warp, const Operation& operation, Mask active) {
  warp.write_predicate(operation.values[0].low, warp.predicates[operation.values[1].low], active);
}

void require_fit(const Symbol& reg, Type type) {
  if (reg.type.is_predicate() != type.is_predicate() || reg.bytes != reg.type.bytes() ||
      (type.wide() && !reg.type.wide()))
    throw Unreadable(
        cat("the simulator cannot use the register '", reg.name, "' with this instruction's type"));
}

}  // namespace

const Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) throw Unreadable("the instruction has too few operands");
  return statement_->operands[index];
}

std::span<const Operand> Decoder::items(std::size_t index) const {
  const Operand& whole = operand(index);
  return whole.kind == Operand::Kind::list ? std::span(whole.items) : std::span(&whole, 1);
}

u32 Decoder::literal(std::size_t index) const {
  if (operand(index).kind != Operand::Kind::integer) unsupported();
  return static_cast<u32>(operand(index).bits);
}

Value Decoder::source(const Operand& from, Type type) {
  switch (from.kind) {
    case Operand::Kind::name: break;
    case Operand::Kind::list:
      if (from.items.size() != 1) unsupported();
      return source(from.items[0], type);
    case Operand::Kind::address:
    case Operand::Kind::sink: unsupported();
    default: {
      if (type.is_predicate())
        return from.bits != 0 ? Value{} : compute([](bool yes) { return !yes; }, Value{});
      const u64 bits = literal_bits(from, type);
      return constant(type.wide() ? bits : static_cast<u32>(bits));
    }
  }
  const Value value = named_value(from, type);
  if (from.negated && type.is_predicate()) return compute([](bool a) { return !a; }, value);
  return whole_address({.base = value, .offset = from.bits});
}

Value Decoder::whole_address(const Address& address) {
  if (address.offset == 0) return address.base;
  return compute([](u64 a, u64 b) { return a + b; }, address.base, constant(address.offset));
}

Value Decoder::named_value(const Operand& from, Type type) {
  if (from.symbol == nullptr) {
    if (type.is_predicate())
      throw Unreadable(cat("the simulator does not know the predicate '", from.name, "'"));
    if (from.name == "%clock" || from.name == "%clock64" || from.name == "%globaltimer" ||
        from.name == "%globaltimer_lo")
      return produce(read_clock, type::b64, {});
    if (const auto special = special_register(from.name))
      return {linker.preset(special->argument, special->source)};
    throw Unreadable(
        cat("'", from.name, "' is not declared, or is a special register that the simulator lacks"));
  }
  if (from.symbol->kind == Symbol::Kind::reg) {
    require_fit(*from.symbol, type);
    return registers_.rows_of(*from.symbol, false);
  }
  if (from.symbol->kind == Symbol::Kind::label || type.is_predicate()) unsupported();
  return variable_address(*from.symbol);
}

Value Decoder::variable_address(const Symbol& variable) {
  if (const auto found = frame_.find(&variable); found != frame_.end())
    return {
        compute([](u32 a, u32 b) { return a + b; }, Value{frame_row}, constant(found->second.offset)).low};
  if (variable.space != Space::parameter) return linker.address_of(variable);
  return constant(
      program_.parameters[static_cast<std::size_t>(&variable - routine.function->parameters.data())].offset);
}

Address Decoder::address(std::size_t index, Space space) {
  const Operand& at = operand(index);
  if (at.kind != Operand::Kind::address) unsupported();
  if (at.name.empty()) return {space, {}, at.bits};
  if (at.symbol == nullptr || at.symbol->kind != Symbol::Kind::variable) {
    // The parameters of a device function are in its frame.
    const bool in_frame = space == Space::parameter && !routine.function->entry;
    return {in_frame ? Space::local : space, named_value(at, type::b32), at.bits};
  }
  const Symbol& variable = *at.symbol;
  if (const auto found = frame_.find(&variable); found != frame_.end())
    return {Space::local, {frame_row}, found->second.offset + at.bits};
  if (variable.space != Space::parameter) return {variable.space, linker.address_of(variable), at.bits};
  const auto number = static_cast<std::size_t>(&variable - routine.function->parameters.data());
  return {Space::parameter, {}, program_.parameters[number].offset + at.bits};
}

Slot Decoder::slot(const Operand& parameter) const {
  const auto found = frame_.find(parameter.symbol);
  if (found == frame_.end()) throw Unreadable("the simulator passes arguments only in .param variables");
  return found->second;
}

Value Decoder::extend(Value value, Type type) {
  if (type.bytes() >= 4) return value;
  if (!type.is_signed())
    return compute([](u32 a, u32 b) { return a & b; }, value, constant((1U << type.bits) - 1));
  if (type.bits == 8) return compute([](u32 a) { return static_cast<s32>(a << 24U) >> 24; }, value);
  return compute([](u32 a) { return static_cast<s32>(a << 16U) >> 16; }, value);
}

Value Decoder::widen(Value value, bool is_signed) {
  return is_signed ? compute([](s32 a) { return s64{a}; }, value) : Value{value.low};
}

Value Decoder::destination(const Operand& to, Type type) {
  if (to.kind == Operand::Kind::sink) return temporary(type);
  if (to.kind == Operand::Kind::list && to.items.size() == 1) return destination(to.items[0], type);
  if (to.kind != Operand::Kind::name || to.symbol == nullptr || to.symbol->kind != Symbol::Kind::reg)
    throw Unreadable(cat("the destination '", to.name, "' is not a register that the simulator knows"));
  require_fit(*to.symbol, type);
  return registers_.rows_of(*to.symbol, !statement_->guard);
}

void Decoder::assign(const Operand& to, Value value, Type type) {
  if (to.kind == Operand::Kind::list && to.items.size() == 1) return assign(to.items[0], value, type);
  const Value rows = destination(to, type);
  if (to.symbol != nullptr && to.symbol->bytes > type.bytes()) {
    value = extend(value, type);
    if (to.symbol->type.wide()) value = widen(value, type.is_signed());
    type = to.symbol->type;
  }
  copy(rows, value, type);
}

void Decoder::copy(Value to, Value from, Type type) {
  const auto same = [&](Value other) {
    return other.low == from.low && (!type.wide() || other.high == from.high);
  };
  if (same(to)) return;
  if (produced_ && produced_->is_predicate() == type.is_predicate() && produced_->wide() == type.wide() &&
      same(program_.code.back().values[0])) {
    program_.code.back().values[0] = to;
    produced_.reset();
  } else if (type.is_predicate()) {
    emit(copy_predicate, {to, from});
  } else {
    emit(type.wide() ? Lanewise<Identity<u64>>::run : Lanewise<Identity<u32>>::run, {to, from});
  }
}

}  // namespace barecuda::sim::ptx
