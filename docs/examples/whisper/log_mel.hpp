#pragma once

#include "layers.hpp"

namespace whisper {

inline constexpr int sample_rate = 16000;
inline constexpr int samples_per_frame = 160;

/// Whisper's log-mel spectrogram, in FP32. The Fourier transform is a product with a matrix: at 400 points
/// that is a small part of the encoder's work.
class LogMel {
 public:
  LogMel(const bc::Stream& stream, int bins);

  /// From [batch, samples] to [batch, frames, bins].
  [[nodiscard]] Tensor operator()(const bc::Stream& stream, const Tensor& samples) const;

 private:
  Tensor transform_;  ///< A windowed cosine and a windowed sine for each frequency.
  Tensor filters_;    ///< Each weight stands twice, so that this also adds the two squares.
};

/// The overlapping runs of `length` values that start every `step` in each row of a contiguous `x`.
Tensor windows_of(const Tensor& x, std::int64_t count, std::int64_t length, std::int64_t step);

}  // namespace whisper
