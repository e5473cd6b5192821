#include "config.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

namespace embed {
namespace {

/// One JSON file of the model. An absent one has no settings.
class Settings {
 public:
  explicit Settings(const std::filesystem::path& file) : file_(file) {
    if (std::filesystem::exists(file))
      json_ = nlohmann::json::parse(std::ifstream(file), nullptr, false, true);
    if (!json_.is_object()) refuse("it is not a JSON object in UTF-8; download it again");
  }

  template <class T>
  [[nodiscard]] T positive(const std::string& key, T fallback = 0) const {
    nlohmann::json value = json_.value(key, nlohmann::json());
    if (value.is_null()) value = fallback;
    if (!value.is_number() || value <= 0 || value > 1 << 24)
      refuse(key + " is missing, or not a positive number");
    return value.get<T>();
  }

  void expect(const std::string& key, const nlohmann::json& wanted) const {
    if (json_.value(key, wanted).is_null() || json_.value(key, wanted) == wanted) return;
    refuse(key + " is " + json_.at(key).dump() + ", but this program computes only " + wanted.dump());
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw std::runtime_error(file_.string() + ": " + cause);
  }

 private:
  std::filesystem::path file_;
  nlohmann::json json_ = nlohmann::json::object();
};

}  // namespace

Config Config::read(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / "config.json")) {
    throw std::runtime_error(folder.string() + " has no config.json; name the folder that holds the model");
  }
  const Settings model(folder / "config.json");
  model.expect("model_type", "bert");
  model.expect("hidden_act", "gelu");
  model.expect("position_embedding_type", "absolute");
  Settings(folder / "tokenizer_config.json").expect("do_lower_case", true);
  Settings(folder / "1_Pooling/config.json").expect("pooling_mode_mean_tokens", true);

  Config config{.layers = model.positive<int>("num_hidden_layers"),
                .width = model.positive<int>("hidden_size"),
                .heads = model.positive<int>("num_attention_heads"),
                .inner_width = model.positive<int>("intermediate_size"),
                .vocabulary = model.positive<int>("vocab_size"),
                .positions = model.positive<int>("max_position_embeddings"),
                .segments = model.positive("type_vocab_size", 2),
                .epsilon = model.positive("layer_norm_eps", 1e-12F)};
  const int asked =
      Settings(folder / "sentence_bert_config.json").positive("max_seq_length", config.positions);
  config.max_tokens = std::min(asked, config.positions);
  if (config.max_tokens < 2) model.refuse("the model has no room for [CLS] and [SEP]");
  if (config.heads == 0 || config.width % config.heads != 0)
    model.refuse("hidden_size must be a multiple of num_attention_heads");
  return config;
}

}  // namespace embed
