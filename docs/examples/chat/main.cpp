#include <CLI/CLI.hpp>
#include <atomic>
#include <chrono>
#include <csignal>
#include <iostream>
#include <random>

#include "conversation.hpp"
#include "device.hpp"
#include "generator.hpp"

namespace chat {
namespace {

constexpr int default_context = 4096;

struct Flags {
  std::filesystem::path model;
  std::optional<std::string> prompt;
  std::optional<int> context;
  int tokens = max_size;
  float temperature = 0.7F;
  int top_k = 40;
  float top_p = 0.95F;
  std::uint64_t seed = std::random_device()();
  int device = 0;
  bool raw = false;
  bool simulate = false;
  bool quiet = false;
};

/// While one of these lives, Ctrl-C is noted and does not end the program.
class Interrupt {
 public:
  Interrupt() {
    seen = false;
    previous_ = std::signal(SIGINT, [](int) { seen = true; });
  }
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt() { std::signal(SIGINT, previous_); }

  static inline std::atomic<bool> seen = false;

 private:
  void (*previous_)(int) = nullptr;
};

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw std::runtime_error("cannot write the output");
}

class Session {
 public:
  /// Whatever is wrong with the model's settings shows before the GPU is opened.
  explicit Session(const Flags& flags)
      : flags_(flags),
        checkpoint_(Checkpoint::open(flags.model)),
        tokenizer_(checkpoint_.vocabulary),
        context_(flags.context.value_or(std::min(default_context, checkpoint_.config.context))) {
    if (context_ > checkpoint_.config.context)
      throw std::invalid_argument("--context is more than the model's " +
                                  std::to_string(checkpoint_.config.context));
    if (!flags.raw) conversation_.emplace(tokenizer_);
    stop_tokens_ = conversation_ ? conversation_->stop_tokens() : checkpoint_.vocabulary.stop_tokens;
  }

  void load() {
    const bc::Gpu gpu = open_gpu(flags_.device, flags_.simulate);
    const auto start = std::chrono::steady_clock::now();
    const auto report = [&, shown = 0.0](std::size_t done, std::size_t total) mutable {
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      if (flags_.quiet || (done != total && seconds < shown + 0.25)) return;
      shown = seconds;
      std::fprintf(stderr, "loaded %zu of %zu MB in %.2f s%c", done / 1000000, total / 1000000, seconds,
                   done == total ? '\n' : '\r');
    };
    generator_.emplace(gpu, Model(gpu, checkpoint_.config, load_weights(gpu, checkpoint_, report), context_),
                       ops::SampleOptions{flags_.temperature, flags_.top_k, flags_.top_p, flags_.seed});
  }

  void answer(const std::string& message) {
    const Tokens prompt = prompt_for(message);
    if (!generator_) load();
    const Interrupt interrupt;
    // SentencePiece starts a text with a space that is not part of it.
    bool strips_space = conversation_ && !checkpoint_.vocabulary.byte_level;
    bool ended = false;
    Generator::Reply reply = generator_->reply(prompt, flags_.tokens, [&](int token) {
      ended = std::ranges::find(stop_tokens_, token) != stop_tokens_.end();
      const std::string piece = ended ? "" : tokenizer_.decode(token);
      print(std::string_view(piece).substr(std::exchange(strips_space, false) && piece.starts_with(' ') ? 1
                                                                                                        : 0));
      return !ended && !Interrupt::seen;
    });
    print("\n");
    if (!ended && std::ssize(prompt) + std::ssize(reply.tokens) == context_)
      std::fprintf(stderr, "chat: the reply was cut, since the context of %d tokens is full; see --context\n",
                   context_);
    if (!flags_.quiet) report_speeds(reply);
    if (ended) reply.tokens.pop_back();
    if (conversation_) conversation_->record(std::move(reply.tokens));
  }

