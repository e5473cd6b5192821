#include "checkpoint.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace whisper {
namespace {

/// One JSON file, whose errors name it.
class Settings {
 public:
  explicit Settings(std::filesystem::path file) : file_(std::move(file)) {
    std::ifstream stream(file_);
    if (!stream) refuse("it cannot be opened; give the folder of an openai/whisper-* model");
    try {
      json = nlohmann::json::parse(stream);
    } catch (const nlohmann::json::exception& error) {
      refuse(error.what());
    }
    if (!json.is_object()) refuse("it is not a JSON object");
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw std::runtime_error(file_.string() + ": " + reason);
  }

  [[nodiscard]] int whole(const std::string& name, const nlohmann::json& value, int least, int most) const {
    if (!value.is_number_integer() || value < least || value > most) {
      refuse(name + " must be a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    }
    return value;
  }
  [[nodiscard]] int size(const std::string& name) const { return whole(name, at(name), 1, 1 << 20); }
  [[nodiscard]] int token(const std::string& name, int vocabulary) const {
    return whole(name, at(name), 0, vocabulary - 1);
  }
  /// Null if it is left out, which iterates as an empty list.
  [[nodiscard]] nlohmann::json at(const std::string& name) const {
    return json.value(name, nlohmann::json());
  }

  nlohmann::json json;

 private:
  std::filesystem::path file_;
};

Checkpoint::Stack read_stack(const Settings& config, const std::string& name, const std::string& positions) {
  const Checkpoint::Stack stack{config.size(name + "_layers"), config.size(name + "_attention_heads"),
                                config.size(name + "_ffn_dim"), config.size(positions)};
  if (config.size("d_model") % stack.heads != 0) config.refuse(name + "_attention_heads must divide d_model");
  return stack;
}

/// A byte-level vocabulary spells each byte as one character: a visible one as itself, and the others as
/// U+0100 onwards. This gives the byte for each of those characters in UTF-8.
std::map<std::string, char, std::less<>> byte_alphabet() {
  std::map<std::string, char, std::less<>> alphabet;
  for (int byte = 0, next = 0x100; byte < 0x100; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
    const int code = visible ? byte : next++;
    const std::string spelling = code < 0x80 ? std::string{static_cast<char>(code)}
                                             : std::string{static_cast<char>(0xc0 | code >> 6),
                                                           static_cast<char>(0x80 | (code & 0x3f))};
    alphabet.emplace(spelling, static_cast<char>(byte));
  }
  return alphabet;
}

std::vector<std::string> read_pieces(const Settings& vocabulary, int end_token) {
  const auto alphabet = byte_alphabet();
  std::vector<std::string> pieces(static_cast<std::size_t>(end_token));
  for (const auto& [spelling, value] : vocabulary.json.items()) {
    const auto token = static_cast<std::size_t>(vocabulary.whole("each token", value, 0, 1 << 20));
    for (std::string_view rest = spelling; token < pieces.size() && !rest.empty();) {
      auto found = alphabet.find(rest.substr(0, 1));
      if (found == alphabet.end()) found = alphabet.find(rest.substr(0, 2));
      if (found == alphabet.end())
        vocabulary.refuse("token " + std::to_string(token) + " does not spell bytes");
      pieces[token] += found->second;
      rest.remove_prefix(found->first.size());
    }
  }
  return pieces;
}

}  // namespace

Checkpoint Checkpoint::read(const std::filesystem::path& folder) {
  Checkpoint model;
  const Settings config(folder / "config.json");
  if (config.at("model_type") != "whisper")
    config.refuse("model_type is " + config.at("model_type").dump() + ", not \"whisper\"");
  model.width = config.size("d_model");
  model.mel_bins = config.size("num_mel_bins");
  model.vocabulary = config.size("vocab_size");
  model.encoder = read_stack(config, "encoder", "max_source_positions");
  model.decoder = read_stack(config, "decoder", "max_target_positions");

  const Settings generation(folder / "generation_config.json");
  model.start_token = generation.token("decoder_start_token_id", model.vocabulary);
  model.end_token = generation.token("eos_token_id", model.vocabulary);
  model.no_timestamps_token = generation.token("no_timestamps_token_id", model.vocabulary);
  for (auto [name, list] : {std::pair{"suppress_tokens", &model.suppressed},
                            {"begin_suppress_tokens", &model.suppressed_at_first}}) {
    for (const auto& token : generation.at(name))
      list->push_back(generation.whole(name, token, 0, model.vocabulary - 1));
  }
  for (auto [name, map] : {std::pair{"lang_to_id", &model.languages}, {"task_to_id", &model.tasks}}) {
    const nlohmann::json entries = generation.at("is_multilingual") == false ? nullptr : generation.at(name);
    for (const auto& [key, token] : entries.items()) {
      const std::string bare = key.starts_with("<|") ? key.substr(2, key.size() - 4) : key;
      map->emplace(bare, generation.whole(name, token, 0, model.vocabulary - 1));
    }
  }
  model.pieces = read_pieces(Settings(folder / "vocab.json"), model.end_token);
  return model;
}

}  // namespace whisper
