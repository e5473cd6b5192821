#include "audio.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace whisper {

Audio::Audio(const std::filesystem::path& file, int rate)
    : path_(file), file_(sf_open(file.string().c_str(), SFM_READ, &info_), sf_close) {
  if (!file_) refuse(std::string(sf_strerror(nullptr)) + " Give a WAV, FLAC, Ogg or MP3 file.");
  soxr_error_t error = nullptr;
  resampler_.reset(soxr_create(info_.samplerate, rate, 1, &error, nullptr, nullptr, nullptr));
  if (error != nullptr) refuse(error);
}

void Audio::refuse(const std::string& reason) const {
  throw std::runtime_error("cannot read " + path_.string() + ": " + reason);
}

void Audio::refill() {
  constexpr sf_count_t most_frames = 4096;
  std::vector<float> frames(static_cast<std::size_t>(most_frames * info_.channels));
  mono_.resize(static_cast<std::size_t>(sf_readf_float(file_.get(), frames.data(), most_frames)));
  if (sf_error(file_.get()) != SF_ERR_NO_ERROR) refuse(sf_strerror(file_.get()));
  used_ = 0;
  for (auto frame = frames.begin(); float& sample : mono_) {
    sample = std::accumulate(frame, frame + info_.channels, 0.0F) / static_cast<float>(info_.channels);
    frame += info_.channels;
    if (!std::isfinite(sample)) refuse("it holds a sample that is infinite or not a number");
  }
}

std::size_t Audio::read(std::span<float> samples) {
  std::size_t filled = 0;
  while (filled < samples.size()) {
    if (used_ == mono_.size()) refill();
    // With no input, the resampler gives out what it still holds.
    const float* input = mono_.empty() ? nullptr : &mono_[used_];
    std::size_t taken = 0;
    std::size_t made = 0;
    if (const soxr_error_t error = soxr_process(resampler_.get(), input, mono_.size() - used_, &taken,
                                                &samples[filled], samples.size() - filled, &made)) {
      refuse(error);
    }
    used_ += taken;
    filled += made;
    if (input == nullptr && made == 0) break;
  }
  return filled;
}

}  // namespace whisper
