#include "flags.hpp"

#include <CLI/CLI.hpp>
#include <climits>
#include <iostream>
#include <map>

namespace resnet {
namespace {

bc::Profile profile_named(const std::string& name) {
  if (name == "driver-only") return bc::Profile::driver_only();
  if (name == "with-libraries") return bc::Profile::with_libraries();
  if (name == "strict") return bc::Profile::strict();
  if (std::filesystem::exists(name)) return bc::Profile::from_file(name);
  throw UsageError("--profile takes driver-only, with-libraries, strict or a file, not '" + name + "'");
}

}  // namespace

std::optional<Flags> parse_flags(int argc, char** argv) {
  const std::map<std::string, Precision> precisions{{"fp32", {}},
                                                    {"tf32x3", {.math = bc::Math::tf32x3}},
                                                    {"tf32", {.math = bc::Math::tf32}},
                                                    {"fp16", {bc::DType::f16}},
                                                    {"bf16", {bc::DType::bf16}}};
  Flags flags;
  std::string precision = "fp32";
  std::string profile = "driver-only";
  CLI::App app("Prints the five likeliest classes of each image, by a timm ResNet-18, -34 or -50.", "resnet");
  app.allow_windows_style_options(false);  // A word that starts with a slash is a path.
  app.add_option("MODEL", flags.weights, "A .safetensors file")->required();
  app.add_option("IMAGE", flags.images, "The images");
  app.option_defaults()->take_last();
  app.add_option("--batch", flags.batch, "Images per pass (1)")->check(CLI::Range(1, INT_MAX));
  app.add_option("--precision", precision, "fp32 by default")->check(CLI::IsMember(precisions));
  app.add_option("--profile", profile,
                 "driver-only (the default), with-libraries, strict, or a profile file");
  app.add_option("--labels", flags.labels, "A file of class names, one a line");
  app.add_option("--size", flags.size, "The side of the network's input (224)")
      ->check(CLI::Range(1, INT_MAX));
  app.add_option("--tensor", flags.tensor,
                 "In place of images: normalised FP32 values, [images, 3, size, size]");
  app.add_option("--logits", flags.logits, "Write the FP32 logits, [images, classes], to this file");
  app.add_flag("--eager", flags.eager, "Enqueue each layer, instead of replaying one graph");
  app.add_flag("--plans", flags.plans, "Print what each layer chose, and why");
  app.add_flag("--stats", flags.stats,
               "Print the peak resident memory and the NVIDIA libraries in the process");
  app.add_flag("--time", flags.time, "Print the median device time of a pass");
  app.add_flag("--simulate", flags.simulate, "Run on the simulator, with no GPU");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return {};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (flags.images.empty() == flags.tensor.empty())
    throw UsageError("give the weights, and then either images or --tensor");
  flags.precision = precisions.at(precision);
  flags.profile = profile_named(profile);
  return flags;
}

}  // namespace resnet
