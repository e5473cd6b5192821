#include "generator.hpp"

#include <algorithm>
#include <chrono>

namespace chat {

Generator::Generator(const bc::Gpu& gpu, Model model, const ops::SampleOptions& sampling)
    : gpu_(gpu),
      model_(std::move(model)),
      sampling_(sampling),
      sequence_(Ints::zeros(gpu, {1, model_.context()})),
      token_(Ints::zeros(gpu, {1})),
      position_(Ints::zeros(gpu, {1})),
      length_(Ints::zeros(gpu, {1})),
      running_(Ints::zeros(gpu, {1})),
      channel_(ops::Channel::create(gpu, model_.context())),
      step_(gpu.capture([this] { choose_token(model_.read(gpu_, token_, position_, length_)); })) {}

void Generator::choose_token(const Tensor& x) const {
  ops::SampleOptions sampling = sampling_;
  sampling.offset = position_;
  ops::sample(gpu_, model_.logits(gpu_, x), token_, sampling);
  ops::advance(gpu_, token_, sequence_, position_, running_, {.lengths = length_});
  ops::send(gpu_, token_, channel_);
}

std::size_t Generator::read_prompt(std::span<const int> prompt) {
  constexpr std::size_t chunk = 512;  // That many tokens keep the tensor cores busy.
  const auto tokens = sequence_.select(0, 0).slice(0, 0, prompt.size());
  tokens.copy_from(gpu_, prompt);
  position_.fill(gpu_, static_cast<int>(prompt.size()) - 1);

  // The last token is read even if it is cached, since its output is needed.
  cached_.erase(std::ranges::mismatch(cached_, prompt.first(prompt.size() - 1)).in1, cached_.end());
  Tensor x;
  for (std::size_t begin = cached_.size(); begin < prompt.size(); begin += chunk) {
    const std::size_t end = std::min(begin + chunk, prompt.size());
    x = model_.read(gpu_, tokens.slice(0, begin, end), begin, end);
  }
  choose_token(x);
  return prompt.size() - cached_.size();
}

Generator::Reply Generator::reply(std::span<const int> prompt, int max_tokens,
                                  const std::function<bool(int token)>& take) {
  using Clock = std::chrono::steady_clock;
  channel_.reset();
  const auto start = Clock::now();
  Reply result{.read_tokens = read_prompt(prompt)};
  const auto limit = std::min<std::ptrdiff_t>(max_tokens, model_.context() - std::ssize(prompt));
  std::span<const int> received;
  for (bool goes_on = true; goes_on; received = received.subspan(1)) {
    const bool more = std::ssize(result.tokens) + 1 < limit;
    if (more) step_.launch(gpu_);
    if (received.empty()) received = channel_.receive();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (result.tokens.empty()) result.read_seconds = seconds;
    result.write_seconds = seconds - result.read_seconds;
    goes_on = take(result.tokens.emplace_back(received.front())) && more;
  }
  cached_.assign(prompt.begin(), prompt.end());
  cached_.insert(cached_.end(), result.tokens.begin(), result.tokens.end() - 1);
  return result;
}

}  // namespace chat
