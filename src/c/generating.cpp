// Random numbers, and the loop that generates tokens.
#include <barecuda/ops.hpp>

#include "c/handles.hpp"

namespace barecuda::c {

BARECUDA_BEHIND(barecuda_channel, ops::Channel);

namespace {

/// `Options` has a seed and an offset.
template <class Options>
Options seeded(Options options, const barecuda_seed* seed) {
  const auto given = options_of(seed, "seed");
  options.seed = given.seed;
  options.offset = given.offset;
  if (given.seed_tensor != nullptr) options.seed = held(given.seed_tensor, "seed_tensor");
  if (given.offset_tensor != nullptr) options.offset = held(given.offset_tensor, "offset_tensor");
  return options;
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_random_uniform(const barecuda_stream* stream, float low, float high,
                                        const barecuda_seed* seed, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::random_uniform(stream_of(stream), held(out, "out"),
                        seeded(ops::UniformOptions{.low = low, .high = high}, seed));
  });
}

barecuda_status barecuda_random_normal(const barecuda_stream* stream, float mean, float deviation,
                                       const barecuda_seed* seed, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::random_normal(stream_of(stream), held(out, "out"),
                       seeded(ops::NormalOptions{.mean = mean, .deviation = deviation}, seed));
  });
}

barecuda_status barecuda_sample(const barecuda_stream* stream, const barecuda_tensor* logits,
                                float temperature, int64_t top_k, float top_p, const barecuda_seed* seed,
                                const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::sample(stream_of(stream), held(logits, "logits"), held(out, "out"),
                seeded(ops::SampleOptions{.temperature = temperature, .top_k = top_k, .top_p = top_p}, seed));
  });
}

barecuda_status barecuda_advance(const barecuda_stream* stream, const barecuda_tensor* token,
                                 const barecuda_tensor* tokens, const barecuda_tensor* positions,
                                 const barecuda_tensor* running, const barecuda_advance_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(options);
    ops::AdvanceOptions chosen{.lengths = if_given(given.lengths, "lengths")};
    if (given.stop_tokens != nullptr) chosen.stop_tokens = held(given.stop_tokens, "stop_tokens");
    if (given.prompt_lengths != nullptr) chosen.prompt_lengths = held(given.prompt_lengths, "prompt_lengths");
    if (given.max_lengths != nullptr) chosen.max_lengths = held(given.max_lengths, "max_lengths");
    ops::advance(stream_of(stream), held(token, "token"), held(tokens, "tokens"),
                 held(positions, "positions"), held(running, "running"), chosen);
  });
}

barecuda_status barecuda_channel_create(const barecuda_stream* stream, int64_t capacity,
                                        barecuda_channel** channel) {
  return create(__func__, channel, [&] { return ops::Channel::create(stream_of(stream), capacity); });
}

barecuda_status barecuda_send(const barecuda_stream* stream, const barecuda_tensor* values,
                              const barecuda_channel* channel, const barecuda_tensor* running) {
  return guarded(__func__, [&] {
    ops::send(stream_of(stream), held(values, "values"), held(channel, "channel"),
              {if_given(running, "running")});
  });
}

barecuda_status barecuda_channel_receive(const barecuda_channel* channel, const int32_t** values,
                                         size_t* count) {
  return guarded(__func__, [&] {
    required(values, "values") = nullptr;
    required(count, "count") = 0;
    const std::span<const int> received = held(channel, "channel").receive();
    *values = received.data();
    *count = received.size();
  });
}

barecuda_status barecuda_channel_stop(const barecuda_channel* channel) {
  return guarded(__func__, [&] { held(channel, "channel").stop(); });
}

barecuda_status barecuda_channel_reset(const barecuda_channel* channel) {
  return guarded(__func__, [&] { held(channel, "channel").reset(); });
}
