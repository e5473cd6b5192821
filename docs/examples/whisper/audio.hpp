#pragma once

#include <sndfile.h>
#include <soxr.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace whisper {

/// A sound file as one channel at a given rate. It is read piece by piece, so it may have any length.
class Audio {
 public:
  Audio(const std::filesystem::path& file, int rate);

  /// Fills `samples` from the front, and returns how many there were. Fewer than asked for is the end.
  std::size_t read(std::span<float> samples);
  [[nodiscard]] double seconds() const noexcept {
    return static_cast<double>(info_.frames) / info_.samplerate;
  }

 private:
  /// Reads the next piece into `mono_`, which is left empty at the end of the file.
  void refill();
  [[noreturn]] void refuse(const std::string& reason) const;

  std::filesystem::path path_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_;
  std::unique_ptr<soxr, decltype(&soxr_delete)> resampler_{nullptr, soxr_delete};
  std::vector<float> mono_;
  std::size_t used_ = 0;  ///< Of `mono_`.
};

}  // namespace whisper
