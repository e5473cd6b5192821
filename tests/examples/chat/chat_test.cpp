#include <algorithm>
#include <numeric>

#include "chat/generator.hpp"
#include "chat/tokenizer.hpp"
#include "examples/chat/tiny_llama.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

using chat::Tokens;
using detail::cat;

constexpr double logit_tolerance = 0.03;  // They deviate by about 1.

chat::Model model_at(const Gpu& gpu, const std::string& path, int context) {
  const chat::Checkpoint checkpoint = chat::Checkpoint::open(path);
  return {gpu, checkpoint.config, chat::load_weights(gpu, checkpoint), context};
}

TEST_CASE("a folder and a GGUF file give the FP64 logits, with any of their matrices quantised") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const Tokens tokens{7, 256, 99, 0, 257, 42, 42, 200, 13, 1};
  for (const char* architecture : {"llama", "qwen2"}) {
    const TinyLlama tiny(architecture);
    const std::vector<double> expected = tiny.logits(tokens);
    for (const std::string_view form : {"folder", "nothing", "weight", "attn_v", "ffn_gate"}) {
      const chat::Model model =
          model_at(gpu, form == "folder" ? tiny.folder() : tiny.save(tiny.gguf(form)), 16);
      const AnyView x = model.read(gpu, DeviceTensor<int>::upload(gpu, tokens), 0, tokens.size());
      double error = 0;
      for (auto exact = expected.begin();
           const float logit : TensorView<float>(model.logits(gpu, x)).download(gpu))
        error = std::max(std::abs(logit - *exact++), error);
      CHECK_MESSAGE(error < logit_tolerance, cat(architecture, ' ', form));
    }
  }
}

TEST_CASE("greedy replies are the likeliest tokens, when the cache is kept, cut back or full") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const TinyLlama tiny("qwen2");
  chat::Generator generator(gpu, model_at(gpu, tiny.folder(), 20), {.temperature = 0});
  const auto continued = [&](Tokens tokens, int most, std::size_t read, std::size_t written,
                             int wanted = 99) {
    const auto reply = generator.reply(tokens, most, [&](int) { return --wanted > 0; });
    CHECK_EQ(reply.read_tokens, read);
    CHECK_EQ(reply.tokens.size(), written);
    for (const int token : reply.tokens) {
      const std::vector<double> logits = tiny.logits(tokens);
      CHECK_GT(logits.at(static_cast<std::size_t>(token)), std::ranges::max(logits) - logit_tolerance);
      tokens.push_back(token);
    }
    return tokens;
  };
  Tokens tokens = continued({5, 6, 7}, 4, 3, 4);
  tokens.push_back(77);
  tokens = continued(tokens, 99, 2, 3, 3);
  tokens = continued(tokens, 99, 1, 9);
  tokens.resize(6);
  tokens[2] = 8;
  continued(tokens, 1, 4, 1);
}

/// Runs the program by itself, or inside a shell command, where it is "$@".
Outcome run_chat(std::vector<std::string> arguments, const std::string& shell = "") {
  arguments.insert(arguments.begin(), built_program("chat").string());
  if (!shell.empty()) arguments.insert(arguments.begin(), {"sh", "-c", shell, "sh"});
  if (!on_gpu()) arguments.emplace_back("--simulate");
  return run(arguments);
}

