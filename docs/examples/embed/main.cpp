// Sentence embeddings from all-MiniLM-L6-v2. README.md has the commands.
#include <algorithm>
#include <barecuda/testing/simulator.hpp>
#include <barecuda/tuner.hpp>
#include <chrono>
#include <cstdio>
#include <numeric>

#include "flags.hpp"
#include "lines.hpp"
#include "worker.hpp"

namespace embed {
namespace {

bc::Gpu open_gpu(const Flags& flags) {
  const bc::Profile profile = flags.profile == "driver-only"      ? bc::Profile::driver_only()
                              : flags.profile == "with-libraries" ? bc::Profile::with_libraries()
                              : flags.profile == "strict"         ? bc::Profile::strict()
                                                                  : bc::Profile::from_file(flags.profile);
  if (!flags.simulate) return bc::Gpu::open(0, profile, bc::Options::from_environment());
  const bc::testing::Simulator simulator({.run_ptx = true});
  std::fputs("embed: running on the simulator, not a GPU\n", stderr);
  return bc::Gpu::open(0, profile, simulator.options());
}

template <class Number>
void print_rows(const std::vector<std::vector<Number>>& rows) {
  for (const auto& row : rows) {
    for (const Number& number : row)
      std::printf("%.9g%c", double(number), &number == &row.back() ? '\n' : ' ');
  }
}

/// The vectors have unit length, so a dot product is a cosine.
void print_nearest(const Vector& query, const std::vector<Vector>& vectors,
                   const std::vector<std::string>& lines, std::size_t top) {
  std::vector<std::pair<float, std::size_t>> ranking;
  ranking.reserve(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    ranking.emplace_back(-std::inner_product(query.begin(), query.end(), vectors[i].begin(), 0.0F), i);
  }
  std::ranges::sort(ranking);
  ranking.resize(std::min(top, ranking.size()));
  for (const auto& [negated, i] : ranking)
    std::printf("  %7.4f  %zu: %s\n", static_cast<double>(-negated), i + 1, lines[i].c_str());
}

/// Wall time from token ids on the host to the vector on the host.
void print_times(Worker worker, const std::vector<Tokens>& texts, const Flags& flags) {
  for (const Tokens& tokens : texts) {
    const std::vector<Tokens> request(flags.batch, tokens);
    std::vector<double> times(flags.timed_requests);
    for (double& time : times) {
      const auto start = std::chrono::steady_clock::now();
      worker.embed(request);
      time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    std::printf("%zu %.1f\n", tokens.size(), times[times.size() / 2]);
  }
}

std::vector<Tokens> tokenize(const Flags& flags, const Config& config,
                             const std::vector<std::string>& lines) {
  auto vocabulary = read_lines(flags.model / "vocab.txt");
  for (std::string& piece : vocabulary) piece.erase(piece.find_last_not_of(" \t") + 1);
  while (!vocabulary.empty() && vocabulary.back().empty()) vocabulary.pop_back();
  if (std::ssize(vocabulary) > config.vocabulary) {
    throw std::runtime_error("vocab.txt has more lines than the model has words; take both from one model");
  }
  const Tokenizer tokenizer(vocabulary);
  std::vector<Tokens> texts;
  for (const auto* group : {&lines, &flags.queries}) {
    for (const std::string& text : *group)
      texts.push_back(tokenizer.encode(text, static_cast<std::size_t>(config.max_tokens)));
  }
  return texts;
}

void run(const Flags& flags) {
  const Config config = Config::read(flags.model);
  const std::vector<std::string> lines = read_lines(flags.text);
  const std::vector<Tokens> texts = tokenize(flags, config, lines);
  if (flags.tokens) return print_rows(texts);

  const bc::Gpu gpu = open_gpu(flags);
  const auto store = flags.store ? bc::TuningStore::open(*flags.store) : bc::TuningStore::in_memory();
  if (const auto error = store.file_error()) std::fprintf(stderr, "embed: %s\n", error->what());
  const bc::MatmulPlanner planner(gpu, store);
  const Model model(gpu, planner, config, bc::Safetensors::open(flags.model / "model.safetensors"),
                    flags.precision);

  if (flags.timed_requests != 0) {
    print_times(Worker(gpu, model, config, flags.batch), texts, flags);
  } else {
    const std::vector<Vector> vectors = embed_all(gpu, model, config, texts, flags.batch, flags.threads);
    if (flags.queries.empty()) print_rows(vectors);
    for (std::size_t i = 0; i < flags.queries.size(); ++i) {
      std::puts(flags.queries[i].c_str());
      print_nearest(vectors[lines.size() + i], vectors, lines, flags.top);
    }
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw std::runtime_error("cannot write the output");
  if (flags.tune)
    std::fprintf(stderr, "embed: tuned %zu plans\n", bc::Tuner(gpu, store).tune_misses(planner).size());
}

}  // namespace
}  // namespace embed

int main(int argc, char** argv) {
  try {
    if (const auto flags = embed::Flags::parse(argc, argv)) embed::run(*flags);
    return 0;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "embed: %s; see --help\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "embed: %s\n", error.what());
    const auto* ours = dynamic_cast<const barecuda::Error*>(&error);
    return ours != nullptr && ours->is_device_unavailable() ? 3 : 1;
  }
}