 private:
  Tokens prompt_for(const std::string& message) {
    if (!conversation_) {
      Tokens tokens = tokenizer_.encode_raw(message);
      require_fit(tokens, context_);
      return tokens;
    }
    const auto [tokens, forgotten] = conversation_->ask(message, context_);
    if (forgotten != 0)
      std::fprintf(stderr, "chat: the context is full, so the oldest %d of the turns are forgotten\n",
                   forgotten);
    return tokens;
  }

  static void report_speeds(const Generator::Reply& reply) {
    std::fprintf(stderr, "prompt: %zu tokens, %.1f tokens/s; reply: %zu tokens", reply.read_tokens,
                 static_cast<double>(reply.read_tokens) / reply.read_seconds, reply.tokens.size());
    if (reply.write_seconds > 0)
      std::fprintf(stderr, ", %.1f tokens/s",
                   static_cast<double>(reply.tokens.size() - 1) / reply.write_seconds);
    std::fputc('\n', stderr);
  }

  const Flags& flags_;
  Checkpoint checkpoint_;
  Tokenizer tokenizer_;
  int context_;
  std::optional<Conversation> conversation_;
  Tokens stop_tokens_;
  std::optional<Generator> generator_;
};

int run(const Flags& flags) {
  Session session(flags);
  if (flags.prompt) {
    session.answer(*flags.prompt);
    return Interrupt::seen ? 128 + SIGINT : 0;
  }
  session.load();
  int status = 0;
  for (std::string line; std::fputs(flags.quiet ? "" : "> ", stderr), std::getline(std::cin, line);) {
    if (line.ends_with('\r')) line.pop_back();
    try {
      if (!line.empty()) session.answer(line);
    } catch (const BadPrompt& error) {
      std::fprintf(stderr, "chat: %s\n", error.what());
      status = 1;
    }
  }
  std::fputs(flags.quiet ? "" : "\n", stderr);
  return status;
}

}  // namespace
}  // namespace chat

int main(int argc, char** argv) {
  chat::Flags flags;
  CLI::App app("Chats with a Llama or Qwen2 model. Each line is a message, and Ctrl-C stops a reply.",
               "chat");
  app.allow_windows_style_options(false);  // A word that starts with a slash is a path.
  app.add_option("MODEL", flags.model, "A GGUF file, or a folder from the Hugging Face hub")->required();
  app.add_option("--prompt", flags.prompt, "Answer this, and exit");
  app.add_flag("--raw", flags.raw, "Continue the text as it is, with no chat template");
  app.add_option("--tokens", flags.tokens, "The most tokens in a reply")->check(CLI::Range(1, INT_MAX));
  app.add_option("--temperature", flags.temperature, "0 always takes the likeliest token (0.7)")
      ->check(CLI::Range(0.0, 100.0));
  app.add_option("--top-k", flags.top_k, "Draw among this many tokens, or with 0 among all (40)")
      ->check(CLI::Range(0, 1024));
  app.add_option("--top-p", flags.top_p, "And among the fewest with this probability (0.95)")
      ->check(CLI::Range(0.0, 1.0));
  app.add_option("--seed", flags.seed, "Makes the draws repeatable")->check(CLI::NonNegativeNumber);
  app.add_option("--context", flags.context, "How many tokens the cache holds (4096)")
      ->check(CLI::Range(2, chat::max_size));
  app.add_option("--device", flags.device, "Which GPU")->check(CLI::NonNegativeNumber);
  app.add_flag("--simulate", flags.simulate, "Run on the simulator, with no GPU");
  app.add_flag("--quiet", flags.quiet, "Print no progress or speeds on standard error");
  try {
    app.parse(argc, argv);
    if (app.count("--prompt") != 0 && !flags.prompt) flags.prompt = "";
    return chat::run(flags);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "chat: %s\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "chat: %s\n", error.what());
    const auto* ours = dynamic_cast<const barecuda::Error*>(&error);
    return ours != nullptr && ours->is_device_unavailable() ? 3 : 1;
  }
}
