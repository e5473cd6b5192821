#include "checkpoint.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace chat {

Checkpoint Checkpoint::open(const std::filesystem::path& path) {
  Checkpoint model = std::filesystem::is_directory(path) ? read_folder(path) : read_gguf(path);
  const auto require = [&](bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error(path.string() + ": " + otherwise);
  };
  const Config& config = model.config;
  require(config.heads % config.kv_heads == 0, "the heads of the keys do not divide those of the queries");
  require(config.depth > 0 && config.depth % 8 == 0 && config.depth <= 256,
          "a head has a depth of " + std::to_string(config.depth) + ", not a multiple of 8 up to 256");
  require(std::ranges::all_of(config.frequencies, [](float value) { return std::isfinite(value); }),
          "the rotary embedding's base or scaling is not a positive number");

  Vocabulary& vocabulary = model.vocabulary;
  require(std::ssize(vocabulary.tokens) <= config.vocabulary, "the tokenizer has more tokens than the model");
  vocabulary.tokens.resize(static_cast<std::size_t>(config.vocabulary));
  const auto known = [&](int token) { return token >= 0 && token < config.vocabulary; };
  require(std::ranges::all_of(vocabulary.stop_tokens, known) && known(vocabulary.begin_token.value_or(0)),
          "its begin or end token is not in the vocabulary");
  return model;
}

}  // namespace chat
