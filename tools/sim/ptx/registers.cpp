#include "sim/ptx/registers.hpp"

#include <limits>
#include <numeric>

namespace barecuda::sim::ptx {
namespace {

Row next_row(u32& count) {
  if (count == std::numeric_limits<Row>::max())
    throw std::length_error("the kernel has more registers than the simulator can hold");
  return static_cast<Row>(count++);
}

}  // namespace

RegisterAllocator::RegisterAllocator(Program& program, const Body& body)
    : program_(program), labels_up_to_(body.statements.size() + 1), due_(body.statements.size() + 1) {
  for (const Symbol& symbol : body.symbols) {
    if (symbol.kind == Symbol::Kind::label) ++labels_up_to_[symbol.index];
  }
  std::partial_sum(labels_up_to_.begin(), labels_up_to_.end(), labels_up_to_.begin());
  for (u32 i = 0; i < body.statements.size(); ++i) {
    const Statement& statement = body.statements[i];
    if (statement.guard) note_use(*statement.guard, i);
    for (const Operand& operand : statement.operands) note_use(operand, i);
  }
}

void RegisterAllocator::note_use(const Operand& operand, u32 statement) {
  for (const Operand& item : operand.items) note_use(item, statement);
  if (operand.symbol != nullptr && operand.symbol->kind == Symbol::Kind::reg)
    lifetimes_.try_emplace(operand.symbol, Lifetime{statement}).first->second.last = statement;
}

Value RegisterAllocator::rows_of(const Symbol& reg, bool overwritten) {
  Lifetime& lifetime = lifetimes_.at(&reg);
  if (!lifetime.rows) {
    // With no label between its first write and its last use, no lane can reach a use without the write.
    const bool brief = overwritten && statement_ == lifetime.first &&
                       labels_up_to_[lifetime.first] == labels_up_to_[lifetime.last];
    lifetime.rows = brief ? borrow(reg.type, lifetime.last) : fresh(reg.type);
  }
  return *lifetime.rows;
}

Value RegisterAllocator::temporary(Type type) { return borrow(type, statement_); }

Value RegisterAllocator::fresh(Type type) {
  if (type.is_predicate()) return {next_row(program_.predicates)};
  return {next_row(program_.rows), type.wide() ? next_row(program_.rows) : Row{0}};
}

Value RegisterAllocator::borrow(Type type, u32 until) {
  std::vector<Row>& free = type.is_predicate() ? free_predicates_ : free_rows_;
  const auto take = [&] {
    if (free.empty()) return next_row(type.is_predicate() ? program_.predicates : program_.rows);
    const Row row = free.back();
    free.pop_back();
    return row;
  };
  const Value rows{take(), type.wide() ? take() : Row{0}};
  due_[until].push_back({type, rows});
  return rows;
}

void RegisterAllocator::end_statement() {
  for (const auto& [type, rows] : due_[statement_++]) {
    (type.is_predicate() ? free_predicates_ : free_rows_).push_back(rows.low);
    if (type.wide()) free_rows_.push_back(rows.high);
  }
}

}  // namespace barecuda::sim::ptx
