#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/ops/integers.hpp>

#include <limits>
#include <memory>
#include <optional>
#include <span>

namespace barecuda::ops {

struct AdvanceOptions {
  AnyView lengths{};                      ///< Receives each new position plus 1: attention's `key_lengths`.
  std::optional<Integers> stop_tokens{};  ///< One, or a tensor of any number.
  /// This many of a sequence's `tokens` are given. They take the place of `token`, and never stop the
  /// sequence.
  Integers prompt_lengths = 1;
  Integers max_lengths = std::numeric_limits<int>::max();  ///< A sequence also ends when `tokens` is full.
};

/// Ends one pass of a loop that generates tokens. All four tensors hold `i32`.
///
/// `tokens` is [..., capacity], and `positions` [...] says which of them the model has just read. `token`
/// [...] is what it chose. A sequence that has not ended moves on one position, and stores the token there.
/// `token` is left as the one at the position, for the next pass to read. `running`, the flag of `run_while`,
/// becomes whether any sequence goes on. Lengths in the options have the first axes of `token`, each in full
/// or as 1.
BARECUDA_API void advance(const Stream& stream, const AnyView& token, const AnyView& tokens,
                          const AnyView& positions, const AnyView& running,
                          const AdvanceOptions& options = {});

class Channel;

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
  /// With room for `capacity` values between two calls of `reset`.
  static Channel create(const Stream& stream, Extent capacity);

  Channel(const Channel&) = default;
  Channel& operator=(const Channel&) = default;
  ~Channel() = default;

  /// Waits for values that it has not yet given. It gives none once all enqueued work that sends has
  /// finished. The span is good until `reset`. Refused inside a capture or a `HotSection`.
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
