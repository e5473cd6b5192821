// The bookkeeping of a loop that generates tokens. Each kernel is one CTA.
#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// Returns whether the sequence goes on. Whether it had ended before follows from its position and its last
/// token, so the loop needs no other state.
BARECUDA_DEVICE bool advance_sequence(const AdvanceArguments& a, uint32_t sequence) {
  const int64_t prompt_length = load_integer(a.prompt_lengths, sequence);
  const int64_t limit = min(load_integer(a.max_lengths, sequence), int64_t{a.capacity});
  const int position = load_int(a.positions, sequence);
  int token = load_int(a.token, sequence);
  if (position < 0 || position >= a.capacity) return false;

  const auto ends = [&](int at, int last) {
    bool stops = false;
#pragma unroll 1
    for (uint32_t i = 0; i < a.stop_token_count; ++i) stops |= load_integer(a.stop_tokens, i) == last;
    return at + 1 >= limit || (stops && at >= prompt_length);
  };
  char* last = a.tokens.row(sequence) + position * a.tokens.step;
  if (const int previous = load_global<int>(last); ends(position, previous)) {
    store_global(a.token.row(sequence), previous);
    return false;
  }
  const int next = position + 1;
  if (next < prompt_length) token = load_global<int>(last + a.tokens.step);
  store_global(last + a.tokens.step, token);
  store_global(a.token.row(sequence), token);
  store_global(a.positions.row(sequence), next);
  if (a.lengths.data != nullptr) store_global(a.lengths.row(sequence), next + 1);
  return !ends(next, token);
}

BARECUDA_DEVICE void advance(const AdvanceArguments& a) {
  follow_earlier_kernels();
  bool goes_on = false;
#pragma unroll 1
  for (uint32_t sequence = threadIdx.x; sequence < a.sequences; sequence += blockDim.x)
    goes_on |= advance_sequence(a, sequence);
  goes_on = __syncthreads_or(goes_on);
  if (threadIdx.x == 0) store_global(a.running, int{goes_on});
}

/// One warp. The header is a trip over the bus away, so the first values are loaded meanwhile.
BARECUDA_DEVICE void send(const SendArguments& a) {
  const auto value = [&](uint32_t i) { return i < a.count ? load_int(a.values, i) : 0; };
  follow_earlier_kernels();
  ChannelHeader header;
  asm volatile("ld.volatile.global.v2.u32 {%0, %1}, [%2];"
               : "=r"(header.sent), "=r"(header.stopped)
               : "l"(a.header)
               : "memory");
  uint32_t next = value(threadIdx.x);
  const auto has_room = [&] { return header.sent <= a.capacity && a.count <= a.capacity - header.sent; };
  if (has_room()) {
    const uint64_t end = header.sent + a.count;
    auto* slots = reinterpret_cast<volatile uint64_t*>(a.slots + header.sent);
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < a.count; i += send_threads, next = value(i))
      slots[i] = end << 32 | next;
    header.sent = end;
  }
  __syncwarp();
  if (threadIdx.x != 0) return;
  store_global(&a.header->sent, header.sent);
  if (a.running != nullptr && (header.stopped != 0 || !has_room())) store_global(a.running, 0);
}

BARECUDA_OPERATION_ENTRY(loop_advance, map_threads, AdvanceArguments, advance)
BARECUDA_OPERATION_ENTRY(loop_send, send_threads, SendArguments, send)

}  // namespace barecuda::frame
