// Generating tokens in a loop that stays on the device, and streaming them to the host.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/ops/integers.hpp>

#include <limits>
#include <memory>
#include <optional>
#include <span>

namespace barecuda::ops {

/// When `advance` ends a sequence, and which of its tokens are given in advance.
struct AdvanceOptions {
  AnyView lengths{};  ///< Receives each new position plus 1: attention's `key_lengths`.
  /// The tokens that end a sequence: one number, or a tensor that lists any number of them.
  std::optional<Integers> stop_tokens{};
  /// How many of a sequence's `tokens` are its prompt. Those are used in place of the chosen `token`, and
  /// never end the sequence.
  Integers prompt_lengths = 1;
  /// A sequence ends when it has this many tokens, or when `tokens` is full.
  Integers max_lengths = std::numeric_limits<int>::max();
};

/// Ends one pass of a loop that generates tokens. All four tensors hold `i32`.
///
/// `tokens` is [..., capacity]. `positions` is [...], and says which of them the model has just read. `token`
/// is [...], and is what the model chose. A sequence that has not ended moves on one position, and stores the
/// token there. `token` is left holding the one at the position, for the next pass to read. `running`, the
/// flag of `run_while`, becomes whether any sequence goes on. Lengths in the options have the leading axes of
/// `token`.
BARECUDA_API void advance(const Stream& stream, const AnyView& token, const AnyView& tokens,
                          const AnyView& positions, const AnyView& running,
                          const AdvanceOptions& options = {});

class Channel;

/// How `send` can end the loop that it is in.
struct SendOptions {
  AnyView running{};  ///< One `i32`, which is cleared once the host has called `stop` or the channel is full.
};

/// Appends the `i32` values to the channel, in row-major order.
BARECUDA_API void send(const Stream& stream, const AnyView& values, const Channel& channel,
                       const SendOptions& options = {});

/// Carries integers from the GPU to the host while the work that sends them is still running. It is a shared
/// handle, and graphs keep its memory alive. One thread receives at a time; any may call `stop`.
class BARECUDA_API Channel {
 public:
  /// Makes a channel with room for `capacity` values between two calls of `reset`.
  static Channel create(const Stream& stream, Extent capacity);

  Channel(const Channel&) = default;
  Channel& operator=(const Channel&) = default;
  ~Channel() = default;

  /// Waits for values that it has not returned before. It returns an empty span once all enqueued work that
  /// sends has finished. The span is good until `reset`. Refused inside a capture or a `HotSection`.
  [[nodiscard]] std::span<const int> receive() const;
  /// Makes the next `send` clear its `running` flag, as will every later one until `reset`.
  void stop() const noexcept;
  /// Waits for the work that sends, then empties the channel for the next run.
  void reset() const;

 private:
  friend void send(const Stream& stream, const AnyView& values, const Channel& channel,
                   const SendOptions& options);
  struct State;
  explicit Channel(std::shared_ptr<State> state) noexcept : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace barecuda::ops
