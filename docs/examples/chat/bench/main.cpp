// Times the model at the sizes of real ones, with random weights that are made on the GPU. With --trace, it
// also shows where the time goes, which needs CUPTI and makes the totals longer.
#include <algorithm>
#include <barecuda/event.hpp>
#include <barecuda/trace.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "../generator.hpp"

namespace chat {
namespace {

constexpr int prompt_tokens = 512;
constexpr float deviation = 0.02F;

class RandomWeights {
 public:
  RandomWeights(const bc::Gpu& gpu, bool quantized) : gpu_(gpu), quantized_(quantized) {}

  Weights of(const Config& config) {
    Weights weights{matrix(config.vocabulary, config.width),
                    {},
                    ones(config.width),
                    {{matrix(config.vocabulary, config.width)}}};
    while (std::ssize(weights.layers) < config.layers) {
      weights.layers.push_back({ones(config.width),
                                {{matrix((config.heads + 2 * config.kv_heads) * config.depth, config.width)}},
                                {{matrix(config.width, config.heads * config.depth)}},
                                ones(config.width),
                                {{matrix(2 * config.inner_width, config.width)}},
                                {{matrix(config.width, config.inner_width)}}});
    }
    return weights;
  }

 private:
  [[nodiscard]] Tensor ones(int size) const {
    const auto tensor = bc::DeviceTensor<bc::Half>::uninitialized(gpu_, {size});
    tensor.fill(gpu_, bc::Half(1.0F));
    return tensor.any();
  }

  Matrix matrix(int rows, int columns) {
    if (!quantized_) {
      Tensor dense = empty(gpu_, {rows, columns});
      ops::random_normal(gpu_, dense, {.deviation = deviation, .seed = ++seed_});
      return dense;
    }
    // A Q4_K block is random bytes after its two scales, which are set to give about the same deviation.
    const bc::BlockSize block = block_size(bc::BlockFormat::q4_k);
    const Tensor numbers = empty(gpu_, {bc::Shape{rows, columns}.size() / block.weights, block.bytes});
    const Tensor blocks = empty(gpu_, numbers.shape(), bc::DType::u8);
    ops::random_uniform(gpu_, numbers, {.high = 256, .seed = ++seed_});
    ops::cast(gpu_, numbers, blocks);
    const bc::TensorView<bc::Half> halves(
        blocks.reinterpret(bc::DType::f16).reshape({blocks.shape()[0], block.bytes / 2}));
    halves.select(1, 0).fill(gpu_, bc::Half(deviation / 250));
    halves.select(1, 1).fill(gpu_, bc::Half(deviation / 250 * 7.5F));
    return bc::QuantizedWeights::from_blocks(gpu_, blocks, bc::BlockFormat::q4_k, {rows, columns});
  }

  bc::Gpu gpu_;
  bool quantized_;
  int seed_ = 0;
};

/// The median of five rounds of ten replays, after one more round to warm up.
double replay_us(const bc::Gpu& gpu, const std::function<void()>& body) {
  std::optional<bc::CuptiSession> session;
  if (!gpu.profile().libraries.empty()) session.emplace(gpu);
  const bc::Graph graph = gpu.capture(body);
  constexpr int replays = 10;
  std::vector<double> rounds(6);
  for (double& round : rounds) {
    const bc::Event start = bc::Event::record(gpu);
    for (int replay = 0; replay < replays; ++replay) graph.launch(gpu);
    round = bc::Event::record(gpu).since(start).count() / replays;
  }
  if (session) std::puts(session->take().table().c_str());
  std::sort(rounds.begin() + 1, rounds.end());
  return rounds[3];
}

void measure(const bc::Gpu& gpu, const char* name, Config config, bool quantized) {
  config.frequencies = rope_frequencies(config.depth, 500000);
  const Model model(gpu, config, RandomWeights(gpu, quantized).of(config), config.context);
  std::vector<int> prompt(prompt_tokens);
  std::iota(prompt.begin(), prompt.end(), 0);
  const auto tokens = bc::DeviceTensor<int>::upload(gpu, prompt);
  const auto places = bc::DeviceTensor<int>::upload(gpu, std::vector{prompt_tokens - 1, prompt_tokens});
  const auto token = bc::DeviceTensor<int>::zeros(gpu, {1});
  Tensor logits;
  const auto choose = [&](const Tensor& x) {
    logits = model.logits(gpu, x);
    ops::argmax(gpu, logits, token);
  };
  const auto read_prompt = [&] { choose(model.read(gpu, tokens, 0, prompt_tokens)); };
  read_prompt();
  const std::vector<float> at_once = bc::TensorView<float>(logits).download(gpu);
  const double token_us = replay_us(gpu, [&] {
    choose(model.read(gpu, tokens.slice(0, prompt_tokens - 1, prompt_tokens), places.slice(0, 0, 1),
                      places.slice(0, 1, 2)));
  });

  // Both gave the logits after the same 512 tokens, by way of different kernels.
  double difference = 0, size = 0;
  for (std::size_t index = 0; const double logit : bc::TensorView<float>(logits).download(gpu)) {
    difference += std::pow(logit - at_once[index++], 2);
    size += logit * logit;
  }
  const double error = std::sqrt(difference / size);
  if (!(error < 0.05))
    throw std::runtime_error(std::string(name) + ": a step's logits differ from a prompt's by " +
                             std::to_string(error));

  constexpr int reply_tokens = 65;
  Generator generator(gpu, model, {.temperature = 0.7F, .top_k = 40, .top_p = 0.95F});
  const auto reply = [&] { return generator.reply(prompt, reply_tokens, [](int) { return true; }); };
  reply();
  const double reply_us = reply().write_seconds * 1e6 / (reply_tokens - 1);
  // Prompts come last, since the power that they draw lowers the clocks for a while.
  const double prompt_us = replay_us(gpu, read_prompt);
  std::printf("%-14s %10.0f %10.0f %10.0f %10.1e\n", name, token_us, reply_us, prompt_us, error);
}

}  // namespace
}  // namespace chat

int main(int argc, char** argv) try {
  auto profile = barecuda::Profile::driver_only();
  if (argc == 2 && std::string_view(argv[1]) == "--trace") profile.libraries = {barecuda::Library::cupti};
  if (argc > 1 && profile.libraries.empty()) throw std::invalid_argument("its only flag is --trace");
  const auto gpu = barecuda::Gpu::open(0, profile, barecuda::Options::from_environment());
  std::printf("%s\n%-14s %10s %10s %10s %10s\n", gpu.info().name.c_str(), "model", "token us", "reply us",
              "prompt us", "difference");
  const chat::Config small{.layers = 16,
                           .width = 2048,
                           .inner_width = 8192,
                           .heads = 32,
                           .kv_heads = 8,
                           .depth = 64,
                           .vocabulary = 128256,
                           .context = 4096};
  const chat::Config large{.layers = 32,
                           .width = 4096,
                           .inner_width = 14336,
                           .heads = 32,
                           .kv_heads = 8,
                           .depth = 128,
                           .vocabulary = 128256,
                           .context = 4096};
  chat::measure(gpu, "Llama 1B FP16", small, false);
  chat::measure(gpu, "Llama 8B FP16", large, false);
  chat::measure(gpu, "Llama 8B Q4_K", large, true);
} catch (const std::exception& error) {
  std::fprintf(stderr, "chat-bench: %s\n", error.what());
  return 1;
}
