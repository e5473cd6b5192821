#include <barecuda/control_flow.hpp>
#include <barecuda/hot_section.hpp>
#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <random>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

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

TEST_CASE("a channel gives back sends of any lengths, in order, after each reset") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto channel = ops::Channel::create(gpu, 300);
  std::mt19937 random(5);
  for (int round = 0; round < 3; ++round) {
    std::vector<int> all;
    for (int sends = 0; sends < 3; ++sends) {
      std::vector<int> values(1 + random() % 100);
      std::ranges::generate(values, [&] { return static_cast<int>(random() % 5) - 2; });
      ops::send(gpu, ints_on(gpu, values), channel);
      all.insert(all.end(), values.begin(), values.end());
    }
    CHECK_EQ(received_from(channel), all);
    channel.reset();
  }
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
