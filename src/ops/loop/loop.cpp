#include <barecuda/embedded/loop.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/ops/loop.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "core/core.hpp"
#include "kernels-embedded/loop/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

void advance(const Stream& stream, const AnyView& token, const AnyView& tokens, const AnyView& positions,
             const AnyView& running, const AdvanceOptions& options) {
  Call call(stream, "advance");
  const Integers stop_tokens = options.stop_tokens.value_or(0);
  const Operand& stops = call.input("stop_tokens", stop_tokens);
  const Operand& prompts = call.input("prompt_lengths", options.prompt_lengths);
  const Operand& limits = call.input("max_lengths", options.max_lengths);
  const Operand& chosen = call.state("token", token, int32s);
  const Operand& history = call.state("tokens", tokens, int32s);
  const Operand& places = call.state("positions", positions, int32s);
  const Operand& lengths = call.optional_state("lengths", options.lengths, int32s);
  const Operand& flag = call.output("running", running, int32s);
  call.require_rank(history, 1);
  const Shape shape = axes_of(history.shape(), 0, history.rank() - 1);
  for (const Operand* each : {&chosen, &places, &lengths})
    call.require_shape(*each, each->rank() == history.rank() ? joined(shape, {1}) : shape, history);
  for (const Operand* each : {&prompts, &limits}) call.require_leading_axes(*each, shape, history);
  call.require_one_element(flag);
  (void)call.begin();  // Even with no sequences, the flag is written.

  const Size size = Size::of(call, Axes(history));
  const std::size_t stop_count = stops.given() ? stops.view().size() : options.stop_tokens.has_value();
  call.require_at_most(static_cast<std::int64_t>(stop_count), "stop tokens");
  const AdvanceArguments a{.sequences = static_cast<std::uint32_t>(size.rows),
                           .capacity = static_cast<int>(size.columns),
                           .stop_token_count = static_cast<std::uint32_t>(stop_count),
                           .running = static_cast<int*>(running.data()),
                           .prompt_lengths = one_for_each(options.prompt_lengths, prompts, shape),
                           .max_lengths = one_for_each(options.max_lengths, limits, shape),
                           .stop_tokens = {stop_tokens.number(), Axes(stops).elements()},
                           .token = Axes(chosen).elements(),
                           .tokens = rows_of(history),
                           .positions = Axes(places).elements(),
                           .lengths = Axes(lengths).elements()};
  const std::int64_t threads =
      std::clamp<std::int64_t>(round_up(size.rows, warp_threads), warp_threads, map_threads);
  call.launch({detail::AreasOf<detail::LoopKernels>::loop, "loop_advance"}, {.block = threads}, a);
}

struct Channel::State {
  State(const Stream& stream, std::size_t capacity)
      : gpu(stream.gpu()),
        memory(std::make_shared<detail::PinnedBlock>(detail::state_of(stream),
                                                     sizeof(ChannelHeader) + capacity * sizeof(ChannelSlot))),
        view(detail::Internals::view(memory, memory->data(), detail::element_of<std::int64_t>,
                                     {1 + capacity})),
        header(static_cast<ChannelHeader*>(view.data())),
        slots(reinterpret_cast<ChannelSlot*>(header + 1), capacity) {
    values.reserve(capacity);
    clear(capacity);
  }

  void begin_wait(std::string_view what) const { detail::begin_wait(*detail::state_of(gpu).device, what); }

  void clear(std::size_t used_slots) {
    std::ranges::fill(slots.first(used_slots), ChannelSlot{});
    header->sent = 0;
    std::atomic_ref(header->stopped).store(0);
    values.clear();
    received = 0;
  }

  /// Copies the slots that have been filled, and gives the values of the sends that this completes.
  std::span<const int> collect() {
    const std::size_t first = received;
    while (values.size() < slots.size()) {
      const ChannelSlot slot = std::atomic_ref(slots[values.size()]).load(std::memory_order_relaxed);
      if (slot.end == 0) break;
      values.push_back(slot.value);
      if (values.size() == slot.end) received = values.size();
    }
    return std::span(values).subspan(first, received - first);
  }

  Gpu gpu;
  std::shared_ptr<detail::PinnedBlock> memory;
  AnyView view;  ///< Kernels reach pinned memory at its host address.
  ChannelHeader* header;
  std::span<ChannelSlot> slots;
  std::vector<int> values;  ///< It never moves, since callers hold spans of it.
  std::size_t received = 0;
};

Channel Channel::create(const Stream& stream, Extent capacity) {
  Call(stream, "Channel").require_at_most(capacity, "values");
  return Channel(std::make_shared<State>(stream, static_cast<std::size_t>(capacity.value())));
}

std::span<const int> Channel::receive() const {
  State& state = *state_;
  state.begin_wait("Channel::receive");
  for (bool finished = false;; finished = state.memory->idle(false)) {
    if (const std::span<const int> arrived = state.collect(); !arrived.empty() || finished) return arrived;
    if (state.gpu.options().sleeping_waits) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

void Channel::stop() const noexcept { std::atomic_ref(state_->header->stopped).store(1); }

void Channel::reset() const {
  state_->begin_wait("Channel::reset");
  state_->memory->wait(true);
  state_->clear(state_->header->sent);
}

void send(const Stream& stream, const AnyView& values, const Channel& channel, const SendOptions& options) {
  Call call(stream, "send");
  const Operand& sent = call.input("values", values, int32s);
  const Channel::State& state = *channel.state_;
  call.state("channel", state.view, Types::all());
  const Operand& flag = call.optional_state("running", options.running, int32s);
  call.require_one_element(flag);
  const std::size_t capacity = state.slots.size();
  if (values.size() > capacity)
    call.refuse("values has shape ", values.shape(), " but the channel holds ", capacity,
                "; create a larger one");
  if (!call.begin() || (values.empty() && !flag.given())) return;

  const SendArguments a{.header = state.header,
                        .slots = state.slots.data(),
                        .capacity = static_cast<std::uint32_t>(capacity),
                        .count = static_cast<std::uint32_t>(values.size()),
                        .running = static_cast<int*>(options.running.data()),
                        .values = Axes(sent).elements()};
  call.launch({detail::AreasOf<detail::LoopKernels>::loop, "loop_send"}, {.block = send_threads}, a);
}

}  // namespace barecuda::ops
