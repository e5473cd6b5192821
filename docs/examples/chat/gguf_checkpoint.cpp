#include <algorithm>
#include <array>
#include <stdexcept>

#include "checkpoint.hpp"

namespace chat {
namespace {

/// The metadata of one file, whose errors name it.
class Metadata {
 public:
  explicit Metadata(const std::filesystem::path& path) : file(bc::Gguf::open(path)), name_(path.string()) {}

  [[noreturn]] void refuse(const std::string& reason) const {
    throw std::runtime_error(name_ + ": " + reason);
  }

  [[nodiscard]] int size(const std::string& key, std::optional<int> otherwise = {}) const {
    const int value = otherwise ? file.find<int>(key).value_or(*otherwise) : file.get<int>(key);
    if (value < 1 || value > max_size) refuse(key + " must be from 1 to " + std::to_string(max_size));
    return value;
  }

  bc::Gguf file;

 private:
  std::string name_;
};

std::vector<float> gguf_frequencies(const Metadata& metadata, const std::string& rope, int depth) {
  const bc::Gguf& file = metadata.file;
  const int turned = metadata.size(rope + "dimension_count", depth);
  if (turned > depth || turned % 2 != 0) metadata.refuse(rope + "dimension_count does not fit a head");
  const std::string scaling = file.find<std::string>(rope + "scaling.type").value_or("linear");
  if (scaling != "linear" && scaling != "none")
    metadata.refuse("rope scaling '" + scaling + "' is not supported");
  const float factor = scaling == "none" ? 1
                                         : file.find<float>(rope + "scaling.factor")
                                               .value_or(file.find<float>(rope + "scale_linear").value_or(1));

  std::vector<float> frequencies =
      rope_frequencies(turned, file.find<double>(rope + "freq_base").value_or(10000));
  const std::vector<float> divisors = file.contains("rope_freqs.weight")
                                          ? file.read<float>("rope_freqs.weight", bc::Convert::floats)
                                          : std::vector(frequencies.size(), 1.0F);
  if (divisors.size() != frequencies.size()) metadata.refuse("rope_freqs.weight does not fit a head");
  for (std::size_t pair = 0; pair < divisors.size(); ++pair)
    frequencies[pair] /= divisors[pair] * (factor == 0 ? 1 : factor);
  return frequencies;
}

Config gguf_config(const Metadata& metadata) {
  const bc::Gguf& file = metadata.file;
  const auto architecture = file.get<std::string>("general.architecture");
  if (architecture != "llama" && architecture != "qwen2")
    metadata.refuse("the architecture '" + architecture +
                    "' is not supported; this program runs llama and qwen2");
  const std::string prefix = architecture + '.';
  if (file.find<int>(prefix + "expert_count").value_or(0) != 0)
    metadata.refuse("a mixture of experts is not supported");

  Config config{.layers = metadata.size(prefix + "block_count"),
                .width = metadata.size(prefix + "embedding_length"),
                .inner_width = metadata.size(prefix + "feed_forward_length"),
                .heads = metadata.size(prefix + "attention.head_count"),
                .context = metadata.size(prefix + "context_length"),
                .epsilon = file.get<float>(prefix + "attention.layer_norm_rms_epsilon"),
                // Converters reorder Llama's queries and keys, but not Qwen2's.
                .interleaved = architecture == "llama"};
  config.kv_heads = metadata.size(prefix + "attention.head_count_kv", config.heads);
  config.depth = metadata.size(prefix + "attention.key_length", config.width / config.heads);
  config.frequencies = gguf_frequencies(metadata, prefix + "rope.", config.depth);
  const std::int64_t words = file.info("token_embd.weight").shape[0];
  if (words < 1 || words > max_size) metadata.refuse("token_embd.weight has an impossible shape");
  config.vocabulary = static_cast<int>(words);
  return config;
}

/// A GGUF file holds only the name of the rule that cuts text into words.
void choose_patterns(const Metadata& metadata, Vocabulary& vocabulary) {
  const auto with_digits = [](const std::string& digits) {
    return R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|)" + digits +
           R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
  };
  const auto name = metadata.file.get<std::string>("tokenizer.ggml.pre");
  if (name == "gpt-2") {
    vocabulary.patterns = {gpt2_pattern};
  } else if (name == "smollm") {
    vocabulary.patterns = {digit_pattern, gpt2_pattern};
  } else if (name == "qwen2") {
    vocabulary.patterns = {with_digits(digit_pattern)};
    vocabulary.composes = true;
  } else if (name == "llama-bpe" || name == "llama3") {
    vocabulary.patterns = {with_digits(R"(\p{N}{1,3})")};
    vocabulary.whole_words = vocabulary.adds_begin_token = true;
  } else {
    metadata.refuse("the pre-tokenizer '" + name +
                    "' is not supported; this program knows gpt-2, smollm, qwen2 and llama-bpe");
  }
}

std::vector<Vocabulary::Token> gguf_tokens(const Metadata& metadata) {
  using enum Vocabulary::Kind;
  constexpr std::array kinds{unused, piece,  control, control,
                             added,  unused, byte};  // By the format's numbers.
  const bc::Gguf& file = metadata.file;
  const auto texts = file.get<std::vector<std::string_view>>("tokenizer.ggml.tokens");
  const auto types = file.find<std::vector<std::size_t>>("tokenizer.ggml.token_type")
                         .value_or(std::vector<std::size_t>(texts.size(), 1));
  const auto scores =
      file.find<std::vector<float>>("tokenizer.ggml.scores").value_or(std::vector<float>(texts.size()));
  if (types.size() != texts.size() || scores.size() != texts.size())
    metadata.refuse("its tokens, their types and their scores differ in number");
  std::vector<Vocabulary::Token> tokens;
  tokens.reserve(texts.size());
  for (std::size_t id = 0; id < texts.size(); ++id)
    tokens.push_back(
        {std::string(texts[id]), types[id] < kinds.size() ? kinds.at(types[id]) : unused, scores[id]});
  return tokens;
}

Vocabulary gguf_vocabulary(const Metadata& metadata) {
  const bc::Gguf& file = metadata.file;
  const auto model = file.get<std::string>("tokenizer.ggml.model");
  if (model != "gpt2" && model != "llama") metadata.refuse("the tokenizer '" + model + "' is not supported");
  Vocabulary vocabulary{.tokens = gguf_tokens(metadata),
                        .byte_level = model == "gpt2",
                        .begin_token = file.find<int>("tokenizer.ggml.bos_token_id"),
                        .adds_begin_token = model == "llama",
                        .chat_template = file.find<std::string>("tokenizer.chat_template").value_or("")};
  if (vocabulary.byte_level) {
    choose_patterns(metadata, vocabulary);
    for (const std::string_view merge : file.get<std::vector<std::string_view>>("tokenizer.ggml.merges")) {
      const std::size_t space = merge.find(' ', 1);
      if (space == std::string_view::npos) metadata.refuse("a merge of its tokenizer is not two pieces");
      vocabulary.merges.emplace_back(merge.substr(0, space), merge.substr(space + 1));
    }
  } else if (file.find<bool>("tokenizer.ggml.add_space_prefix").value_or(true)) {
    vocabulary.space_prefix = Vocabulary::SpacePrefix::each;
  }
  vocabulary.adds_begin_token =
      file.find<bool>("tokenizer.ggml.add_bos_token").value_or(vocabulary.adds_begin_token);
  for (const std::string name : {"eos", "eot", "eom"}) {
    if (const auto token = file.find<int>("tokenizer.ggml." + name + "_token_id"))
      vocabulary.stop_tokens.push_back(*token);
  }
  return vocabulary;
}

}  // namespace

Checkpoint read_gguf(const std::filesystem::path& file) {
  const Metadata metadata(file);
  return {gguf_config(metadata), gguf_vocabulary(metadata), metadata.file};
}

}  // namespace chat
