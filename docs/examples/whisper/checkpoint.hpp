#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace whisper {

/// What the JSON files of an `openai/whisper-*` folder say.
struct Checkpoint {
  /// The size of the encoder or the decoder.
  struct Stack {
    int layers;
    int heads;
    int inner_width;
    int positions;
  };

  /// Throws, naming the file and the setting, for a folder that is not such a model.
  static Checkpoint read(const std::filesystem::path& folder);

  int width{};
  int mel_bins{};
  int vocabulary{};
  Stack encoder{};
  Stack decoder{};

  int start_token{};
  int end_token{};
  int no_timestamps_token{};
  /// By code, such as "de", and by name. Both are empty for a model of English alone.
  std::map<std::string, int> languages{};
  std::map<std::string, int> tasks{};
  std::vector<int> suppressed{};
  std::vector<int> suppressed_at_first{};
  /// The bytes of each token of text. The special tokens come after these.
  std::vector<std::string> pieces{};
};

}  // namespace whisper
