#pragma once

#include <initializer_list>
#include <span>

#include "sim/ptx/lanewise.hpp"
#include "sim/ptx/linker.hpp"
#include "sim/ptx/memory.hpp"
#include "sim/ptx/registers.hpp"

namespace barecuda::sim::ptx {

/// Turns the statements of one function into operations. For each it calls its opcode's function in
/// instructions/, which takes the modifiers that it understands, reads operands, and says what to compute:
///
///     d.assign(0, d.compute([](u32 a, u32 b) { return a & b; }, d.source(1, type), d.source(2, type)),
///     type);
///
/// A modifier that is left over makes the instruction unsupported, so none is ever ignored by accident.
class Decoder {
 public:
  Decoder(Linker& owner, Routine& decoded, const Body& body);
  void decode();

  // The current statement's modifiers.

  [[nodiscard]] std::string_view opcode() const noexcept { return opcode_; }
  bool take(std::string_view modifier);
  /// Takes the first of these that is there, and returns its position in the list.
  std::optional<u32> take_any(std::initializer_list<std::string_view> modifiers);
  /// As `take_any`, but one of them must be there.
  u32 choose(std::initializer_list<std::string_view> modifiers);
  /// Takes every modifier that starts with one of these.
  void ignore(std::initializer_list<std::string_view> prefixes);
  /// The first type that is left.
  Type take_type();
  Space take_space();
  /// Gives up on the statement. It faults when a thread reaches it.
  [[noreturn]] void unsupported() const;

  // Its operands.

  [[nodiscard]] std::size_t operand_count() const noexcept { return statement_->operands.size(); }
  [[nodiscard]] const Operand& operand(std::size_t index) const;
  /// The items of a list, or the operand alone.
  [[nodiscard]] std::span<const Operand> items(std::size_t index) const;
  [[nodiscard]] u32 literal(std::size_t index) const;
  Value source(const Operand& from, Type type);
  Value source(std::size_t index, Type type) { return source(operand(index), type); }
  /// An 8- or 16-bit integer, widened to 32 bits as its type says.
  Value extend(Value value, Type type);
  /// The upper half that makes a 32-bit integer a 64-bit one.
  Value widen(Value value, bool is_signed);
  Address address(std::size_t index, Space space);
  /// The base plus the offset, for an instruction that has a second address.
  Value whole_address(const Address& address);
  /// A parameter or a result of a call.
  [[nodiscard]] Slot slot(const Operand& parameter) const;
  /// The rows that an operation may write for this operand, once it has read all of its sources.
  Value destination(const Operand& to, Type type);
  /// Stores a value, and extends it if the register is wider than the type.
  void assign(const Operand& to, Value value, Type type);
  void assign(std::size_t index, Value value, Type type) { assign(operand(index), value, type); }

  // What it does.

  Value constant(u64 bits) { return linker.constant(bits); }
  Value temporary(Type type) { return registers_.temporary(type); }
  /// The reference lasts until the next operation is emitted.
  Operation& emit(Handler handler, std::initializer_list<Value> values = {});
  /// Emits a handler whose first value is its one result, and returns that.
  Value produce(Handler handler, Type result, std::initializer_list<Value> sources);
  /// Applies a lambda without captures to each lane. Its types are `bool`, or have 32 or 64 bits.
  template <class Function, class... Values>
  Value compute(Function /*function*/, Values... sources) {
    using Result = typename Lanewise<Function>::Result;
    const Type result = std::is_same_v<Result, bool> ? type::pred
                        : sizeof(Result) == 8        ? type::b64
                                                     : type::b32;
    return produce(Lanewise<Function>::run, result, {sources...});
  }
  /// Says that the last operation may go to this label, which becomes its `immediate`.
  void branches_to(const Operand& label);
  /// Says that lanes which execute the last operation do not reach the next.
  void never_returns();

  Linker& linker;
  Routine& routine;

 private:
  Slot place_in_frame(const Symbol& variable);
  void decode_statement();
  void set_guard();
  Value variable_address(const Symbol& variable);
  Value named_value(const Operand& from, Type type);
  void copy(Value to, Value from, Type type);

  Program& program_;
  const Body& body_;
  RegisterAllocator registers_;
  std::unordered_map<const Symbol*, Slot> frame_;

  const Statement* statement_ = nullptr;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  Row guard_ = 0;
  Mask guard_flip_ = 0;
  /// The type of the last operation's result, while that is a temporary which could as well be a register.
  std::optional<Type> produced_;
};

}  // namespace barecuda::sim::ptx
