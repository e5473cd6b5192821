#include <algorithm>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {

void advance_trial(Trial& t) {
  const std::int64_t batch = t.one_in(6) ? 300 : t.between(1, 3), capacity = t.between(1, 6);
  const Tensor& token = t.integers({batch}, 0, 4);
  const Tensor& tokens = t.integers({batch, capacity}, 0, 4);
  const Tensor& positions = t.integers({batch}, -1, capacity);
  const Tensor& lengths = t.integers({batch}, 50, 60);
  const Tensor& running = t.output(DType::i32, {1});
  const Tensor& stops = t.integers({t.between(0, 2)}, 0, 4);
  const Tensor& prompts = t.integers({batch}, 0, capacity);
  const Tensor& limits = t.integers({batch}, 2, capacity + 3);
  t.run([&](const Stream& s) {
    ops::advance(
        s, token, tokens, positions, running,
        {.lengths = lengths, .stop_tokens = stops, .prompt_lengths = prompts, .max_lengths = limits});
  });

  Answer next(token.values()), history(tokens.values()), places(positions.values()), counts(lengths.values());
  bool goes_on = false;
  for (std::int64_t i = 0; i < batch; ++i) {
    if (places[i] < 0 || places[i] >= static_cast<double>(capacity)) continue;
    const auto last = [&]() -> double& {
      return history[i * capacity + static_cast<std::int64_t>(places[i])];
    };
    const auto ended = [&] {
      return places[i] + 1 >= std::min(limits[i], static_cast<double>(capacity)) ||
             (places[i] >= prompts[i] && std::ranges::count(stops.values(), last()) != 0);
    };
    if (!ended()) {
      counts[i] = ++places[i] + 1;
      if (places[i] >= prompts[i]) last() = token[i];
    }
    next[i] = last();
    goes_on = goes_on || !ended();
  }
  t.expect(token, next.values);
  t.expect(tokens, history.values);
  t.expect(positions, places.values);
  t.expect(lengths, counts.values);
  t.expect(running, Numbers{goes_on ? 1.0 : 0.0});
}

}  // namespace barecuda::trials
