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

/// A channel is pinned host memory that starts with these two words. The values follow.
enum ChannelWord : int { channel_count, channel_stop, channel_header_words };

struct SendArguments {
  int* channel = nullptr;
  uint32_t capacity = 0;
  uint32_t count = 0;
  int* running = nullptr;
  Rows values{};  ///< Each is a row.
};

inline constexpr int send_threads = 32;

}  // namespace barecuda::frame
