#include "log_mel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace whisper {
namespace {

constexpr int points = 400;
/// The frequencies below Nyquist's, which no filter reaches.
constexpr int frequencies = points / 2;

std::vector<float> transform_matrix() {
  std::vector<float> matrix;
  for (int row = 0; row < 2 * frequencies; ++row) {
    for (int point = 0; point < points; ++point) {
      const double turn = 2 * std::numbers::pi / points;
      const double hann = 0.5 - 0.5 * std::cos(turn * point);
      const double angle = turn * (row / 2 * point % points);
      matrix.push_back(static_cast<float>(hann * (row % 2 == 0 ? std::cos(angle) : std::sin(angle))));
    }
  }
  return matrix;
}

/// Triangles of equal area on Slaney's mel scale, which is linear up to 1 kHz and logarithmic from there.
std::vector<float> filter_matrix(int bins) {
  const double log_step = std::log(6.4) / 27;
  const double highest_mel = 15 + std::log(sample_rate / 2000.0) / log_step;
  const auto corner = [&](int index) {
    const double mel = highest_mel * index / (bins + 1);
    return mel < 15 ? mel * 200 / 3 : 1000 * std::exp((mel - 15) * log_step);
  };
  std::vector<float> matrix;
  for (int bin = 0; bin < bins; ++bin) {
    const double low = corner(bin);
    const double peak = corner(bin + 1);
    const double high = corner(bin + 2);
    for (int frequency = 0; frequency < frequencies; ++frequency) {
      const double hertz = static_cast<double>(frequency) * sample_rate / points;
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      matrix.insert(matrix.end(), 2, static_cast<float>(std::max(height, 0.0) * 2 / (high - low)));
    }
  }
  return matrix;
}

}  // namespace

Tensor windows_of(const Tensor& x, std::int64_t count, std::int64_t length, std::int64_t step) {
  return x.restride({x.shape()[0], count, length}, std::array<std::int64_t, 3>{x.strides()[0], step, 1});
}

LogMel::LogMel(const bc::Stream& stream, int bins)
    : transform_(bc::DeviceTensor<float>::upload(stream, transform_matrix(), {2 * frequencies, points})),
      filters_(bc::DeviceTensor<float>::upload(stream, filter_matrix(bins), {bins, 2 * frequencies})) {}

Tensor LogMel::operator()(const bc::Stream& stream, const Tensor& samples) const {
  const std::int64_t batch = samples.shape()[0];
  const std::int64_t frames = samples.shape()[1] / samples_per_frame;
  const std::int64_t bins = filters_.shape()[0];
  const auto floats = [&](const bc::Shape& shape) { return empty(stream, shape, bc::DType::f32); };

  const Tensor padded = floats({batch, samples.shape()[1] + points});
  ops::pad(stream, samples, padded,
           {.before = {points / 2}, .after = {points / 2}, .mode = ops::Padding::reflect});
  const Tensor spectrum = floats({batch, frames, 2 * frequencies});
  ops::linear(stream, windows_of(padded, frames, points, samples_per_frame), transform_, spectrum);
  ops::unary(stream, ops::Unary::square, spectrum, spectrum);
  const Tensor power = floats({batch, frames, bins});
  ops::linear(stream, spectrum, filters_, power);

  // The floor is 80 dB under the window's loudest bin. The result is (log10(power) + 4) / 4.
  const Tensor floor = floats({batch, 1});
  ops::reduce(stream, ops::Reduction::max, power.reshape({batch, frames * bins}), floor);
  ops::binary(stream, ops::Binary::multiply, floor, 1e-8, floor);
  ops::clamp(stream, floor, floor, {.min = 1e-10F});
  ops::binary(stream, ops::Binary::max, power, floor.reshape({batch, 1, 1}), power);
  ops::unary(stream, ops::Unary::log, power, power);
  ops::binary(stream, ops::Binary::multiply, power, 0.25 / std::numbers::ln10, power);
  Tensor features = empty(stream, power.shape());
  ops::binary(stream, ops::Binary::add, power, 1, features);
  return features;
}

}  // namespace whisper
