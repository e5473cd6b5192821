#pragma once

#include <algorithm>
#include <cstdio>
#include <deque>
#include <stdexcept>
#include <string>
#include <utility>

#include "checkpoint.hpp"

namespace whisper {

/// Prints one line for each window, in order. The first unfinished line appears as it is decoded, and the
/// other lines of its batch wait behind it.
class Transcript {
 public:
  /// With `as_tokens` it prints the tokens' numbers instead of their text.
  Transcript(const Checkpoint& model, bool as_tokens) : model_(model), as_tokens_(as_tokens) {}

  /// Adds a window to the batch. `heading` comes before its line, and `progress` after it on standard error.
  void expect(std::string heading, std::string progress) {
    if (printed_ == lines_.size()) {
      lines_.clear();
      printed_ = 0;
    }
    lines_.push_back({std::move(heading), std::move(progress)});
  }

  void take(int window, int token) {
    Line& line = lines_.at(static_cast<std::size_t>(window));
    const auto language =
        std::ranges::find(model_.languages, token, [](const auto& entry) { return entry.second; });
    if (language != model_.languages.end() && !line.progress.empty())
      line.progress += " (" + language->first + ")";
    std::string piece;
    if (as_tokens_) piece = ' ' + std::to_string(token);
    if (!as_tokens_ && token < std::ssize(model_.pieces))
      piece = model_.pieces[static_cast<std::size_t>(token)];
    if (!line.started) piece.erase(0, piece.find_first_not_of(' '));
    line.started |= !piece.empty();
    line.ended = token == model_.end_token;
    line.unprinted += line.ended ? piece + '\n' : piece;
    flush();
  }

 private:
  struct Line {
    std::string unprinted;
    std::string progress;
    bool started = false;
    bool ended = false;
  };

  void flush() {
    for (; printed_ < lines_.size(); ++printed_) {
      Line& line = lines_[printed_];
      const std::string text = std::exchange(line.unprinted, {});
      if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw std::runtime_error("cannot write the output");
      if (!line.ended) return;
      if (!line.progress.empty()) std::fprintf(stderr, "%s\n", line.progress.c_str());
    }
  }

  const Checkpoint& model_;
  bool as_tokens_;
  std::deque<Line> lines_;
  std::size_t printed_ = 0;
};

}  // namespace whisper
