#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <set>
#include <sstream>

#include "examples/whisper/tiny_whisper.hpp"
#include "interop/safetensors/weights_file.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using Tokens = std::vector<int>;

/// Two tones whose pitch and loudness change from each window to the next.
double sound_at(double seconds) {
  const double window = std::floor(seconds * 16000 / TinyWhisper::window);
  const double turns = 2 * std::numbers::pi * seconds;
  const double loudness = std::pow(0.05, std::fmod(window, 3)) * std::pow(std::sin(2.5 * turns), 2);
  return 0.4 * loudness * (std::sin((300 + 900 * window) * turns) + std::sin(5000 / (1 + window) * turns));
}

struct Speech {
  /// A WAV file of FP32 samples, whose channels differ but have the sound as their mean.
  [[nodiscard]] std::string file(double windows, std::uint32_t rate = 16000,
                                 std::uint16_t channels = 1) const {
    std::vector<float> samples;
    for (int frame = 0; frame < windows * TinyWhisper::window * rate / 16000; ++frame) {
      for (int channel = 0; channel < channels; ++channel)
        samples.push_back(
            static_cast<float>(sound_at(1.0 * frame / rate) * 2 * (channel + 1) / (channels + 1)));
    }
    const auto bytes = static_cast<std::uint32_t>(4 * samples.size());
    const auto frame_bytes = static_cast<std::uint16_t>(4 * channels);
    return model.folder
        .write(
            cat("clip ", windows, '-', rate, ".wav"),
            cat("RIFF", bytes_of<std::uint32_t>({36 + bytes}), "WAVEfmt ", bytes_of<std::uint32_t>({16}),
                bytes_of<std::uint16_t>({3, channels}), bytes_of<std::uint32_t>({rate, rate * frame_bytes}),
                bytes_of<std::uint16_t>({frame_bytes, 32}), "data", bytes_of<std::uint32_t>({bytes}),
                bytes_of(samples)))
        .string();
  }

  [[nodiscard]] Outcome transcribe(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {built_program("whisper").string(), model.folder.path().string()});
    if (!on_gpu()) arguments.emplace_back("--simulate");
    return run(arguments);
  }

  /// Each window's tokens after the start token.
  [[nodiscard]] std::vector<Tokens> tokens(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--tokens", "--quiet"});
    const Outcome outcome = transcribe(arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.output);
    std::vector<Tokens> rows;
    std::istringstream lines(outcome.output);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      if (Tokens row(std::istream_iterator<int>(words), {}); !row.empty()) rows.push_back(std::move(row));
    }
    return rows;
  }

  /// Each token that was not given must be the best that is allowed, but for the rounding of FP16.
  void check_greedy(Tokens row, std::size_t window, double windows, bool detected) const {
    TinyWhisper::Row samples;
    for (std::size_t at = window * TinyWhisper::window; samples.size() < TinyWhisper::window; ++at)
      samples.push_back(static_cast<double>(at) < windows * TinyWhisper::window
                            ? sound_at(static_cast<double>(at) / 16000)
                            : 0);
    REQUIRE_EQ(row.back(), TinyWhisper::end);
    row.insert(row.begin(), TinyWhisper::start);
    row.resize(std::min(row.size(), TinyWhisper::capacity));
    const TinyWhisper::Rows logits = model.decode(model.encode(samples), row);
    if (detected)
      CHECK_GE(logits[0][static_cast<std::size_t>(row[1])],
               std::max(logits[0][TinyWhisper::german], logits[0][TinyWhisper::french]) - 0.05);
    for (std::size_t place = 4; place < row.size(); ++place) {
      TinyWhisper::Row allowed = logits[place - 1];
      allowed.resize(TinyWhisper::end + 1);
      allowed[TinyWhisper::suppressed] = -1e9;
      if (place == 4) allowed[TinyWhisper::suppressed_at_first] = allowed[TinyWhisper::end] = -1e9;
      CHECK_GE(allowed.at(static_cast<std::size_t>(row[place])), std::ranges::max(allowed) - 0.05);
    }
  }

  TinyWhisper model;
};

TEST_CASE_FIXTURE(Speech, "each window of each file gives the greedy tokens of the model in FP64") {
  const std::vector<Tokens> rows = tokens({file(3.5), file(0.25), "--batch", "3"});
  REQUIRE_EQ(rows.size(), 5);
  for (std::size_t window = 0; window < 4; ++window) check_greedy(rows[window], window, 3.5, true);
  check_greedy(rows[4], 0, 0.25, true);
  CHECK_GE(std::set(rows.begin(), rows.end()).size(), 3);
}

TEST_CASE_FIXTURE(Speech, "another rate and more channels give the same, under a given language and task") {
  const std::vector<Tokens> rows = tokens({file(1, 44100, 3), "--language", "fr", "--task", "translate"});
  REQUIRE_EQ(rows.size(), 1);
  CHECK(Tokens(rows[0].begin(), rows[0].begin() + 3) ==
        Tokens{TinyWhisper::french, TinyWhisper::translate, TinyWhisper::no_timestamps});
  check_greedy(rows[0], 0, 1, false);
}

TEST_CASE_FIXTURE(Speech, "the text is the bytes of the tokens, followed by the progress") {
  const std::string clip = file(1);
  std::string expected;
  const Tokens row = tokens({clip, "--language", "de"}).at(0);
  for (const int token : row) expected += token < TinyWhisper::end ? cat(" é", token) : "";
  const Outcome outcome = transcribe({clip, "--language", "de"});
  CHECK_MESSAGE(outcome.output.ends_with(cat(expected.substr(1), '\n', clip, ": 0:00 of 0:00 (de)\n")),
                outcome.output);
}

TEST_CASE_FIXTURE(Speech, "--trace shows the time of each layer and operation") {
  const Outcome outcome = transcribe({file(1), "--language", "de", "--trace"});
  for (const char* phrase :
       {"%  encoder\n", "%  decoder\n", "%    layer 0\n", "%    logits\n", "attention(q f16["})
    CHECK_MESSAGE(outcome.says(phrase), phrase, " is not in ", outcome.output);
}

TEST_CASE_FIXTURE(Speech, "bad input is named") {
  const auto refused = [&](const std::vector<std::string>& arguments, int status, const char* phrase) {
    const Outcome outcome = transcribe(arguments);
    CHECK_MESSAGE((outcome.status == status && outcome.says(phrase)), outcome.output);
  };
  const std::string clip = file(1);
  refused({clip, "--language", "xx"}, 2, "no language 'xx'; it has de fr");
  refused({clip, "--batch", "0"}, 2, "--batch");
  refused({clip, model.folder.write("notes.wav", "not sound").string()}, 1, "notes.wav");
  refused({file(0)}, 0, "holds no sound");
  model.folder.write("vocab.json", R"({"a": -1})");
  refused({clip}, 1, "vocab.json: each token must be a whole number");
  model.folder.write("config.json", R"({"model_type": "bert"})");
  refused({clip}, 1, R"(config.json: model_type is "bert")");
}

}  // namespace
}  // namespace barecuda::test
