#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/file.hpp"
#include "examples/resnet/model.hpp"
#include "interop/safetensors/weights_file.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using Words = std::vector<std::string>;

constexpr int side = 37;
constexpr std::size_t image_values = std::size_t{3} * side * side;

struct Example {
  explicit Example(bool bottleneck = false) : model(bottleneck) {}

  [[nodiscard]] Outcome run_with(Words words) const {
    words.insert(words.begin(), {built_program("resnet").string(),
                                 folder.write("model.safetensors", model.safetensors()).string(),
                                 cat("--size=", side), "--profile=with-libraries"});
    if (!on_gpu()) words.emplace_back("--simulate");
    return run(words);
  }

  [[nodiscard]] std::vector<float> logits(Words words) const {
    const std::filesystem::path file = folder.path() / "logits";
    words.insert(words.end(), {"--logits", file.string()});
    const Outcome outcome = run_with(words);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.output);
    const std::string bytes = detail::read_file(file);
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  [[nodiscard]] std::vector<double> expected(std::span<const float> images) const {
    std::vector<double> all;
    for (; !images.empty(); images = images.subspan(image_values)) {
      for (const double logit : model.logits({3, side, {images.begin(), images.begin() + image_values}}))
        all.push_back(logit);
    }
    return all;
  }

  void check_refused(const Words& words, int status, std::string_view phrase) const {
    const Outcome outcome = run_with(words);
    CHECK_MESSAGE((outcome.status == status && outcome.says(phrase)), outcome.output);
  }

  TempDir folder;
  RandomResNet model;
  std::string grey = folder.write("grey.pgm", "P2 1 1 255 51\n").string();
};

