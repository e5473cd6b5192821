// Shows what the program computes, for scripts/compare.py. It reads lines of JSON, and answers each with one.
#include <iostream>
#include <nlohmann/json.hpp>

#include "../conversation.hpp"
#include "../device.hpp"
#include "../generator.hpp"

namespace chat {
namespace {

void inspect(const std::filesystem::path& path, bool simulate) {
  const Checkpoint checkpoint = Checkpoint::open(path);
  const Tokenizer tokenizer(checkpoint.vocabulary);
  const int context = std::min(checkpoint.config.context, 1024);
  std::optional<bc::Gpu> gpu;
  std::optional<Model> model;
  for (std::string line; std::getline(std::cin, line);) {
    const auto request = nlohmann::json::parse(line);
    const std::string text = request.at("text");
    const Tokens tokens = request.value("chat", false) ? Conversation(tokenizer).ask(text, context).tokens
                                                       : tokenizer.encode_raw(text);
    nlohmann::json answer{{"tokens", tokens}};
    if (const int count = request.value("greedy", 0); count > 0) {
      require_fit(tokens, context);
      if (!gpu) {
        gpu = open_gpu(0, simulate);
        model.emplace(*gpu, checkpoint.config, load_weights(*gpu, checkpoint), context);
      }
      const Tensor x = model->read(*gpu, bc::DeviceTensor<int>::upload(*gpu, tokens), 0, tokens.size());
      answer["logits"] = bc::TensorView<float>(model->logits(*gpu, x)).download(*gpu);
      if (count > 1)
        answer["greedy"] =
            Generator(*gpu, *model, {.temperature = 0}).reply(tokens, count, [](int) { return true; }).tokens;
    }
    std::cout << answer << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace chat

int main(int argc, char** argv) try {
  const bool simulate = argc == 3 && std::string_view(argv[2]) == "--simulate";
  if (argc != 2 && !simulate) throw std::invalid_argument("usage: chat-inspect MODEL [--simulate]");
  chat::inspect(argv[1], simulate);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
