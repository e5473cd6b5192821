#pragma once

// A kernel in the form that runs. It is decoded once, and shared by every launch and every host thread.

#include <array>
#include <bit>
#include <string>
#include <vector>

#include "sim/ptx/syntax.hpp"

namespace barecuda::sim::ptx {

inline constexpr u32 warp_size = 32;

/// One bit for each lane of a warp.
using Mask = u32;
inline constexpr Mask all_lanes = ~Mask{0};

constexpr u32 first_lane(Mask lanes) noexcept { return static_cast<u32>(std::countr_zero(lanes)); }
constexpr bool has_lane(Mask lanes, u32 lane) noexcept { return (lanes >> lane & 1U) != 0; }

template <class Visit>
void for_each_lane(Mask lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

/// A row of the register file: 32 bits for each lane. The bits above a narrower value mean nothing.
using Lanes = std::array<u32, warp_size>;
/// The number of a row, or of a predicate. Row 0 holds zeros, and predicate 0 is true.
using Row = u16;
/// The row that holds the local address of the current function's frame.
inline constexpr Row frame_row = 1;
inline constexpr Row carry_predicate = 1;

/// Where a value lives. One of 64 bits takes two rows, so that its low half is a value too.
struct Value {
  Row low = 0;
  Row high = 0;
};

struct Warp;
struct Operation;

/// Executes an operation for the `active` lanes, of which there is at least one.
using Handler = void (*)(Warp& warp, const Operation& operation, Mask active);

/// One step of the interpreter. A PTX instruction becomes one operation or several, so that modifiers such as
/// `.ftz` and `.sat` are steps of their own and no handler has to test for them.
struct Operation {
  Handler run = nullptr;
  std::array<Value, 14> values{};  ///< Results first.
  u64 immediate = 0;               ///< An address's offset, a branch's target, or an index into a table.
  Mask guard_flip = 0;
  Row guard = 0;
  Space space = Space::generic;
  Type type{};
  u8 count = 0;            ///< Of words or matrices.
  u8 flags = 0;            ///< The handler's own.
  bool strong = false;     ///< The access is atomic or volatile, and so may race with others like it.
  bool completes = false;  ///< This is the last operation of its instruction.
};

/// The instruction that an operation came from, and where control can go from it.
struct Origin {
  u32 line = 0;
  std::string_view mnemonic{};
  std::vector<u32> targets{};
  bool falls_through = true;
};

/// A parameter or a result, in its function's frame.
struct Slot {
  u32 offset = 0;
  u32 bytes = 0;
};

struct Routine {
  const Function* function = nullptr;
  bool decoded = false;
  u32 start = 0;
  u32 frame_bytes = 0;
  u32 frame_alignment = 1;
  std::vector<Slot> parameters{};
  std::vector<Slot> results{};
  /// Its registers, which a recursive call must save.
  Row first_row = 0, end_row = 0, first_predicate = 0, end_predicate = 0;
};

struct CallSite {
  u32 caller_frame_bytes = 0;
  std::vector<Slot> arguments{};
  std::vector<Slot> results{};
};

/// A row that is filled before a warp starts.
struct Preset {
  using Source = u32 (*)(const Warp& warp, u32 lane, u32 argument);
  Row row = 0;
  u32 argument = 0;
  Source source = nullptr;  ///< Without one, every lane gets the argument.
};

/// Shared variables start here, as on GPUs that reserve the first KiB, so that a null pointer faults.
inline constexpr u32 first_shared_address = 1024;

/// A function's address is no memory's.
inline constexpr u64 first_function_address = u64{0xfff3} << 48U;

struct Program {
  std::vector<Operation> code;
  std::vector<Origin> origins;    ///< One for each operation.
  std::vector<Routine> routines;  ///< One for each function of the module.
  u32 entry = 0;                  ///< Among those.
  std::vector<CallSite> calls;
  std::vector<Preset> presets;
  std::vector<std::string> refusals;  ///< Why an instruction cannot run, for the lane that reaches it.
  std::vector<Slot> parameters;
  u32 rows = 2;
  u32 predicates = 2;
  u32 static_shared_bytes = 0;
  u32 dynamic_shared_address = first_shared_address;
  u32 local_bytes = 0;  ///< The entry's own local variables.
  u32 stack_bytes = 0;
  /// Blocks may observe each other, through atomics or volatile accesses, so their order matters.
  bool communicates = false;
};

/// Decodes an entry and every function that it can call. Throws `Unreadable` for malformed text; an
/// instruction that is merely not implemented faults when a thread reaches it.
Program decode_entry(const Declarations& module, const Function& entry);

}  // namespace barecuda::sim::ptx
