#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/paths.hpp"

namespace barecuda::test {

/// A two-layer BERT with seeded weights in a model folder, and its forward pass in FP64.
class TinyModel {
 public:
  TinyModel();

  /// Runs the embed example on this text.
  [[nodiscard]] Outcome run(std::string_view text, const std::vector<std::string>& flags) const;
  /// The pieces that the example makes of one line, joined by spaces.
  [[nodiscard]] std::string pieces(std::string_view line) const;
  [[nodiscard]] std::vector<double> reference(const std::vector<double>& tokens) const;

  TempDir folder;

 private:
  using Rows = std::vector<std::vector<double>>;
  [[nodiscard]] Rows linear(const Rows& x, const std::string& name) const;
  [[nodiscard]] Rows add_norm(Rows x, const Rows& update, const std::string& name) const;

  std::vector<std::string> vocabulary_;
  std::map<std::string, std::vector<float>> weights_;
};

/// The numbers of each line that starts with one.
std::vector<std::vector<double>> number_rows(const std::string& output);

}  // namespace barecuda::test
