#include "worker.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <future>
#include <numeric>

namespace embed {
namespace {

constexpr std::size_t graph_budget_bytes = std::size_t{512} << 20U;
constexpr int length_step = 16;

}  // namespace

Worker::Worker(const bc::Gpu& gpu, const Model& model, const Config& config, std::size_t max_batch)
    : model_(model),
      config_(config),
      stream_(bc::Stream::create(gpu)),
      graphs_(gpu, graph_budget_bytes),
      requests_(bc::DeviceTensor<int>::uninitialized(stream_, {max_batch, 1 + config.max_tokens})),
      vectors_(bc::DeviceTensor<float>::zeros(stream_, {max_batch, config.width})),
      host_requests_(bc::PinnedBuffer<int>::uninitialized(stream_, requests_.size())),
      host_vectors_(bc::PinnedBuffer<float>::uninitialized(stream_, vectors_.size())) {}

std::vector<Vector> Worker::embed(std::span<const Tokens> texts) {
  // Sizes are rounded up to buckets, so that a few graphs serve every input.
  const auto sequences =
      std::min(std::bit_ceil(texts.size()), static_cast<std::size_t>(requests_.shape()[0]));
  const auto longest = static_cast<int>(std::ranges::max(texts, {}, &Tokens::size).size());
  const int length = std::min((longest + length_step - 1) / length_step * length_step, config_.max_tokens);

  const Tokens filler{0};
  auto row = host_requests_.write().begin();
  for (std::size_t i = 0; i < sequences; ++i, row += requests_.shape()[1]) {
    const Tokens& tokens = i < texts.size() ? texts[i] : filler;
    *row = static_cast<int>(tokens.size());
    std::ranges::copy(tokens, row + 1);
  }
  graphs_.launch(stream_, {sequences, length}, [&] {
    requests_.copy_from(stream_, host_requests_);
    model_.encode(stream_, requests_.slice(0, 0, sequences), length, vectors_.slice(0, 0, sequences));
    vectors_.copy_to(stream_, host_vectors_);
  });

  std::vector<Vector> vectors;
  for (auto next = host_vectors_.read().begin(); vectors.size() < texts.size(); next += config_.width) {
    vectors.emplace_back(next, next + config_.width);
  }
  return vectors;
}

std::vector<Vector> embed_all(const bc::Gpu& gpu, const Model& model, const Config& config,
                              const std::vector<Tokens>& texts, std::size_t batch, std::size_t threads) {
  // Longest first: the first graph's scratch memory then serves all the others.
  std::vector<std::size_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](std::size_t index) { return std::pair(texts[index].size(), index); });

  std::vector<Vector> vectors(texts.size());
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    Worker worker(gpu, model, config, batch);
    for (std::size_t first = next.fetch_add(batch); first < texts.size(); first = next.fetch_add(batch)) {
      std::vector<Tokens> request;
      for (std::size_t i = first; i < std::min(first + batch, texts.size()); ++i)
        request.push_back(texts[order[i]]);
      for (std::size_t i = first; Vector & vector : worker.embed(request))
        vectors[order[i++]] = std::move(vector);
    }
  };
  std::vector<std::future<void>> workers(threads);
  for (auto& worker : workers) worker = std::async(std::launch::async, serve);
  for (auto& worker : workers) worker.get();
  return vectors;
}

}  // namespace embed
