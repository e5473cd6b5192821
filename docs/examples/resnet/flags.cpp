#include "flags.hpp"

#include <charconv>
#include <functional>
#include <map>
#include <optional>

namespace resnet {

const std::string_view usage = R"(usage: resnet [options] MODEL.safetensors IMAGE...
Prints the five likeliest classes of each image, by a timm ResNet-18, -34 or -50.

  --batch N        images per pass (default 1)
  --precision P    fp32 (default), tf32x3, tf32, fp16 or bf16
  --profile P      driver-only (default), with-libraries, strict, or a profile file
  --labels FILE    class names, one a line
  --size N         the side of the network's input (default 224)
  --tensor FILE    in place of images: normalised FP32 values, [images, 3, size, size]
  --logits FILE    write the FP32 logits, [images, classes]
  --eager          enqueue each layer, instead of replaying one graph
  --plans          print what each layer chose, and why
  --stats          print the peak resident memory and the NVIDIA libraries in the process
  --time           print the median device time of a pass
  --simulate       run on the simulator, with no GPU
)";

namespace {

int positive(const std::string& flag, const std::string& text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < 1) {
    throw UsageError(flag + " takes a whole number from 1 up, not '" + text + "'");
  }
  return value;
}

Precision precision_named(const std::string& name) {
  if (name == "fp32") return {};
  if (name == "tf32") return {.math = bc::Math::tf32};
  if (name == "tf32x3") return {.math = bc::Math::tf32x3};
  if (name == "fp16") return {bc::DType::f16};
  if (name == "bf16") return {bc::DType::bf16};
  throw UsageError("--precision takes fp32, tf32x3, tf32, fp16 or bf16, not '" + name + "'");
}

bc::Profile profile_named(const std::string& name) {
  if (name == "driver-only") return bc::Profile::driver_only();
  if (name == "with-libraries") return bc::Profile::with_libraries();
  if (name == "strict") return bc::Profile::strict();
  if (std::filesystem::exists(name)) return bc::Profile::from_file(name);
  throw UsageError("--profile takes driver-only, with-libraries, strict or a file, not '" + name + "'");
}

}  // namespace

Flags parse_flags(std::span<char* const> arguments) {
  Flags flags;
  using Text = const std::string&;
  const std::map<std::string, bool*> switches{{"--eager", &flags.eager}, {"--plans", &flags.plans},
                                              {"--stats", &flags.stats}, {"--time", &flags.time},
                                              {"--help", &flags.help},   {"--simulate", &flags.simulate},
                                              {"-h", &flags.help}};
  const std::map<std::string, std::function<void(Text)>> valued{
      {"--batch", [&](Text value) { flags.batch = positive("--batch", value); }},
      {"--size", [&](Text value) { flags.size = positive("--size", value); }},
      {"--precision", [&](Text value) { flags.precision = precision_named(value); }},
      {"--profile", [&](Text value) { flags.profile = profile_named(value); }},
      {"--labels", [&](Text value) { flags.labels = value; }},
      {"--tensor", [&](Text value) { flags.tensor = value; }},
      {"--logits", [&](Text value) { flags.logits = value; }},
  };

  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string argument = *next++;
    const std::string name = argument.substr(0, argument.find('='));
    if (switches.contains(argument)) {
      *switches.at(argument) = true;
    } else if (valued.contains(name)) {
      if (name == argument && next == arguments.end()) throw UsageError(name + " needs a value");
      valued.at(name)(name == argument ? *next++ : argument.substr(name.size() + 1));
    } else if (argument.starts_with('-')) {
      throw UsageError("there is no option " + argument);
    } else {
      (flags.weights.empty() ? flags.weights : flags.images.emplace_back()) = argument;
    }
  }
  if (!flags.help && (flags.weights.empty() || flags.images.empty() == flags.tensor.empty())) {
    throw UsageError("give the weights, and then either images or --tensor");
  }
  return flags;
}

}  // namespace resnet
