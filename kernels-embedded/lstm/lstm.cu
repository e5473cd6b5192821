// The recurrence of an LSTM. The products with the inputs have been done for all steps at once.
//
// A step is too little work to hide a launch, or even a read of the weights. So the persistent kernels keep
// the recurrent weights on the SMs for the whole sequence, and a step passes on only the hidden state.
#include <barecuda/device/activations.cuh>
#include <barecuda/device/reduce.cuh>

#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// Input, forget, candidate and output.
using Gates = Values<lstm_gates>;

BARECUDA_DEVICE float element_or_zero(const Rows& operand, uint32_t row, uint32_t column) {
  return operand.data == nullptr ? 0 : load_as_float(operand.type, operand.row(row) + column * operand.step);
}

BARECUDA_DEVICE void store_element(const Rows& operand, uint32_t row, uint32_t column, float value) {
  if (operand.data != nullptr) store_as(operand.type, operand.row(row) + column * operand.step, value);
}

BARECUDA_DEVICE Gates load_bias(const LstmDirection& d, uint32_t units, uint32_t unit) {
  const Singles<lstm_gates> access({.thread = unit, .threads = units, .columns = lstm_gates * units});
  const auto first = access.fetch(d.input_bias, d.input_bias.data);
  const Gates second = access.fetch(d.recurrent_bias, d.recurrent_bias.data).values();
  Gates bias = first.values();
#pragma unroll
  for (int gate = 0; gate < lstm_gates; ++gate) bias[gate] += second[gate];
  return bias;
}

BARECUDA_DEVICE Gates load_gates(const float* first, uint32_t units) {
  Gates gates;
#pragma unroll
  for (int gate = 0; gate < lstm_gates; ++gate) gates[gate] = load_global<float>(first + gate * units);
  return gates;
}

BARECUDA_DEVICE int length_of(const LstmSizes& sizes, uint32_t sequence) {
  return min(max(load_int(sizes.lengths, sequence, INT32_MAX), 0), sizes.steps);
}

/// Updates the cell, and returns the hidden value as `type` stores it, which is what the next step reads.
BARECUDA_DEVICE float update(const Gates& gates, float& cell, Type type) {
  cell = sigmoid(gates[1]) * cell + sigmoid(gates[0]) * tanhf(gates[2]);
  const float hidden = sigmoid(gates[3]) * tanhf(cell);
  const float half = unpack_pair<Half>(pack_pair<Half>(hidden, 0)).x;
  const float bfloat = unpack_pair<BFloat16>(pack_pair<BFloat16>(hidden, 0)).x;
  return type == Type::f32 ? hidden : type == Type::f16 ? half : bfloat;
}

BARECUDA_DEVICE void run_step(const LstmStepArguments& a) {
  const LstmDirection& d = a.direction;
  const Place place = Place::in(a.tiling);
  const uint32_t sequence = place.row, units = a.sizes.units,
                 unit = place.chunk * place.threads + place.thread;
  follow_earlier_kernels();
  if (unit >= place.columns) return;

  const int length = length_of(a.sizes, sequence);
  const bool active = a.step < length;
  const uint32_t row = sequence * a.sizes.steps + (d.reversed && active ? length - 1 - a.step : a.step);
  Gates gates = load_gates(d.input_sums + uint64_t{row} * lstm_gates * units + unit, units);
  Gates recurrent{};
  if (a.recurrent_sums != nullptr)
    recurrent = load_gates(a.recurrent_sums + uint64_t{sequence} * lstm_gates * units + unit, units);
  const Gates bias = load_bias(d, units, unit);
  float cell = element_or_zero(d.cell, sequence, unit);
#pragma unroll
  for (int gate = 0; gate < lstm_gates; ++gate) gates[gate] += recurrent[gate] + bias[gate];
  const float hidden = active ? update(gates, cell, d.out.type) : element_or_zero(d.hidden, sequence, unit);
  store_element(d.out, row, unit, active ? hidden : 0);
  store_element(a.next_hidden, sequence, unit, hidden);
  store_element(a.next_cell, sequence, unit, cell);
}

/// A thread's part of the recurrent weights: every `lanes`-th column of the four rows of one unit.
template <Residence residence>
class ResidentWeights {
 public:
  BARECUDA_DEVICE ResidentWeights(const Rows& weights, uint32_t units, uint32_t unit, const Place& columns,
                                  float4* shared)
      : shared_(shared + threadIdx.x) {
    const Singles<residence.columns()> access(columns);
#pragma unroll
    for (int gate = 0; gate < lstm_gates; ++gate) {
      const auto values =
          access.fetch(weights, weights.data + (gate * units + unit) * weights.stride).values();
#pragma unroll
      for (int i = 0; i < residence.columns(); ++i) {
        if (i < residence.in_registers) {
          registers_[i][gate] = values[i];
        } else {
          reinterpret_cast<float*>(shared_ + (i - residence.in_registers) * lstm_threads)[gate] = values[i];
        }
      }
    }
  }

  /// `hidden` is this lane's columns of the state, in shared memory.
  BARECUDA_DEVICE Gates times(const float* hidden) const {
    Gates sums{};
#pragma unroll
    for (int first = 0; first < residence.columns(); first += 4) {
      const float4 four = *reinterpret_cast<const float4*>(hidden + first);
      const float values[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Gates weights = column(first + i);
#pragma unroll
        for (int gate = 0; gate < lstm_gates; ++gate) sums[gate] = fmaf(weights[gate], values[i], sums[gate]);
      }
    }
    return sums;
  }

