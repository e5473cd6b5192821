// The warp-wide matrix instructions. The arithmetic of `mma` is in tensor_core.cpp.
#include <cstring>

#include "sim/ptx/instructions/access.hpp"
#include "sim/ptx/instructions/numbers.hpp"
#include "sim/ptx/instructions/tensor_core.hpp"

namespace barecuda::sim::ptx {
namespace {

constexpr u32 matrix_row_bytes = 16;

/// A register holds an 8 x 8 matrix of halves row by row, with four lanes to a row.
Lanes transposed(const Lanes& fragment) noexcept {
  const auto from = std::bit_cast<std::array<u16, 64>>(fragment);
  std::array<u16, 64> to;
  for (u32 row = 0; row < 8; ++row) {
    for (u32 column = 0; column < 8; ++column) to[row * 8 + column] = from[column * 8 + row];
  }
  return std::bit_cast<Lanes>(to);
}

/// Each of the first `8 * count` lanes gives the address of one row. `flags` says whether to transpose.
template <Intent intent>
void transfer_matrices(Warp& warp, const Operation& operation, Mask active) {
  if (!whole_warp_present(warp, active)) return;
  const Mask rows = all_lanes >> (warp_size - 8 * operation.count);
  Located located;
  locate(warp, address_in(operation), rows, matrix_row_bytes, intent, located);
  if (located.shared != rows)
    throw Fault{first_lane(rows & ~located.shared), "its address is not in shared memory"};
  Mask changing = 0;
  for (u32 i = 0; i < operation.count; ++i) {
    Lanes& reg = warp[operation.values[1 + i].low];
    Lanes fragment = intent == Intent::write && operation.flags != 0 ? transposed(reg) : reg;
    for (u32 row = 0; row < 8; ++row) {
      std::byte* memory = located.at[8 * i + row];
      u32* quad = &fragment[std::size_t{4} * row];
      if constexpr (intent == Intent::read) {
        std::memcpy(quad, memory, matrix_row_bytes);
      } else {
        if (std::memcmp(memory, quad, matrix_row_bytes) != 0) changing |= 1U << (8 * i + row);
        std::memcpy(memory, quad, matrix_row_bytes);
      }
    }
    if constexpr (intent == Intent::read) reg = operation.flags != 0 ? transposed(fragment) : fragment;
  }
  Cluster& cluster = *warp.cluster;
  if constexpr (intent == Intent::read) {
    cluster.shadow.read(warp, rows, located.shared_offset, matrix_row_bytes);
  } else {
    cluster.shadow.write(warp, rows, located.shared_offset, matrix_row_bytes, changing);
  }
  // The warp as a whole made the access, so none of its lanes can race with it afterwards.
  cluster.order.synchronise_lanes(warp.index, all_lanes);
}

void take_matrix_form(Decoder& d) {
  for (const std::string_view modifier : {"sync", "aligned", "m8n8", "b16"}) d.choose({modifier});
}

template <Intent intent>
void decode_matrix_transfer(Decoder& d) {
  constexpr bool loading = intent == Intent::read;
  take_matrix_form(d);
  const u32 count = 1U << d.choose({"x1", "x2", "x4"});
  const Address address = d.address(loading ? 1 : 0, d.take_space());
  std::vector<Value> registers;
  for (const Operand& item : d.items(loading ? 0 : 1))
    registers.push_back(loading ? d.destination(item, type::b32) : d.source(item, type::b32));
  if (registers.size() != count) d.unsupported();
  Operation& operation = emit_access(d, transfer_matrices<intent>, address, registers);
  operation.count = static_cast<u8>(count);
  operation.flags = d.take("trans") ? 1 : 0;
}

void decode_movmatrix(Decoder& d) {
  take_matrix_form(d);
  d.choose({"trans"});
  const Handler handler = [](Warp& warp, const Operation& operation, Mask active) {
    if (whole_warp_present(warp, active))
      warp[operation.values[0].low] = transposed(warp[operation.values[1].low]);
  };
  d.assign(0, d.produce(handler, type::b32, {d.source(1, type::b32)}), type::b32);
}

void decode_mma(Decoder& d) {
  for (const std::string_view modifier : {"sync", "aligned", "row", "col"}) d.choose({modifier});
  // The lower half of a 16-row product stands in for an 8-row one.
  const bool eight_rows = d.take("m8n8k16");
  const u32 k = eight_rows ? 16 : 4U << d.choose({"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32"});
  const Type sums = d.take_type();
  Product product{d.take_type(), d.take_type(), k, sums == type::f16, d.take("satfinite")};
  const std::size_t b_registers = k * product.a.bits / 128;
  const std::size_t c_registers = eight_rows || product.half_sums ? 2 : 4;
  if (d.take_type() != sums || b_registers > 2 || d.items(0).size() != c_registers ||
      d.items(1).size() != (eight_rows ? 1 : 2 * b_registers) || d.items(2).size() != b_registers ||
      d.items(3).size() != c_registers)
    d.unsupported();

  auto& values = product.values;
  const Type word = sums == type::f32 ? sums : type::b32;
  for (std::size_t i = 0; i < d.items(1).size(); ++i) values[mma_a + i] = d.source(d.items(1)[i], type::b32);
  for (std::size_t i = 0; i < b_registers; ++i) values[mma_b + i] = d.source(d.items(2)[i], type::b32);
  for (u32 i = 0; i < 4; ++i) {
    if (product.half_sums) {
      values[mma_c + i] =
          emit_widening(d, shifted_right(d, d.source(d.items(3)[i / 2], word), i % 2 * 16), sums);
    } else if (i < c_registers) {
      values[mma_c + i] = d.source(d.items(3)[i], word);
    }
  }
  for (u32 i = 0; i < 4; ++i)
    values[mma_d + i] =
        product.half_sums || i >= c_registers ? d.temporary(word) : d.destination(d.items(0)[i], word);
  emit_tensor_core_product(d, product);
  for (std::size_t i = 0; product.half_sums && i < 2; ++i) {
    d.assign(d.items(0)[i],
             pack_halves(d, emit_narrowing(d, values[mma_d + 2 * i], sums),
                         emit_narrowing(d, values[mma_d + 2 * i + 1], sums)),
             word);
  }
}

}  // namespace

std::span<const Opcode> matrix_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({
      {"ldmatrix", decode_matrix_transfer<Intent::read>},
      {"stmatrix", decode_matrix_transfer<Intent::write>},
      {"movmatrix", decode_movmatrix},
      {"mma", decode_mma},
  });
  return opcodes;
}

}  // namespace barecuda::sim::ptx
