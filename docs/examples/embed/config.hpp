#pragma once

#include <filesystem>

namespace embed {

struct Config {
  int layers = 0;
  int width = 0;
  int heads = 0;
  int inner_width = 0;  ///< Of the feed-forward block.
  int vocabulary = 0;
  int positions = 0;
  int segments = 0;
  int max_tokens = 0;  ///< Longer texts are cut.
  float epsilon = 0;

  /// From a model folder's config.json and, where present, its sentence-transformers files.
  /// Refuses a model that this program would compute wrongly.
  static Config read(const std::filesystem::path& folder);
};

}  // namespace embed
