#include "examples/embed/tiny_model.hpp"

#include <cmath>
#include <iterator>
#include <numbers>
#include <numeric>
#include <random>
#include <sstream>

#include "base/json.hpp"
#include "base/text.hpp"
#include "interop/safetensors/weights_file.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using detail::Json;

constexpr std::size_t layers = 2, width = 20, heads = 2, depth = width / heads, inner = 24, positions = 40;

}  // namespace

TinyModel::TinyModel() {
  for (const auto piece :
       detail::split("[PAD] [UNK] [CLS] [SEP] [MASK] the cat ##s cafe naive un ##able , ! ' $ — 漢 字 "
                     "ᄒ ##ᅡ ##ᆫ か σ ##σ i a",
                     ' ')) {
    vocabulary_.emplace_back(piece);
  }
  folder.write("vocab.txt", detail::join(vocabulary_, "\r\n"));
  folder.write("config.json", Json(Json::Object{{"num_hidden_layers", layers},
                                                {"hidden_size", width},
                                                {"num_attention_heads", heads},
                                                {"intermediate_size", inner},
                                                {"vocab_size", vocabulary_.size()},
                                                {"max_position_embeddings", positions}})
                                  .dump());

  std::mt19937 random(1);
  std::string data;
  Json::Object header;
  const auto add = [&](const std::string& name, const Shape& shape, float centre = 0) {
    std::vector<float>& values = weights_[name];
    while (values.size() < shape.size())
      values.push_back(centre + static_cast<float>(random() % 1001) / 1000 - 0.5F);
    const std::size_t begin = data.size();
    data += bytes_of(values);
    header.emplace_back(name,
                        Json::Object{{"dtype", "F32"},
                                     {"shape", Json::Array(shape.extents().begin(), shape.extents().end())},
                                     {"data_offsets", Json::Array{begin, data.size()}}});
  };
  const auto add_affine = [&](const std::string& name, const Shape& shape) {
    add(name + ".weight", shape, shape.rank() == 1 ? 1 : 0);
    add(name + ".bias", {shape[0]});
  };
  add("embeddings.word_embeddings.weight", {vocabulary_.size(), width});
  add("embeddings.position_embeddings.weight", {positions, width});
  add("embeddings.token_type_embeddings.weight", {2, width});
  add_affine("embeddings.LayerNorm", {width});
  for (std::size_t index = 0; index < layers; ++index) {
    const std::string layer = cat("encoder.layer.", index, '.');
    for (const char* part : {"self.query", "self.key", "self.value", "output.dense"}) {
      add_affine(cat(layer, "attention.", part), {width, width});
    }
    add_affine(layer + "attention.output.LayerNorm", {width});
    add_affine(layer + "intermediate.dense", {inner, width});
    add_affine(layer + "output.dense", {width, inner});
    add_affine(layer + "output.LayerNorm", {width});
  }
  folder.write("model.safetensors", weights_content(Json(header).dump(0), data));
}

Outcome TinyModel::run(std::string_view text, const std::vector<std::string>& flags) const {
  std::vector<std::string> command{built_program("embed").string(), folder.path().string(),
                                   folder.write("text.txt", text).string()};
  if (!on_gpu()) command.emplace_back("--simulate");
  command.insert(command.end(), flags.begin(), flags.end());
  return test::run(command);
}

std::string TinyModel::pieces(std::string_view line) const {
  const auto rows = number_rows(run(cat(line, '\n'), {"--tokens"}).output);
  std::vector<std::string> names;
  for (const double id : rows.at(0)) names.push_back(vocabulary_.at(static_cast<std::size_t>(id)));
  return detail::join(names, " ");
}

TinyModel::Rows TinyModel::linear(const Rows& x, const std::string& name) const {
  const auto& bias = weights_.at(name + ".bias");
  Rows y(x.size(), {bias.begin(), bias.end()});
  for (std::size_t row = 0; row < x.size(); ++row) {
    const float* weight = weights_.at(name + ".weight").data();
    for (double& sum : y[row]) {
      for (const double value : x[row]) sum += value * *weight++;
    }
  }
  return y;
}

TinyModel::Rows TinyModel::add_norm(Rows x, const Rows& update, const std::string& name) const {
  for (std::size_t at = 0; at < x.size(); ++at) {
    auto& row = x[at];
    for (std::size_t i = 0; i < width; ++i) row[i] += update[at][i];
    const double mean = std::reduce(row.begin(), row.end()) / width;
    const double spread =
        std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / width - mean * mean);
    for (std::size_t i = 0; i < width; ++i) {
      row[i] = (row[i] - mean) / spread * weights_.at(name + ".weight")[i] + weights_.at(name + ".bias")[i];
    }
  }
  return x;
}

std::vector<double> TinyModel::reference(const std::vector<double>& tokens) const {
  const auto table_row = [&](const char* table, std::size_t index) {
    const float* first = &weights_.at(cat("embeddings.", table, "_embeddings.weight"))[index * width];
    return std::vector<double>(first, first + width);
  };
  Rows x, places;
  for (const double token : tokens) {
    places.push_back(table_row("position", x.size()));
    x.push_back(table_row("word", static_cast<std::size_t>(token)));
    for (std::size_t i = 0; i < width; ++i) x.back()[i] += table_row("token_type", 0)[i];
  }
  x = add_norm(x, places, "embeddings.LayerNorm");

  for (std::size_t index = 0; index < layers; ++index) {
    const std::string layer = cat("encoder.layer.", index, '.');
    const Rows q = linear(x, layer + "attention.self.query"), k = linear(x, layer + "attention.self.key"),
               v = linear(x, layer + "attention.self.value");
    Rows context(x.size(), std::vector<double>(width));
    for (std::size_t from = 0; from < x.size(); ++from) {
      for (std::size_t head = 0; head < width; head += depth) {
        double total = 0;
        for (std::size_t to = 0; to < x.size(); ++to) {
          const double* query = &q[from][head];
          const double share =
              std::exp(std::inner_product(query, query + depth, &k[to][head], 0.0) / std::sqrt(depth));
          total += share;
          for (std::size_t i = head; i < head + depth; ++i) context[from][i] += share * v[to][i];
        }
        for (std::size_t i = head; i < head + depth; ++i) context[from][i] /= total;
      }
    }
    x = add_norm(x, linear(context, layer + "attention.output.dense"), layer + "attention.output.LayerNorm");
    Rows up = linear(x, layer + "intermediate.dense");
    for (auto& row : up) {
      for (double& value : row) value *= (1 + std::erf(value / std::numbers::sqrt2)) / 2;
    }
    x = add_norm(x, linear(up, layer + "output.dense"), layer + "output.LayerNorm");
  }

  std::vector<double> pooled(width);
  for (const auto& row : x) {
    for (std::size_t i = 0; i < width; ++i) pooled[i] += row[i];
  }
  const double norm = std::sqrt(std::inner_product(pooled.begin(), pooled.end(), pooled.begin(), 0.0));
  for (double& value : pooled) value /= norm;
  return pooled;
}

std::vector<std::vector<double>> number_rows(const std::string& output) {
  std::vector<std::vector<double>> rows;
  for (const std::string_view line : detail::split(output, '\n')) {
    std::istringstream numbers{std::string(line)};
    const std::vector<double> row(std::istream_iterator<double>(numbers), {});
    if (!row.empty()) rows.push_back(row);
  }
  return rows;
}

}  // namespace barecuda::test
