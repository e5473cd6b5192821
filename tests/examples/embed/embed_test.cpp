#include <array>
#include <cmath>
#include <fstream>
#include <random>

#include "examples/embed/tiny_model.hpp"
#include "support/check.hpp"

using namespace barecuda;

namespace {

/// From empty to longer than the model takes.
std::string lines_of_every_bucket() {
  std::mt19937 random(2);
  std::string text;
  for (const int words : {3, 0, 14, 15, 30, 1, 60}) {
    for (int i = 0; i < words; ++i)
      text += std::array{"the ", "Cat ", "café ", "漢", "! ", "dog "}[random() % 6];
    text += '\n';
  }
  return text;
}

}  // namespace

TEST_CASE("text is split as uncased BERT splits it" * test::simulator_only()) {
  const test::TinyModel model;
  CHECK_EQ(model.pieces(""), "[CLS] [SEP]");
  CHECK_EQ(model.pieces("The CATS,unable!"), "[CLS] the cat ##s , un ##able ! [SEP]");
  CHECK_EQ(model.pieces("CAFÉ cafe\u0301\u00a0na\u00adïve İ ΣΣ"), "[CLS] cafe cafe naive i σ ##σ [SEP]");
  CHECK_EQ(model.pieces("a漢字a—한 が"), "[CLS] a 漢 字 a — ᄒ ##ᅡ ##ᆫ か [SEP]");
  CHECK_EQ(model.pieces("catx $a[MASK]a 🙂"), "[CLS] [UNK] $ a [MASK] a [UNK] [SEP]");
  CHECK_EQ(model.pieces("cat" + std::string(98, 's')), "[CLS] [UNK] [SEP]");
  CHECK(model.pieces("cat" + std::string(97, 's')).ends_with("##s [SEP]"));
  CHECK_EQ(model.run("\xef\xbb\xbfthe\r\n\r\ncat\ra", {"--tokens"}).output, "2 5 3\n2 3\n2 6 3\n2 26 3\n");
}

TEST_CASE("vectors agree with FP64 on each engine, precision, batch size and thread count") {
  const test::TinyModel model;
  const std::string text = lines_of_every_bucket();
  std::vector<std::vector<double>> expected;
  for (const auto& tokens : test::number_rows(model.run(text, {"--tokens"}).output))
    expected.push_back(model.reference(tokens));
  REQUIRE_EQ(expected.size(), 7);

  for (const char* profile : {"with-libraries", "driver-only"}) {
    for (const auto& [precision, batch, threads, tolerance] :
         {std::tuple("fp32", "1", "3", 2e-5), std::tuple("fp32", "4", "1", 2e-5),
          std::tuple("fp16", "3", "2", 1e-2)}) {
      const auto outcome = model.run(
          text, {"--profile", profile, "--precision", precision, "--batch", batch, "--threads", threads});
      CAPTURE(outcome.output);
      const auto vectors = test::number_rows(outcome.output);
      REQUIRE_EQ(vectors.size(), expected.size());
      double squares = 0;
      for (std::size_t line = 0; line < expected.size(); ++line) {
        for (std::size_t i = 0; i < expected[line].size(); ++i)
          squares += std::pow(vectors[line].at(i) - expected[line][i], 2);
      }
      CHECK_LE(std::sqrt(squares), tolerance);
    }
  }
}

TEST_CASE("the lowest tier gives the vectors that the highest does" * test::gpu_only()) {
  const test::TinyModel model;
  const auto highest = test::number_rows(model.run(lines_of_every_bucket(), {}).output);
  const auto lowest = test::number_rows(
      test::run({"env", "BARECUDA_TIER=sm75", test::built_program("embed"), model.folder.path(),
                 model.folder.write("lines.txt", lines_of_every_bucket())})
          .output);
  REQUIRE_EQ(highest.size(), 7);
  REQUIRE_EQ(lowest.size(), 7);
  double worst = 0;
  for (std::size_t line = 0; line < highest.size(); ++line) {
    for (std::size_t i = 0; i < highest[line].size(); ++i)
      worst = std::max(worst, std::abs(highest[line][i] - lowest[line].at(i)));
  }
  CHECK_LE(worst, 1e-2);
}

TEST_CASE("a query finds its own line, and a second run has nothing left to tune") {
  const test::TinyModel model;
  const std::vector<std::string> flags{
      "--profile", "with-libraries", "--query",
      "Café!",     "--top",          "1",
      "--tune",    "--store",        (model.folder.path() / "tuning.json").string()};
  const auto first = model.run("the cat\ncafe !\n", flags);
  CHECK(first.says("1.0000  2: cafe !"));
  CHECK(first.says("tuned 4 plans"));
  CHECK(model.run("the cat\ncafe !\n", flags).says("tuned 0 plans"));
}

TEST_CASE("an editor's blanks in the vocabulary and a null length limit change nothing" *
          test::simulator_only()) {
  const test::TinyModel model;
  const std::string before = model.run("the cats\n", {"--tokens"}).output;
  std::ifstream vocabulary(model.folder.path() / "vocab.txt");
  std::string padded;
  for (std::string piece; vocabulary >> piece;) padded += piece + " \t\n";
  model.folder.write("vocab.txt", padded + "\n  \n");
  model.folder.write("sentence_bert_config.json", R"({"max_seq_length": null})");
  const auto after = model.run("the cats\n", {"--tokens"});
  CHECK_EQ(after.status, 0);
  CHECK_EQ(after.output, before);
}

TEST_CASE("bad input is named" * test::simulator_only()) {
  const test::TinyModel model;
  CHECK_EQ(model.run("", {"--batch", "0"}).status, 2);
  CHECK(model.run("the\ncaf\xe9\n", {}).says("line 2 of"));
  model.folder.write("model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  CHECK(model.run("the\n", {}).says("Git LFS pointer"));
  model.folder.write("config.json", R"({"model_type": "mpnet"})");
  CHECK(model.run("the\n", {}).says(R"(model_type is "mpnet")"));
}
