#pragma once

#include <unordered_map>

#include "sim/ptx/program.hpp"

namespace barecuda::sim::ptx {

/// Gives rows to the registers of one function. Compilers declare thousands, most of which live for a few
/// instructions. Those share rows, so that a warp's registers stay in the host's cache.
class RegisterAllocator {
 public:
  RegisterAllocator(Program& program, const Body& body);

  /// `overwritten` says that the current statement writes the register in every lane that runs it.
  Value rows_of(const Symbol& reg, bool overwritten);
  /// Rows that last until the end of the current statement.
  Value temporary(Type type);
  /// Rows that nothing else will use.
  Value fresh(Type type);
  void end_statement();

 private:
  struct Lifetime {
    u32 first = 0;
    u32 last = 0;
    std::optional<Value> rows{};
  };
  struct Loan {
    Type type;
    Value rows;
  };

  void note_use(const Operand& operand, u32 statement);
  Value borrow(Type type, u32 until);

  Program& program_;
  u32 statement_ = 0;
  std::unordered_map<const Symbol*, Lifetime> lifetimes_;
  std::vector<u32> labels_up_to_;       ///< For each statement.
  std::vector<std::vector<Loan>> due_;  ///< What each statement gives back.
  std::vector<Row> free_rows_;
  std::vector<Row> free_predicates_;
};

}  // namespace barecuda::sim::ptx