 private:
  BARECUDA_DEVICE Gates column(int index) const {
    if (index < residence.in_registers) return registers_[index];
    const float4 gates = shared_[(index - residence.in_registers) * lstm_threads];
    return {{gates.x, gates.y, gates.z, gates.w}};
  }

  Gates registers_[residence.in_registers];
  float4* shared_;
};

/// A value and the number of its step travel in one word, so a reader that sees the number has the value,
/// with no fence or barrier. Two sets of mailboxes are enough: a CTA can post step n + 2 only after every
/// other has posted step n + 1, which each does after reading step n.
BARECUDA_DEVICE void post(uint64_t* mailbox, uint32_t step, float value) {
  const uint64_t word = uint64_t{step + 1} << 32 | __float_as_uint(value);
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(mailbox), "l"(word) : "memory");
}

BARECUDA_DEVICE float collect(const uint64_t* mailbox, uint32_t step) {
  uint64_t word;
  do {
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(mailbox) : "memory");
  } while (uint32_t(word >> 32) != step + 1);
  return __uint_as_float(uint32_t(word));
}

template <Residence residence>
BARECUDA_DEVICE void run_sequence(const LstmSequenceArguments& a) {
  constexpr int prefetch_steps = 8;
  extern __shared__ float4 shared[];
  const Division block = a.team_blocks.divide(blockIdx.x);
  const uint32_t team = a.first_team + block.quotient;
  const LstmDirection& d = a.directions[team >= a.sizes.batch];
  const uint32_t sequence = team >= a.sizes.batch ? team - a.sizes.batch : team;
  const uint32_t units = a.sizes.units, lanes = a.lanes, lane = threadIdx.x & (lanes - 1);
  const int lane_bits = __ffs(lanes) - 1;
  const uint32_t own_unit = (block.remainder * lstm_threads + threadIdx.x) >> lane_bits;
  const uint32_t unit = min(own_unit, units - 1);  // Spare threads repeat the last unit, and store nothing.
  const bool stores = lane == 0 && own_unit < units;

  float* states = reinterpret_cast<float*>(shared + residence.in_shared * lstm_threads);
  const uint32_t state_floats = lanes * residence.pitch();
  const auto slot_of = [&](uint32_t column) {
    return (column & (lanes - 1)) * residence.pitch() + (column >> lane_bits);
  };
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < 2 * state_floats; i += lstm_threads) states[i] = 0;
  __syncthreads();
  wait_for_earlier_kernels();

#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < units; i += lstm_threads)
    states[slot_of(i)] = element_or_zero(d.hidden, sequence, i);
  const int length = length_of(a.sizes, sequence);
#pragma unroll 1
  for (int step = length; step < a.sizes.steps && stores; ++step)
    store_element(d.out, sequence * a.sizes.steps + step, unit, 0);
  if (length == 0) return;

  const ResidentWeights<residence> weights(d.recurrent_weights, units, unit,
                                           {.thread = lane, .threads = lanes, .columns = units}, shared);
  const Gates bias = load_bias(d, units, unit);
  float cell = element_or_zero(d.cell, sequence, unit);
  float hidden = 0;
  const int direction = d.reversed ? -1 : 1;
  const uint32_t first_row = sequence * a.sizes.steps + (d.reversed ? length - 1 : 0);
  const float* input_sums = d.input_sums + uint64_t{first_row} * lstm_gates * units + unit;
  const int input_step = direction * lstm_gates * int(units);
  char* out = d.out.row(first_row) + unit * d.out.step;
  __syncthreads();

#pragma unroll 1
  for (int step = 0; step < length; ++step, input_sums += input_step, out += direction * d.out.stride) {
    const Gates inputs = load_gates(input_sums, units);
    if (step < length - prefetch_steps) {
#pragma unroll
      for (int gate = 0; gate < lstm_gates; ++gate)
        prefetch_to_l2(input_sums + prefetch_steps * input_step + gate * units);
    }
    Gates gates = weights.times(states + step % 2 * state_floats + lane * residence.pitch());
#pragma unroll 1
    for (int mask = lanes / 2; mask > 0; mask /= 2) {
      const Gates others = shuffle_xor(gates, mask);
#pragma unroll
      for (int gate = 0; gate < lstm_gates; ++gate) gates[gate] += others[gate];
    }
#pragma unroll
    for (int gate = 0; gate < lstm_gates; ++gate) gates[gate] += inputs[gate] + bias[gate];
    hidden = update(gates, cell, d.out.type);

    float* next = states + (step + 1) % 2 * state_floats;
    uint64_t* mailboxes = a.mailboxes + (2 * team + step % 2) * units;
    if (stores && a.mailboxes == nullptr) next[slot_of(unit)] = hidden;
    if (stores && a.mailboxes != nullptr) post(mailboxes + unit, step, hidden);
    if (stores) store_as(d.out.type, out, hidden);
    if (a.mailboxes != nullptr) {
#pragma unroll 1
      for (uint32_t i = threadIdx.x; i < units; i += lstm_threads)
        next[slot_of(i)] = collect(mailboxes + i, step);
    }
    __syncthreads();
  }
  if (!stores) return;
  store_element(d.hidden, sequence, unit, hidden);
  store_element(d.cell, sequence, unit, cell);
}

BARECUDA_OPERATION_ENTRY(lstm_step, map_threads, LstmStepArguments, run_step)
BARECUDA_OPERATION_ENTRY(lstm_light, lstm_threads, LstmSequenceArguments, run_sequence<light_residence>)
BARECUDA_OPERATION_ENTRY(lstm_heavy, lstm_threads, LstmSequenceArguments, run_sequence<heavy_residence>)

}  // namespace barecuda::frame
