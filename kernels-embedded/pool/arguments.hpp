#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// One spatial axis of a pooling.
struct PoolAxis {
  Divisor outputs{};
  int inputs = 0;
  int window = 1;
  int stride = 1;
  int padding = 0;
  int64_t input_stride = 0;  ///< In bytes, as is the next.
  int64_t out_stride = 0;
};

/// A thread takes one output pixel of a group of channels: a packet, or a single one. The rows of `input` and
/// `out` are the images, and their columns are the channels.
struct PoolArguments {
  uint32_t threads = 0;
  bool averages = false;
  bool counts_padding = false;
  bool channels_last =
      false;  ///< Neighbouring threads take neighbouring channels, or else neighbouring pixels.
  Divisor channel_groups{};
  PoolAxis y{};
  PoolAxis x{};
  Rows input{};
  Rows out{};
};

}  // namespace barecuda::frame
