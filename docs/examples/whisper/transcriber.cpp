#include "transcriber.hpp"

#include <barecuda/control_flow.hpp>
#include <limits>
#include <stdexcept>

namespace whisper {
namespace {

constexpr float masked = -std::numeric_limits<float>::infinity();

int token_named(const std::map<std::string, int>& tokens, const std::string& name, const std::string& kind) {
  if (const auto found = tokens.find(name); found != tokens.end()) return found->second;
  std::string known;
  for (const auto& [each, token] : tokens) known += ' ' + each;
  throw std::invalid_argument("the model has no " + kind + " '" + name + "'; it has" + known);
}

std::vector<std::optional<int>> prompt_for(const Checkpoint& model, const Request& request) {
  if (model.languages.empty()) {
    if (request.task != "transcribe" || (!request.language.empty() && request.language != "en"))
      throw std::invalid_argument("this model only transcribes English; use one without '.en' in its name");
    return {model.start_token, model.no_timestamps_token};
  }
  std::optional<int> language;
  if (!request.language.empty()) language = token_named(model.languages, request.language, "language");
  return {model.start_token, language, token_named(model.tasks, request.task, "task"),
          model.no_timestamps_token};
}

}  // namespace

Transcriber::Transcriber(const bc::Gpu& gpu, const Checkpoint& model, const Source& weights,
                         const Request& request)
    : gpu_(gpu),
      end_token_(model.end_token),
      capacity_(model.decoder.positions),
      prompt_(prompt_for(model, request)),
      encoder_({gpu, weights, "model.encoder.", model.width}, model),
      decoder_({gpu, weights, "model.decoder.", model.width}, model),
      channel_(ops::Channel::create(gpu, std::int64_t{request.batch} * capacity_)),
      graphs_(gpu, gpu.info().memory_bytes) {
  if (std::ssize(prompt_) >= capacity_)
    throw std::runtime_error("max_target_positions leaves no room for text");
  std::vector mask(static_cast<std::size_t>(model.vocabulary), masked);
  for (const auto& [code, token] : model.languages) mask[static_cast<std::size_t>(token)] = 0;
  language_mask_ = bc::DeviceTensor<float>::upload(gpu, mask);
  mask.assign(mask.size(), 0);
  for (const int token : model.suppressed) mask[static_cast<std::size_t>(token)] = masked;
  text_mask_ = bc::DeviceTensor<float>::upload(gpu, mask);
  for (const int token : model.suppressed_at_first) mask[static_cast<std::size_t>(token)] = masked;
  first_mask_ = bc::DeviceTensor<float>::upload(gpu, mask);
}

std::span<float> Transcriber::samples(int window) {
  while (std::ssize(samples_) <= window)
    samples_.push_back(bc::PinnedBuffer<float>::uninitialized(gpu_, encoder_.window()));
  return samples_[static_cast<std::size_t>(window)].write();
}

void Transcriber::record(int windows) const {
  using Ints = bc::DeviceTensor<int>;
  const auto samples = bc::DeviceTensor<float>::uninitialized(gpu_, {windows, encoder_.window()});
  for (int window = 0; window < windows; ++window)
    samples.select(0, window).copy_from(gpu_, samples_[static_cast<std::size_t>(window)]);
  const std::vector<Decoder::Memory> memories = decoder_.listen(gpu_, encoder_(gpu_, samples));

  const auto tokens = Ints::uninitialized(gpu_, {windows, capacity_});
  const auto token = Ints::uninitialized(gpu_, {windows});
  const auto positions = Ints::zeros(gpu_, {windows});
  const auto lengths = Ints::uninitialized(gpu_, {windows});
  const auto running = Ints::uninitialized(gpu_, {1});
  token.fill(gpu_, *prompt_.front());
  lengths.fill(gpu_, 1);
  const auto logits = [&](const Tensor& mask) {
    return decoder_.step(gpu_, memories, token, positions, lengths, mask);
  };
  const auto advance = [&] {
    ops::advance(gpu_, token, tokens, positions, running, {.lengths = lengths, .stop_tokens = end_token_});
    ops::send(gpu_, token, channel_, {.running = running});
  };

  for (const std::optional<int>& given : std::span(prompt_).subspan(1)) {
    const Tensor scores = logits(language_mask_);
    given ? token.fill(gpu_, *given) : ops::argmax(gpu_, scores, token);
    advance();
  }
  ops::argmax(gpu_, logits(first_mask_), token);
  advance();
  bc::run_while(gpu_, running, [&] {
    ops::argmax(gpu_, logits(text_mask_), token);
    advance();
  });
}

void Transcriber::run(int windows, const std::function<void(int window, int token)>& take) {
  channel_.reset();
  graphs_.launch(gpu_, {windows}, [&] { record(windows); });
  std::vector ended(static_cast<std::size_t>(windows), false);
  const auto pass_on = [&](std::size_t window, int token) {
    if (ended[window]) return;
    ended[window] = token == end_token_;
    take(static_cast<int>(window), token);
  };
  std::size_t received = 0;
  for (auto tokens = channel_.receive(); !tokens.empty(); tokens = channel_.receive()) {
    for (const int token : tokens) pass_on(received++ % ended.size(), token);
  }
  for (std::size_t window = 0; window < ended.size(); ++window) pass_on(window, end_token_);
}

}  // namespace whisper
