#pragma once

#include <string>
#include <vector>

/// What each plugin exports, as `plugin`. An empty `driver` searches for the real one.
struct Plugin {
  void (*open)(const std::string& driver);
  std::vector<float> (*compute)(float a, const std::vector<float>& x);
  /// The refusal, or nothing.
  std::string (*load_file)(const std::string& file);
  void (*close)();
};
