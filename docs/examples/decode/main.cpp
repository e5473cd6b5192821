#include <CLI/CLI.hpp>
#include <cstdio>
#include <string>

#include "decoder.hpp"

int main(int argc, char** argv) try {
  std::vector prompt{1, 2, 3};
  CLI::App app("Continues a prompt to 128 tokens in one launch, and checks them against the CPU.", "decode");
  app.add_option("TOKEN", prompt, "The prompt; by default 1 2 3")->check(CLI::Range(0, vocabulary - 1));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 1;
  }

  const auto gpu = bc::Gpu::open(0, bc::Profile::driver_only(), bc::Options::from_environment());
  const Model model(1);
  Decoder decoder(gpu, model, longest);
  decoder.set_prompt(prompt);

  const bc::Counters before = gpu.counters();
  const bc::Event start = bc::Event::record(gpu);
  {
    const bc::HotSection section("the decoding loop");
    decoder.launch();
  }
  const bc::Event end = bc::Event::record(gpu);
  const bc::Counters after = gpu.counters();

  const std::vector<int> tokens = decoder.tokens();
  for (const int token : tokens) std::printf("%d ", token);
  const bool same = tokens == model.generate_on_cpu(prompt, longest);
  std::printf("\n%s the CPU's tokens; %s replay and %s waits; %.1f us a token\n",
              same ? "equal to" : "DIFFERENT from", std::to_string(after.replays - before.replays).c_str(),
              std::to_string(after.waits - before.waits).c_str(), end.since(start).count() / (longest - 1));
  return same ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "decode: %s\n", error.what());
  return 1;
}
