#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numbers>
#include <stdexcept>

#include "checkpoint.hpp"

namespace chat {
namespace {

using Json = nlohmann::json;
namespace fs = std::filesystem;

/// Calls `read` with a file's JSON, and puts the file's name in front of whatever goes wrong.
template <class Read>
auto read_json(const fs::path& file, const Read& read) {
  try {
    std::ifstream stream(file);
    if (!stream) throw std::runtime_error("it cannot be opened; give a model's folder, or a GGUF file");
    return read(Json::parse(stream));
  } catch (const std::exception& error) {
    throw std::runtime_error(file.string() + ": " + error.what());
  }
}

/// Null if it is left out.
const Json& member(const Json& object, const char* key) {
  static const Json null;
  return object.contains(key) ? object[key] : null;
}

[[noreturn]] void refuse_setting(const std::string& name, const Json& value) {
  throw std::runtime_error(name + ' ' + (value.is_structured() ? member(value, "type") : value).dump() +
                           " is not supported");
}

int whole_number(const std::string& name, const Json& value, int least) {
  if (!value.is_number_integer() || value < least || value > max_size)
    throw std::runtime_error(name + " must be a whole number from " + std::to_string(least) + " to " +
                             std::to_string(max_size));
  return value;
}

std::vector<float> folder_frequencies(const Json& json, int depth) {
  Json rope = member(json, member(json, "rope_scaling").is_null() ? "rope_parameters" : "rope_scaling");
  if (rope.is_null()) rope = Json::object();
  const double part = rope.value("partial_rotary_factor", json.value("partial_rotary_factor", 1.0));
  if (part != 1) refuse_setting("partial_rotary_factor", part);
  std::vector<float> frequencies =
      rope_frequencies(depth, rope.value("rope_theta", json.value("rope_theta", 1e4)));
  const std::string type = rope.value("rope_type", rope.value("type", "default"));
  if (type == "default") return frequencies;
  if (type != "linear" && type != "llama3") refuse_setting("rope scaling", type);
  const double factor = rope.at("factor");
  for (float& frequency : frequencies) {
    double kept = 0;
    if (type == "llama3") {  // Only the pairs that made few turns during training are slowed.
      const double turns =
          frequency * rope.at("original_max_position_embeddings").get<double>() / (2 * std::numbers::pi);
      const double low = rope.at("low_freq_factor");
      kept = std::clamp((turns - low) / (rope.at("high_freq_factor").get<double>() - low), 0.0, 1.0);
    }
    frequency = static_cast<float>(frequency * (kept + (1 - kept) / factor));
  }
  return frequencies;
}

Config folder_config(const Json& json) {
  if (const Json& type = member(json, "model_type"); type != "llama" && type != "qwen2")
    throw std::runtime_error("the architecture " + type.dump() +
                             " is not supported; this program runs llama and qwen2");
  if (json.value("hidden_act", "silu") != "silu") refuse_setting("hidden_act", json["hidden_act"]);
  if (member(json, "use_sliding_window") == true) refuse_setting("use_sliding_window", true);
  if (const Json& method = member(member(json, "quantization_config"), "quant_method"); !method.is_null())
    refuse_setting("quant_method", method);
  const auto size = [&](const char* name, const Json& otherwise = {}) {
    return whole_number(name, member(json, name).is_null() ? otherwise : json[name], 1);
  };
  Config config{.layers = size("num_hidden_layers"),
                .width = size("hidden_size"),
                .inner_width = size("intermediate_size"),
                .heads = size("num_attention_heads"),
                .vocabulary = size("vocab_size"),
                .context = size("max_position_embeddings"),
                .epsilon = json.value("rms_norm_eps", 1e-6F)};
  config.kv_heads = size("num_key_value_heads", config.heads);
  config.depth = size("head_dim", config.width / config.heads);
  config.frequencies = folder_frequencies(json, config.depth);
  return config;
}

/// Calls `visit` for each step of one stage of a tokenizer, which may be a sequence, one step or none.
template <class Visit>
void for_each_step(const Json& stage, const char* list, const Visit& visit) {
  if (member(stage, "type") == "Sequence") {
    for (const Json& step : stage.at(list)) visit(step.at("type"), step);
  } else if (!stage.is_null()) {
    visit(stage.at("type"), stage);
  }
}

void read_steps(const Json& json, Vocabulary& vocabulary) {
  using enum Vocabulary::SpacePrefix;
  for_each_step(member(json, "normalizer"), "normalizers", [&](const Json& type, const Json& step) {
    if (type == "NFC") {
      vocabulary.composes = true;
    } else if (type == "Prepend") {
      vocabulary.space_prefix = each;
    } else if (type != "Replace" || member(member(step, "pattern"), "String") != " ") {
      refuse_setting("the normalizer", step);
    }
  });
  for_each_step(member(json, "pre_tokenizer"), "pretokenizers", [&](const Json& type, const Json& step) {
    if (type == "Split" && member(step, "behavior") == "Isolated") {
      vocabulary.patterns.push_back(step.at("pattern").at("Regex"));
    } else if (type == "Digits") {
      vocabulary.patterns.push_back(std::string(digit_pattern) +
                                    (step.value("individual_digits", false) ? "" : "+"));
    } else if (type == "ByteLevel" && member(step, "add_prefix_space") != true) {
      vocabulary.byte_level = true;
      if (step.value("use_regex", true)) vocabulary.patterns.emplace_back(gpt2_pattern);
    } else if (type == "Metaspace" && member(step, "split") == false) {
      const Json& scheme = member(step, "prepend_scheme");
      if (scheme != "never") vocabulary.space_prefix = scheme == "first" ? first_if_absent : each_if_absent;
    } else {
      refuse_setting("the pre-tokenizer", step);
    }
  });
  for_each_step(member(json, "post_processor"), "processors", [&](const Json& type, const Json& step) {
    if (type == "TemplateProcessing")
      vocabulary.adds_begin_token = step.at("single").at(0).contains("SpecialToken");
  });
}

Vocabulary folder_vocabulary(const Json& json) {
  using enum Vocabulary::Kind;
  const Json& model = json.at("model");
  if (member(model, "type") != "BPE") refuse_setting("the tokenizer", model);
  Vocabulary vocabulary{.byte_level = false, .whole_words = member(model, "ignore_merges") == true};
  read_steps(json, vocabulary);
  const auto define = [&](const Json& id, const std::string& text, Vocabulary::Kind kind) {
    const auto index = static_cast<std::size_t>(whole_number("a token's id", id, 0));
    vocabulary.tokens.resize(std::max(vocabulary.tokens.size(), index + 1));
    vocabulary.tokens[index] = {text, kind};
  };
  for (const auto& [text, id] : model.at("vocab").items())
    define(id, text, !vocabulary.byte_level && text.size() == 6 && text.starts_with("<0x") ? byte : piece);
  for (const Json& token : member(json, "added_tokens")) {
    for (const char* flag : {"lstrip", "rstrip", "single_word"}) {
      if (member(token, flag) == true)
        refuse_setting(flag + std::string(" of the token"), token.at("content"));
    }
    define(token.at("id"), token.at("content"), member(token, "special") == true ? control : added);
  }
  for (const Json& merge : model.at("merges")) {
    const std::string text = merge.is_string() ? merge : merge.at(0);
    const std::size_t space = merge.is_string() ? text.find(' ') : std::string::npos;
    vocabulary.merges.emplace_back(text.substr(0, space), space == std::string::npos
                                                              ? merge.at(1).get<std::string>()
                                                              : text.substr(space + 1));
  }
  return vocabulary;
}

/// `config.json` and `generation_config.json` both name these.
void read_end_tokens(const Json& json, Vocabulary& vocabulary) {
  for (const Json& token : member(json, "eos_token_id"))
    vocabulary.stop_tokens.push_back(whole_number("eos_token_id", token, 0));
  if (const Json& token = member(json, "bos_token_id"); !token.is_null())
    vocabulary.begin_token = whole_number("bos_token_id", token, 0);
}

std::string folder_template(const fs::path& folder) {
  if (std::ifstream stream(folder / "chat_template.jinja"); stream)
    return {std::istreambuf_iterator<char>(stream), std::istreambuf_iterator<char>()};
  if (!fs::exists(folder / "tokenizer_config.json")) return {};
  return read_json(folder / "tokenizer_config.json", [](const Json& json) -> std::string {
    const Json& text = member(json, "chat_template");
    if (text.is_null()) return {};
    return text.is_array() ? text.at(0).at("template") : text;
  });
}

}  // namespace

Checkpoint read_folder(const fs::path& folder) {
  const Config config = read_json(folder / "config.json", folder_config);
  Vocabulary vocabulary = read_json(folder / "tokenizer.json", folder_vocabulary);
  for (const fs::path& file : {folder / "config.json", folder / "generation_config.json"}) {
    if (fs::exists(file)) read_json(file, [&](const Json& json) { read_end_tokens(json, vocabulary); });
  }
  vocabulary.chat_template = folder_template(folder);
  return {config, std::move(vocabulary), bc::Safetensors::open_checkpoint(folder)};
}

}  // namespace chat
