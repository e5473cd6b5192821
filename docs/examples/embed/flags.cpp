#include "flags.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <map>
#include <stdexcept>

namespace embed {

std::optional<Flags> Flags::parse(int argc, char** argv) {
  const std::map<std::string, Precision> precisions{{"fp32", {}},
                                                    {"tf32", {.math = bc::Math::tf32}},
                                                    {"tf32x3", {.math = bc::Math::tf32x3}},
                                                    {"fp16", {bc::DType::f16}}};
  Flags flags;
  std::string precision = "fp32";
  std::filesystem::path store;
  CLI::App app("Prints one vector for each line of text.", "embed");
  app.allow_windows_style_options(false);  // A word that starts with a slash is a path.
  app.add_option("MODEL_FOLDER", flags.model, "An uncased BERT, such as all-MiniLM-L6-v2")->required();
  app.add_option("TEXT_FILE", flags.text, "Standard input by default");
  app.add_option("--query", "Print the lines nearest to this text instead; may be repeated")
      ->take_all()
      ->each([&](const std::string& text) { flags.queries.push_back(text); });
  app.option_defaults()->take_last();
  app.add_option("--top", flags.top, "How many of those lines (5)")->check(CLI::Range(1, 1'000'000));
  app.add_flag("--tokens", flags.tokens, "Print each line's token ids instead; needs no GPU");
  app.add_option("--time", flags.timed_requests,
                 "Print each line's token count and median microseconds over this many requests instead")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--precision", precision, "fp32 by default")->check(CLI::IsMember(precisions));
  app.add_option("--profile", flags.profile,
                 "driver-only (the default), with-libraries, strict, or a profile file");
  app.add_option("--batch", flags.batch, "Lines in one request (1)")->check(CLI::Range(1, 1024));
  app.add_option("--threads", flags.threads, "Request threads (1)")->check(CLI::Range(1, 256));
  CLI::Option* stored = app.add_option("--store", store, "Use the tuned plans in this file");
  app.add_flag("--tune", flags.tune, "Afterwards, tune the plans that the store lacked")->needs(stored);
  app.add_flag("--simulate", flags.simulate, "Run on the simulator, slowly");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return {};
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }
  flags.precision = precisions.at(precision);
  if (!stored->empty()) flags.store = store;
  return flags;
}

}  // namespace embed
