#include <barecuda/control_flow.hpp>
#include <barecuda/hot_section.hpp>
#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <array>

#include "ops/harness/reference.hpp"
#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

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

DeviceTensor<int> ints_on(const Gpu& gpu, const std::vector<int>& values) {
  return DeviceTensor<int>::upload(gpu, values);
}

std::vector<int> received_from(const ops::Channel& channel) {
  std::vector<int> all;
  for (auto some = channel.receive(); !some.empty(); some = channel.receive())
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

}  // namespace

TEST_CASE("advance follows its rules for any state") { check_answers(advance_trial, 60); }

// Even for no sequences it clears the flag, so it has no empty work.
TEST_CASE("advance conforms") { check_conformance(advance_trial, EmptyWork::impossible); }

TEST_CASE("a chat's loop forces its prompt, stops at its token, and reaches the host") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto tokens = ints_on(gpu, {3, 9, 5, 0, 0, 0, 0, 0, 0, 0});
  const auto token = ints_on(gpu, {0}), position = ints_on(gpu, {0}), running = ints_on(gpu, {0});
  const auto channel = ops::Channel::create(gpu, 16);
  const Graph loop = gpu.capture([&] {
    position.fill(gpu, 0);
    running.fill(gpu, 1);
    ops::gather_rows(gpu, tokens, position, token);
    run_while(gpu, running, [&] {
      ops::binary(gpu, ops::Binary::add, token, 1, token);  // The model.
      ops::advance(gpu, token, tokens, position, running, {.stop_tokens = 9, .prompt_lengths = 3});
      ops::send(gpu, token, channel, {.running = running});
    });
  });
  loop.launch(gpu);
  CHECK_EQ(received_from(channel), std::vector{9, 5, 6, 7, 8, 9});
  CHECK_EQ(tokens.download(gpu), std::vector{3, 9, 5, 6, 7, 8, 9, 0, 0, 0});

  channel.reset();
  channel.stop();
  loop.launch(gpu);
  CHECK_EQ(received_from(channel), std::vector{9});
  const HotSection hot;
  CHECK_REFUSED(channel.receive(), forbidden, "HotSection");
}

TEST_CASE("a full channel ends the loop, and its graph outlives it") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto pair = ints_on(gpu, {0, 10}), running = ints_on(gpu, {1});
  std::optional channel = ops::Channel::create(gpu, 5);
  const Graph loop = gpu.capture([&] {
    running.fill(gpu, 1);
    run_while(gpu, running, [&] {
      ops::binary(gpu, ops::Binary::add, pair, 1, pair);
      ops::send(gpu, pair, *channel, {.running = running});
    });
  });
  loop.launch(gpu);
  CHECK_EQ(received_from(*channel), std::vector{1, 11, 2, 12});
  channel.reset();
  loop.launch(gpu);
  CHECK_EQ(pair.download(gpu), std::vector{3, 13});
}

TEST_CASE("the host reads tokens while the loop runs, and stops it" * gpu_only()) {
  const Rig rig;
  const Gpu gpu = rig.open();
  constexpr int capacity = 1000000;
  const auto count = ints_on(gpu, {0}), running = ints_on(gpu, {1});
  const auto channel = ops::Channel::create(gpu, capacity);
  const Graph loop = gpu.capture([&] {
    run_while(gpu, running, [&] {
      ops::binary(gpu, ops::Binary::add, count, 1, count);
      ops::send(gpu, count, channel, {.running = running});
    });
  });
  loop.launch(gpu);
  int last = 0;
  for (auto some = channel.receive(); !some.empty(); some = channel.receive()) {
    for (const int value : some) REQUIRE_EQ(value, ++last);
    if (last >= 100) channel.stop();
  }
  CHECK_EQ(count.download(gpu), std::vector{last});
  CHECK((last >= 100 && last < capacity));
}

TEST_CASE("a transducer's loop is integer operations under run_while") {
  const Rig rig;
  const Gpu gpu = rig.open();
  constexpr int blank = 0, frames = 3;
  const auto decisions =
      ints_on(gpu, {4, blank, blank, 7, 8, blank, 9});  // They stand for the joint network's.
  const auto tokens = ints_on(gpu, {-1, -1, -1, -1});
  const auto one = [&](int value) { return ints_on(gpu, {value}); };
  const auto pass = one(0), frame = one(0), count = one(0), token = one(0), flag = one(0), running = one(1);
  using enum ops::Binary;
  gpu.capture([&] {
       run_while(gpu, running, [&] {
         ops::gather_rows(gpu, decisions, pass, token);
         ops::binary(gpu, add, pass, 1, pass);
         ops::binary(gpu, not_equal, token, blank, flag);
         run_if(gpu, flag, [&] {
           ops::scatter_rows(gpu, token, count, tokens);
           ops::binary(gpu, add, count, 1, count);
         });
         ops::binary(gpu, equal, token, blank, flag);
         ops::binary(gpu, add, frame, flag, frame);
         ops::binary(gpu, less, frame, frames, running);
       });
     })
      .launch(gpu);
  CHECK_EQ(tokens.download(gpu), std::vector{4, 7, 8, -1});
}
