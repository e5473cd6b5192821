#include "examples/whisper/tiny_whisper.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>

#include "interop/safetensors/weights_file.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using Row = TinyWhisper::Row;
using Rows = TinyWhisper::Rows;

constexpr std::size_t width = 16;
constexpr std::size_t depth = 8;
constexpr std::size_t bins = 8;
constexpr std::size_t words = 37;
constexpr std::size_t frames = TinyWhisper::window / 160;

double gelu(double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }

void add(Rows& x, const Rows& more) {
  for (std::size_t row = 0; row < x.size(); ++row)
    std::ranges::transform(x[row], more[row], x[row].begin(), std::plus());
}

Rows rows_of(const std::vector<float>& matrix) {
  Rows rows;
  for (auto row = matrix.begin(); row != matrix.end(); row += width) rows.emplace_back(row, row + width);
  return rows;
}

Rows log_mel(const Row& samples) {
  const auto hertz = [](double mel) {
    return mel < 15 ? mel * 200 / 3 : 1000 * std::pow(6.4, (mel - 15) / 27);
  };
  const double mel_step = (15 + 27 * std::log(8) / std::log(6.4)) / (bins + 1);
  const auto last = std::ssize(samples) - 1;
  Rows mel(frames, Row(bins));
  for (std::size_t frame = 0; frame < frames; ++frame) {
    for (int k = 0; k <= 200; ++k) {
      std::complex<double> sum;
      for (int i = 0; i < 400; ++i) {
        const auto at = last - std::abs(last - std::abs(static_cast<std::ptrdiff_t>(frame) * 160 + i - 200));
        const double phase = 2 * std::numbers::pi * i / 400;
        sum +=
            samples[static_cast<std::size_t>(at)] * (1 - std::cos(phase)) / 2 * std::polar(1.0, -phase * k);
      }
      for (double centre = mel_step; double& bin : mel[frame]) {
        const double low = hertz(centre - mel_step);
        const double high = hertz(centre + mel_step);
        const double side =
            std::min((40 * k - low) / (hertz(centre) - low), (high - 40 * k) / (high - hertz(centre)));
        bin += std::norm(sum) * std::max(side, 0.0) * 2 / (high - low);
        centre += mel_step;
      }
    }
  }
  double loudest = -10;
  for (Row& row : mel) {
    for (double& bin : row) loudest = std::max(loudest, bin = std::log10(std::max(bin, 1e-10)));
  }
  for (Row& row : mel) {
    for (double& bin : row) bin = (std::max(bin, loudest - 8) + 4) / 4;
  }
  return mel;
}

}  // namespace

TinyWhisper::TinyWhisper() {
  std::mt19937 random(4);
  std::string header;
  std::string data;
  const auto tensor = [&](const std::string& name, const Shape& shape, float mean, float spread) {
    std::vector<float>& values = weights_[name];
    for (std::size_t i = 0; i < shape.size(); ++i)
      values.push_back(mean + spread * static_cast<float>(static_cast<int>(random() % 257) - 128) / 128);
    header += cat(header.empty() ? "{" : ",", R"("model.)", name, R"(":{"dtype":"F32","shape":)", shape,
                  R"(,"data_offsets":[)", data.size(), ',', data.size() + 4 * values.size(), "]}");
    data += bytes_of(values);
  };
  const auto affine = [&](const std::string& name, const Shape& shape) {
    // What the decoder hears is made to outweigh the rest, so that the tokens depend on the sound.
    const float spread = name.ends_with("encoder_attn.out_proj") ? 2 : 0.4F;
    tensor(name + ".weight", shape, shape.rank() == 1 ? 1 : 0, spread);
    if (!name.ends_with("k_proj")) tensor(name + ".bias", {shape[0]}, 0, 0.1F);
  };
  affine("encoder.conv1", {width, bins, 3});
  affine("encoder.conv2", {width, width, 3});
  tensor("decoder.embed_tokens.weight", {words, width}, 0, 1);
  for (const std::string stack : {"encoder", "decoder"}) {
    tensor(stack + ".embed_positions.weight", {stack == "encoder" ? frames / 2 : capacity, width}, 0,
           stack == "encoder" ? 0.2F : 2);
    affine(stack + ".layer_norm", {width});
    for (const std::string& layer : {stack + ".layers.0.", stack + ".layers.1."}) {
      for (const std::string& attention : {layer + "self_attn", layer + "encoder_attn"}) {
        affine(attention + "_layer_norm", {width});
        for (const char* part : {".q_proj", ".k_proj", ".v_proj", ".out_proj"})
          affine(attention + part, {width, width});
      }
      affine(layer + "final_layer_norm", {width});
      affine(layer + "fc1", {2 * width, width});
      affine(layer + "fc2", {width, 2 * width});
    }
  }
  folder.write("model.safetensors", weights_content(header + '}', data));
  folder.write("config.json", R"({"model_type": "whisper", "d_model": 16, "num_mel_bins": 8, "vocab_size": 37,
    "encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": 32, "max_source_positions": 10,
    "decoder_layers": 2, "decoder_attention_heads": 2, "decoder_ffn_dim": 32, "max_target_positions": 10})");
  folder.write("generation_config.json", R"({"eos_token_id": 30, "decoder_start_token_id": 31,
    "lang_to_id": {"<|de|>": 32, "<|fr|>": 33}, "task_to_id": {"transcribe": 34, "translate": 35},
    "no_timestamps_token_id": 36, "suppress_tokens": [3, 31, 32, 33, 34, 35, 36], "begin_suppress_tokens": [4, 30]})");
  // Token N is a space, "é" and N.
  std::string vocabulary;
  for (int token = 0; token < end; ++token)
    vocabulary += cat(token == 0 ? '{' : ',', "\"ĠÃ©", token, "\":", token);
  folder.write("vocab.json", vocabulary + '}');
}

