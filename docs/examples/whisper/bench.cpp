// Times the example's own encoder and decoder with random weights, in microseconds. scripts/speed.py runs it
// beside PyTorch. With --trace it shows where the time of a token goes.
#include <algorithm>
#include <array>
#include <barecuda/barecuda.hpp>
#include <cstdio>
#include <numeric>

#include "decoder.hpp"
#include "encoder.hpp"

namespace whisper {
namespace {

constexpr int timed_tokens = 128;

Checkpoint sized(int width, int layers, int heads) {
  return {.width = width,
          .mel_bins = 80,
          .vocabulary = 51865,
          .encoder = {layers, heads, 4 * width, 1500},
          .decoder = {layers, heads, 4 * width, 448}};
}

/// Weights as transformers initialises them.
Source random_weights(const bc::Gpu& gpu) {
  return [gpu](const std::string& name, const Tensor& into) {
    const auto seed = static_cast<std::int64_t>(std::hash<std::string>()(name) / 2);
    ops::random_normal(gpu, into,
                       {.mean = name.ends_with("norm.weight") ? 1.F : 0.F, .deviation = 0.02F, .seed = seed});
  };
}

Tensor random_states(const bc::Gpu& gpu, const Checkpoint& model) {
  Tensor x = empty(gpu, {1, model.encoder.positions, model.width});
  ops::random_normal(gpu, x, {.seed = 1});
  return x;
}

double median_replay(const bc::Gpu& gpu, const bc::Graph& graph) {
  std::array<double, 15> times{};
  for (double& time : times) {
    graph.launch(gpu);
    const bc::Event start = bc::Event::record(gpu);
    graph.launch(gpu);
    time = bc::Event::record(gpu).since(start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double time_blocks(const bc::Gpu& gpu, const Checkpoint& model) {
  const Encoder encoder({gpu, random_weights(gpu), "", model.width}, model);
  const Tensor input = random_states(gpu, model), x = empty(gpu, input.shape());
  return median_replay(gpu, gpu.capture([&] {
    x.copy_from(gpu, input);
    encoder.run_blocks(gpu, x);
  }));
}

enum class Tokens { one, loop };

/// The transcriber's loop, or its first pass: the step, the choice of a token, and its way to the host.
bc::Graph token_graph(const bc::Gpu& gpu, const Checkpoint& model, Tokens count) {
  using Ints = bc::DeviceTensor<int>;
  const Decoder decoder({gpu, random_weights(gpu), "", model.width}, model);
  const auto memories = decoder.listen(gpu, random_states(gpu, model));
  const auto mask = bc::DeviceTensor<float>::zeros(gpu, {model.vocabulary});
  const auto channel = ops::Channel::create(gpu, 100 * timed_tokens);
  const auto tokens = Ints::zeros(gpu, {1, 1 + timed_tokens});
  const auto one_int = [&] { return Ints::zeros(gpu, {1}); };
  const Ints token = one_int(), positions = one_int(), lengths = one_int(), running = one_int();
  return gpu.capture([&] {
    positions.fill(gpu, 0);
    lengths.fill(gpu, 1);
    running.fill(gpu, 1);
    const auto pass = [&] {
      ops::argmax(gpu, decoder.step(gpu, memories, token, positions, lengths, mask), token);
      ops::advance(gpu, token, tokens, positions, running, {.lengths = lengths});
      ops::send(gpu, token, channel, {.running = running});
    };
    count == Tokens::loop ? bc::run_while(gpu, running, pass) : pass();
  });
}

double time_token(const bc::Gpu& gpu, const Checkpoint& model) {
  return median_replay(gpu, token_graph(gpu, model, Tokens::loop)) / timed_tokens;
}

/// The median of several traces of a replay, with the time that it charges.
std::pair<double, bc::Trace> median_trace(const bc::Gpu& gpu, const bc::CuptiSession& session,
                                          const bc::Graph& graph) {
  std::array<std::pair<double, bc::Trace>, 7> traces;
  for (auto& [total, trace] : traces) {
    session.take();
    graph.launch(gpu);
    trace = session.take();
    const std::vector<double> charged = trace.charged_us();
    total = std::reduce(charged.begin(), charged.end());
  }
  std::ranges::sort(traces, {}, [](const auto& each) { return each.first; });
  return traces[traces.size() / 2];
}

/// Compares the time that a trace charges to a token with the time that the token takes without one.
void trace_token(const Checkpoint& model) {
  const auto gpu = bc::Gpu::open(0, {.libraries = {bc::Library::cupti}}, bc::Options::from_environment());
  const double alone = median_replay(gpu, token_graph(gpu, model, Tokens::one));
  const double looped = time_token(gpu, model);
  const bc::CuptiSession session(gpu);
  const auto [charged_alone, trace] = median_trace(gpu, session, token_graph(gpu, model, Tokens::one));
  const double charged_looped =
      median_trace(gpu, session, token_graph(gpu, model, Tokens::loop)).first / timed_tokens;
  std::puts(trace.table().c_str());
  std::printf("A token as one replay takes %.1f us, and its trace charges %.1f us.\n", alone, charged_alone);
  std::printf("A token in run_while takes %.1f us, and its trace charges %.1f us.\n", looped, charged_looped);
}

}  // namespace
}  // namespace whisper

int main(int argc, char** argv) try {
  using namespace whisper;
  if (argc > 1) {
    if (argc > 2 || std::string_view(argv[1]) != "--trace")
      throw std::invalid_argument("the only flag is --trace");
    trace_token(sized(384, 4, 6));
    return 0;
  }
  const auto gpu = bc::Gpu::open(0, bc::Profile::driver_only(), bc::Options::from_environment());
  std::printf("tiny_token %.1f\n", time_token(gpu, sized(384, 4, 6)));
  std::printf("tiny_blocks %.1f\n", time_blocks(gpu, sized(384, 4, 6)));
  std::printf("large_blocks %.1f\n", time_blocks(gpu, sized(1280, 32, 20)));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "whisper_bench: %s\n", error.what());
  return 1;
}
