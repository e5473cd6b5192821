#include <set>

#include "decode/decoder.hpp"
#include "support/rig.hpp"

TEST_CASE("the decoder gives the CPU's tokens, in one launch and with no wait") {
  const bc::test::Rig rig;
  const bc::Gpu gpu = rig.open();
  const Model model(1);
  Decoder decoder(gpu, model, 40);
  for (const std::vector<int>& prompt : {std::vector{7}, std::vector{95, 0, 41, 41, 12}}) {
    decoder.set_prompt(prompt);
    const bc::Counters before = gpu.counters();
    decoder.launch();
    CHECK_EQ(gpu.counters().replays, before.replays + 1);
    CHECK_EQ(gpu.counters().waits, before.waits);
    const std::vector<int> tokens = decoder.tokens();
    CHECK(tokens == model.generate_on_cpu(prompt, 40));
    CHECK_GT(std::set(tokens.begin(), tokens.end()).size(), 5);
  }
  CHECK_THROWS_AS(decoder.set_prompt(std::vector{96}), std::invalid_argument);
}