Rows TinyWhisper::linear(const Rows& x, const std::string& name) const {
  const std::vector<float>& weight = weights_.at(name + ".weight");
  const auto bias = weights_.find(name + ".bias");
  Rows out(x.size());
  for (std::size_t row = 0; row < x.size(); ++row) {
    for (std::size_t n = 0; n * x[row].size() < weight.size(); ++n) {
      const double first = bias == weights_.end() ? 0 : bias->second[n];
      out[row].push_back(std::inner_product(x[row].begin(), x[row].end(), &weight[n * x[row].size()], first));
    }
  }
  return out;
}

Rows TinyWhisper::norm(Rows x, const std::string& name) const {
  for (Row& row : x) {
    const double mean = std::reduce(row.begin(), row.end()) / width;
    for (double& value : row) value -= mean;
    const double deviation =
        std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / width + 1e-5);
    for (std::size_t i = 0; i < width; ++i)
      row[i] = row[i] / deviation * weights_.at(name + ".weight")[i] + weights_.at(name + ".bias")[i];
  }
  return x;
}

Rows TinyWhisper::convolve(const Rows& x, const std::string& name, std::size_t stride) const {
  Rows patches;
  for (std::size_t centre = 0; centre < x.size(); centre += stride) {
    Row& patch = patches.emplace_back();
    for (std::size_t channel = 0; channel < x[0].size(); ++channel) {
      for (const std::size_t at : {centre - 1, centre, centre + 1})
        patch.push_back(at < x.size() ? x[at][channel] : 0);
    }
  }
  Rows out = linear(patches, name);
  for (Row& row : out) std::ranges::transform(row, row.begin(), gelu);
  return out;
}

void TinyWhisper::attend(Rows& x, const std::string& name, const Rows* audio, bool causal) const {
  const Rows normal = norm(x, name + "_layer_norm");
  const Rows q = linear(normal, name + ".q_proj");
  const Rows k = linear(audio != nullptr ? *audio : normal, name + ".k_proj");
  const Rows v = linear(audio != nullptr ? *audio : normal, name + ".v_proj");
  Rows mixed(x.size(), Row(width));
  for (std::size_t query = 0; query < q.size(); ++query) {
    for (std::size_t head = 0; head < width; head += depth) {
      Row shares;
      for (std::size_t key = 0; key < (causal ? query + 1 : k.size()); ++key) {
        const double* own = &q[query][head];
        shares.push_back(
            std::exp(std::inner_product(own, own + depth, &k[key][head], 0.0) / std::sqrt(depth)));
      }
      const double total = std::reduce(shares.begin(), shares.end());
      for (std::size_t key = 0; key < shares.size(); ++key) {
        for (std::size_t i = head; i < head + depth; ++i) mixed[query][i] += shares[key] / total * v[key][i];
      }
    }
  }
  add(x, linear(mixed, name + ".out_proj"));
}

void TinyWhisper::feed_forward(Rows& x, const std::string& layer) const {
  Rows inner = linear(norm(x, layer + "final_layer_norm"), layer + "fc1");
  for (Row& row : inner) std::ranges::transform(row, row.begin(), gelu);
  add(x, linear(inner, layer + "fc2"));
}

Rows TinyWhisper::encode(Row samples) const {
  samples.resize(window);
  Rows x = convolve(convolve(log_mel(samples), "encoder.conv1", 1), "encoder.conv2", 2);
  add(x, rows_of(weights_.at("encoder.embed_positions.weight")));
  for (const std::string layer : {"encoder.layers.0.", "encoder.layers.1."}) {
    attend(x, layer + "self_attn", nullptr, false);
    feed_forward(x, layer);
  }
  return norm(x, "encoder.layer_norm");
}

Rows TinyWhisper::decode(const Rows& audio, const std::vector<int>& tokens) const {
  const Rows embeddings = rows_of(weights_.at("decoder.embed_tokens.weight"));
  Rows x;
  for (const int token : tokens) x.push_back(embeddings.at(static_cast<std::size_t>(token)));
  add(x, rows_of(weights_.at("decoder.embed_positions.weight")));
  for (const std::string layer : {"decoder.layers.0.", "decoder.layers.1."}) {
    attend(x, layer + "self_attn", nullptr, true);
    attend(x, layer + "encoder_attn", &audio, false);
    feed_forward(x, layer);
  }
  return linear(norm(x, "decoder.layer_norm"), "decoder.embed_tokens");
}

}  // namespace barecuda::test