TEST_CASE("the reply alone goes to standard output, and a seed repeats it") {
  const TinyLlama tiny("qwen2");
  const std::string folder = tiny.folder();
  const auto reply = [&](const char* temperature, const char* seed) {
    std::vector<std::string> arguments{folder, "--raw", "--prompt", "abc", "--tokens", "5"};
    arguments.insert(arguments.end(), {"--temperature", temperature, "--seed", seed});
    if (!is_windows) return run_chat(arguments, R"("$@" 2>/dev/null)").output;
    // With no shell to drop standard error, it is left with only the line that names the simulator.
    arguments.emplace_back("--quiet");
    const std::string both = run_chat(arguments).output;
    return on_gpu() ? both : both.substr(both.find('\n') + 1);
  };
  const chat::Checkpoint checkpoint = chat::Checkpoint::open(folder);
  std::string expected;
  for (Tokens tokens{256, 'c'}; tokens.size() < 7;
       expected += chat::Tokenizer(checkpoint.vocabulary).decode(tokens.back())) {
    const std::vector<double> logits = tiny.logits(tokens);
    tokens.push_back(static_cast<int>(std::ranges::max_element(logits) - logits.begin()));
  }
  CHECK_EQ(reply("0", "1"), expected + '\n');
  const std::string drawn = reply("2", "1");
  CHECK_EQ(reply("2", "1"), drawn);
  CHECK_NE(reply("2", "2"), drawn);

  const std::string stopping = tiny.folder(
      cat(R"(, "eos_token_id": [1, )", static_cast<int>(static_cast<unsigned char>(expected[0])), ']'));
  const auto stopped = run_chat({stopping, "--raw", "--prompt", "abc", "--temperature", "0"});
  CHECK_MESSAGE(stopped.says("reply: 1 tokens"), stopped.output);
}

TEST_CASE("a conversation goes on past a full context and a message that is too long") {
  if (is_windows) return skip("it needs a POSIX shell");
  const TinyLlama tiny("llama");
  const Outcome outcome = run_chat({tiny.save(tiny.gguf()), "--context", "40", "--temperature", "0"},
                                   R"(printf 'a\n%050d\n\ncaf\351\nb\r\n' 0 | "$@")");
  CHECK_EQ(outcome.status, 1);
  for (const char* phrase : {"context of 40 tokens is full", "the prompt has 81 tokens", "not UTF-8",
                             "oldest 1 of the turns", "prompt: 32 tokens", "prompt: 14 tokens"})
    CHECK_MESSAGE(outcome.says(phrase), outcome.output);
}

TEST_CASE("a reply appears as it is made, and Ctrl-C ends it") {
  if (is_windows) return skip("it needs a POSIX shell");
  const TinyLlama tiny("llama");
  const std::string folder = tiny.folder();
  const Outcome outcome =
      run_chat({folder, "--raw", "--prompt", "a", "--context", "100000"},
               R"("$@" >"$2/reply" & while kill -0 $! && ! test -s "$2/reply"; do sleep 0.01; done
                                      kill -INT $!; wait $!)");
  CHECK_EQ(outcome.status, 130);
  CHECK(outcome.says("reply: "));
  CHECK_FALSE(outcome.says("is full"));
}

TEST_CASE("a model or a flag that cannot be used is refused by name") {
  const auto refused = [](std::vector<std::string> arguments, int status, std::string_view phrase) {
    arguments.insert(arguments.end(), {"--prompt", "a"});
    const Outcome outcome = run_chat(arguments);
    CHECK_MESSAGE((outcome.status == status && outcome.says(phrase)), outcome.output);
  };
  const TinyLlama other("gemma2");
  refused({other.folder()}, 1, "architecture \"gemma2\"");
  refused({other.save(other.gguf())}, 1, "architecture 'gemma2'");
  const TinyLlama tiny("llama");
  refused({tiny.folder(R"(, "rope_scaling": {"type": "yarn"})")}, 1, "\"yarn\" is not supported");
  refused({tiny.folder(R"(, "head_dim": 8)")}, 1, "q_proj.weight has shape [64, 64]");
  refused({tiny.folder(","), "--raw"}, 1, "config.json");
  refused({tiny.folder(), "--tokens", "0"}, 2, "--tokens");
  refused({tiny.folder(), "--context", "100001"}, 2, "100000");
  GgufWriter writer = tiny.gguf();
  writer.tensors.front().type = 20;
  refused({tiny.save(writer)}, 1, "IQ4_NL");
  writer.data.resize(100);
  refused({tiny.save(writer)}, 1, "cut off");
}

}  // namespace
}  // namespace barecuda::test
