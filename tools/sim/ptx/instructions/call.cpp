// Calls and returns. Each lane has its own stack, so lanes may call different functions, and recursion works.
#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"
#include "sim/ptx/instructions/families.hpp"
#include "sim/ptx/system_calls.hpp"

namespace barecuda::sim::ptx {
namespace {

std::byte* stack_of(Warp& warp, u32 lane) noexcept {
  return warp.local.data() + std::size_t{lane} * warp.cluster->program.stack_bytes;
}

void pass_values(std::byte* to_frame, std::span<const Slot> to, const std::byte* from_frame,
                 std::span<const Slot> from) {
  for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i)
    std::memcpy(to_frame + to[i].offset, from_frame + from[i].offset, std::min(to[i].bytes, from[i].bytes));
}

std::vector<u32> saved_registers(Warp& warp, u32 lane, const Routine& routine) {
  std::vector<u32> saved;
  for (Row row = routine.first_row; row < routine.end_row; ++row) saved.push_back(warp[row][lane]);
  for (Row row = routine.first_predicate; row < routine.end_predicate; ++row)
    saved.push_back(warp.predicates[row]);
  return saved;
}

void restore_registers(Warp& warp, u32 lane, const Routine& routine, const u32* saved) {
  for (Row row = routine.first_row; row < routine.end_row; ++row) warp[row][lane] = *saved++;
  for (Row row = routine.first_predicate; row < routine.end_predicate; ++row)
    warp.write_predicate(row, *saved++, 1U << lane);
}

void call_outside(Warp& warp, u32 lane, std::string_view name, const CallSite& site) {
  std::byte* frame = stack_of(warp, lane) + warp[frame_row][lane];
  std::vector<u64> arguments(site.arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i)
    std::memcpy(&arguments[i], frame + site.arguments[i].offset, std::min(site.arguments[i].bytes, 8U));
  const u64 result = system_call(warp, lane, name, arguments);
  for (const Slot slot : site.results) std::memcpy(frame + slot.offset, &result, std::min(slot.bytes, 8U));
}

/// The value is the function's address, and `immediate` the call site.
void call_function(Warp& warp, const Operation& operation, Mask active) {
  const Program& program = warp.cluster->program;
  const CallSite& site = program.calls[operation.immediate];
  for_each_lane(active, [&](u32 lane) {
    const u64 number = warp.wide(operation.values[0], lane) - first_function_address;
    if (number >= program.routines.size()) throw Fault{lane, "it calls an address that is no function's"};
    const Routine& callee = program.routines[number];
    if (!callee.decoded) return call_outside(warp, lane, callee.function->symbol.name, site);

    const u32 caller_frame = warp[frame_row][lane];
    const u32 frame = round_up(caller_frame + site.caller_frame_bytes, callee.frame_alignment);
    std::vector<Frame>& calls = warp.frames[lane];
    // Every call takes some stack on a GPU, if only for the return address.
    if (frame + callee.frame_bytes + 4 * calls.size() > program.stack_bytes)
      throw Fault{lane, "its stack overflows"};
    pass_values(stack_of(warp, lane) + frame, callee.parameters, stack_of(warp, lane) + caller_frame,
                site.arguments);
    const bool recursive = std::ranges::count(calls, number, &Frame::routine) != 0;
    calls.push_back({static_cast<u32>(number), warp.pc - 1, caller_frame,
                     recursive ? saved_registers(warp, lane, callee) : std::vector<u32>()});
    warp[frame_row][lane] = frame;
    warp.suspend(1U << lane, callee.start, Wait::nothing);
  });
}

void return_to_caller(Warp& warp, const Operation& /*operation*/, Mask active) {
  const Program& program = warp.cluster->program;
  for_each_lane(active, [&](u32 lane) {
    const Frame call = std::move(warp.frames[lane].back());
    warp.frames[lane].pop_back();
    const Routine& callee = program.routines[call.routine];
    pass_values(stack_of(warp, lane) + call.caller_frame,
                program.calls[program.code[call.call].immediate].results,
                stack_of(warp, lane) + warp[frame_row][lane], callee.results);
    if (!call.saved.empty()) restore_registers(warp, lane, callee, call.saved.data());
    warp[frame_row][lane] = call.caller_frame;
    warp.suspend(1U << lane, call.call + 1, Wait::nothing);
  });
}

void decode_call(Decoder& d) {
  d.take("uni");
  const auto slots = [&](std::size_t index) {
    std::vector<Slot> list;
    if (index >= d.operand_count() || d.operand(index).kind != Operand::Kind::list) return list;
    for (const Operand& item : d.items(index)) list.push_back(d.slot(item));
    return list;
  };
  const std::size_t target = d.operand(0).kind == Operand::Kind::list ? 1 : 0;
  const Symbol* named = d.operand(target).symbol;
  const bool direct = named != nullptr && named->kind == Symbol::Kind::function;
  Program& program = d.linker.program;
  for (const Function& function : d.linker.module.functions) {
    if (function.entry || (direct && &function.symbol != named)) continue;
    d.linker.require(function);
    if (function.body.empty() && system_call_communicates(function.symbol.name)) program.communicates = true;
  }
  program.calls.push_back({d.routine.frame_bytes, slots(target + 1), slots(0)});
  d.emit(call_function, {d.source(target, type::b64)}).immediate = program.calls.size() - 1;
}

void decode_exit(Decoder& d) {
  d.emit([](Warp& warp, const Operation&, Mask active) { warp.exit(active); });
  d.never_returns();
}

void decode_ret(Decoder& d) {
  d.take("uni");
  if (d.routine.function->entry) return decode_exit(d);
  d.emit(return_to_caller);
  d.never_returns();
}

}  // namespace

std::span<const Opcode> call_opcodes() {
  static constexpr auto opcodes =
      std::to_array<Opcode>({{"call", decode_call}, {"ret", decode_ret}, {"exit", decode_exit}});
  return opcodes;
}

}  // namespace barecuda::sim::ptx