double relative_error(const std::vector<float>& actual, const std::vector<double>& expected) {
  REQUIRE_EQ(actual.size(), expected.size());
  double error = 0, norm = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    error += std::pow(actual[i] - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return std::sqrt(error / norm);
}

/// The normalised tensor of an image of one grey.
std::vector<float> uniform_image(float level) {
  std::vector<float> planes;
  for (const float value :
       {(level - 0.485F) / 0.229F, (level - 0.456F) / 0.224F, (level - 0.406F) / 0.225F}) {
    planes.insert(planes.end(), image_values / 3, value);
  }
  return planes;
}

TEST_CASE("both kinds of block agree with FP64 in each precision, with a last batch that is not full") {
  std::vector<float> images(3 * image_values);
  for (std::size_t i = 0; i < images.size(); ++i) images[i] = std::sin(static_cast<float>(i * i % 1009));
  for (const bool bottleneck : {false, true}) {
    const Example example(bottleneck);
    const std::string tensor = example.folder.write("tensor", bytes_of(images)).string();
    const std::vector<double> expected = example.expected(images);
    for (const std::string profile : {"with-libraries", "driver-only"}) {
      for (const auto& [precision, limit] :
           {std::pair{"fp32", 1e-5}, {"tf32x3", 1e-5}, {"tf32", 5e-3}, {"fp16", 5e-3}, {"bf16", 4e-2}}) {
        const std::string mode = cat(profile, ' ', precision);
        if (mode == "with-libraries tf32x3") continue;
        INFO(mode);
        Words words{"--tensor", tensor, "--batch", "2", "--precision", precision, "--profile", profile};
        const std::vector<float> replayed = example.logits(words);
        CHECK_LT(relative_error(replayed, expected), limit);
        words.emplace_back("--eager");
        if (bottleneck && limit == 1e-5) CHECK((example.logits(words) == replayed));
      }
    }
  }
}

TEST_CASE_FIXTURE(Example, "the top five come in order with their labels and probabilities") {
  const std::vector<double> scores = expected(uniform_image(0.2F));
  const auto best = std::ranges::max_element(scores);
  double sum = 0;
  for (const double score : scores) sum += std::exp(score - *best);
  const std::string labels =
      folder.write("labels", "\xef\xbb\xbfkind 0\r\nkind 1 \r\nkind 2\r\nkind 3\nkind 4\n\nkind 5\nkind 6")
          .string();
  const Outcome outcome = run_with({"--labels", labels, grey});
  const std::string first_line = outcome.output.substr(outcome.output.find("grey.pgm\n") + 9);
  CHECK_LT(std::abs(std::stod(first_line) - 100 / sum), 0.011);
  CHECK_EQ(first_line.find(cat("%  class ", best - scores.begin(), "  kind ", best - scores.begin(), '\n')),
           8);
  CHECK_EQ(std::ranges::count(outcome.output, '%'), 5);
}

TEST_CASE_FIXTURE(Example, "each form of PPM is read, and only the centre of an image counts") {
  std::string framed = "P5 200 40 255\n";
  for (int i = 0; i < 200 * 40; ++i) framed += std::abs(i % 200 - 100) < 30 ? '3' : '\xff';
  Words files{"--batch=4"};
  for (const std::string& content :
       {std::string("P6\n# a comment\n1 2\n255\n333333"), std::string("P3\r\n1 1\r\n5\r\n1 1 1\r\n"),
        std::string("P5 1 1 65535\n33"), framed}) {
    files.push_back(folder.write(cat(files.size(), ".ppm"), content).string());
  }
  std::vector<double> four_times;
  for (const double logit : expected(uniform_image(0.2F))) four_times.push_back(logit);
  for (std::size_t i = 0; i < std::size_t{3} * RandomResNet::classes; ++i)
    four_times.push_back(four_times[i]);
  CHECK_LT(relative_error(logits(files), four_times), 1e-5);
}

TEST_CASE_FIXTURE(Example, "bad flags and files are named" * simulator_only()) {
  check_refused({}, 2, "either images or --tensor");
  check_refused({grey, "--batch", "0"}, 2, "--batch: Value 0 not in range");
  check_refused({grey, "--precision", "int8"}, 2, "int8 not in");
  check_refused({grey, "--profile", "fast"}, 2, "not 'fast'");
  check_refused({grey, "--top"}, 2, "not expected: --top");
  check_refused({grey, "--precision", "tf32x3"}, 1, "the vendor engine has no Math::tf32x3");
  check_refused({"absent.ppm"}, 1, "cannot open absent.ppm");
  check_refused({folder.path().string()}, 1, "is a folder");
  check_refused({folder.write("cut.ppm", "P6 2 2 255\n12345").string()}, 1, "cut.ppm: it is cut short");
  check_refused({folder.write("huge.ppm", "P6 99999999999 99999999999 255\n123").string()}, 1, "cut short");
  check_refused({folder.write("flat.ppm", "P6 0 2 255\n").string()}, 1, "header is damaged");
  check_refused({folder.write("notes.txt", "hello").string()}, 1, "cannot read the image");
  check_refused({grey, "--labels", folder.write("few", "a\nb\n").string()}, 1,
                "has 2 labels but the network 7 classes");
  check_refused({"--tensor", grey}, 1, "does not hold whole images");
  check_refused({grey, "--logits", (folder.path() / "no/such").string()}, 1, "cannot write");
}

TEST_CASE_FIXTURE(Example, "weights of another network are refused" * simulator_only()) {
  model.add("fc.bias", {7}, NAN, NAN);
  check_refused({grey}, 1, "are not finite");
  model.add("layer1.0.se.fc1.weight", {2, 8});
  check_refused({grey}, 1, "'layer1.0.se.fc1.weight' belongs to a layer that this program does not know");
  model.add("bn1.bias", {9});
  check_refused({grey}, 1, "'bn1.bias' has 9 elements, not 8");
  model.add("conv1.weight", {8, 3});
  check_refused({grey}, 1, "'conv1.weight' has shape [8, 3]");
}

}  // namespace
}  // namespace barecuda::test
