#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// Each operand has a row for each sequence, but for `stop_tokens` and `running`.
struct AdvanceArguments {
  uint32_t sequences = 0;
  int capacity = 0;
  uint32_t stop_token_count = 0;
  int* running = nullptr;
  RowInteger prompt_lengths{};
  RowInteger max_lengths{};
  RowInteger stop_tokens{};  ///< A row for each.
  Rows token{};
  Rows tokens{};
  Rows positions{};
  Rows lengths{};
};

/// A channel is pinned host memory: this header, and then a slot for each value.
struct alignas(8) ChannelHeader {
  uint32_t sent;
  uint32_t stopped;
};

/// One store fills a slot, so the host can tell that its value has arrived, and the GPU needs no fence.
struct alignas(8) ChannelSlot {
  int value;
  uint32_t end;  ///< The number of values once all of its `send` have arrived, or 0 in an empty slot.
};

struct SendArguments {
  ChannelHeader* header = nullptr;
  ChannelSlot* slots = nullptr;
  uint32_t capacity = 0;
  uint32_t count = 0;
  int* running = nullptr;
  Rows values{};  ///< Each is a row.
};

inline constexpr int send_threads = 32;

}  // namespace barecuda::frame
