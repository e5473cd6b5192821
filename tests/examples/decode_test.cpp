#include <set>

#include "decode/decoder.hpp"
#include "support/rig.hpp"

namespace {

using bc::testing::Grid;

float dot(const float* a, const float* b, int count) { return std::inner_product(a, a + count, b, 0.0F); }

void define_decoder(const bc::test::Rig& rig) {
  constexpr std::size_t row = width;
  rig.define<decltype(embed)>("embed", [](const Grid&, float* x, const float* table, const float* positions,
                                          const int* tokens, const Length* length) {
    const float* word = table + static_cast<std::size_t>(tokens[length->x - 1]) * row;
    std::transform(word, word + row, positions + (length->x - 1) * row, x, std::plus());
  });
  rig.define<decltype(project)>("project", [](const Grid& grid, float* out, const float* weights,
                                              const float* x, int inputs, Projection kind) {
    for (unsigned i = 0; i < grid.blocks[0]; ++i, weights += inputs) {
      const float value = dot(weights, x, inputs);
      out[i] = kind == Projection::residual
                   ? out[i] + value
                   : value / std::sqrt(dot(x, x, inputs) / static_cast<float>(inputs));
      if (kind == Projection::normed_relu) out[i] = std::max(out[i], 0.0F);
    }
  });
  rig.define<decltype(remember)>("remember",
                                 [](const Grid&, float* cache, const float* qkv, const Length* length) {
                                   std::copy_n(qkv + row, 2 * row, cache + 2 * row * (length->x - 1));
                                 });
  rig.define<decltype(score)>(
      "score", [](const Grid&, float* scores, const float* qkv, const float* cache, const Length* length) {
        for (unsigned t = 0; t < length->x; ++t)
          scores[t] = dot(qkv, cache + 2 * row * t, width) / std::sqrt(float{width});
      });
  rig.define<decltype(attend)>(
      "attend", [](const Grid&, float* out, const float* scores, const float* cache, const Length* length) {
        std::fill_n(out, row, 0.0F);
        const float total = std::transform_reduce(scores, scores + length->x, 0.0F, std::plus(),
                                                  [](float s) { return std::exp(s); });
        for (std::size_t i = 0; i < length->x * row; ++i)
          out[i % row] += std::exp(scores[i / row]) / total * cache[(i / row + 1) * row + i];
      });
  rig.define<decltype(choose)>(
      "choose", [](const Grid&, int* tokens, Length* length, int* running, const float* logits, int limit) {
        int& next = tokens[length->x++];
        if (next < 0) next = static_cast<int>(std::max_element(logits, logits + vocabulary) - logits);
        *running = static_cast<int>(length->x) < limit ? 1 : 0;
      });
}

}  // namespace

TEST_CASE("the decoder gives the CPU's tokens, in one launch and with no wait") {
  const bc::test::Rig rig;
  define_decoder(rig);
  const auto gpu = rig.open<DecodeKernels>();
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
