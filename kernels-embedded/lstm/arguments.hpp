#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

inline constexpr int lstm_gates = 4;
inline constexpr int lstm_threads = 256;

/// How a thread of a persistent kernel holds its columns of the four gates of one hidden unit.
struct Residence {
  int in_registers = 0;
  int in_shared = 0;

  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int columns() const { return in_registers + in_shared; }
  /// Floats between the parts of the hidden state that neighbouring lanes read. It spreads them over the
  /// banks.
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int pitch() const { return columns() + 4; }
  /// The weights, and then two copies of the hidden state.
  [[nodiscard]] constexpr int shared_bytes(int lanes) const {
    return (in_shared * lstm_gates * lstm_threads + 2 * lanes * pitch()) * static_cast<int>(sizeof(float));
  }
};

/// The light one has the shortest step. The heavy one fills an SM, and holds 128 hidden units in one CTA.
inline constexpr Residence light_residence{16, 0};
inline constexpr Residence heavy_residence{51, 13};

/// The rows of `hidden` and `cell` are the sequences, and those of `out` their steps.
struct LstmDirection {
  bool reversed = false;
  const float* input_sums = nullptr;  ///< The products with the inputs, as [batch, steps, 4 * units].
  Rows recurrent_weights{};
  Rows input_bias{};
  Rows recurrent_bias{};
  Rows hidden{};
  Rows cell{};
  Rows out{};
};

struct LstmSizes {
  uint32_t batch = 0;
  int steps = 0;
  uint32_t units = 0;
  Rows lengths{};
};

/// A team of CTAs takes one sequence in one direction through all its steps.
struct LstmSequenceArguments {
  LstmSizes sizes{};
  uint32_t first_team = 0;
  int lanes = 1;  ///< Threads that share a hidden unit: a power of two.
  Divisor team_blocks{};
  uint64_t* mailboxes = nullptr;  ///< Zeros, as [teams, 2, units]. A team of one CTA needs none.
  LstmDirection directions[2]{};  // NOLINT(modernize-avoid-c-arrays): a kernel's parameter
};

/// One step, after a product has multiplied the hidden state. A thread takes one unit of one sequence. It
/// reads the state from `direction`, where a missing one is zeros.
struct LstmStepArguments {
  LstmSizes sizes{};
  RowTiling tiling{};
  int step = 0;
  const float* recurrent_sums = nullptr;  ///< As [batch, 4 * units], or null for zeros.
  LstmDirection direction{};
  Rows next_hidden{};
  Rows next_cell{};
};

}  // namespace barecuda::frame
