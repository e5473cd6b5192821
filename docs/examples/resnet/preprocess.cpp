#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "image.hpp"

namespace resnet {
namespace {

/// Keys's cubic with a = -1/2.
double cubic(double distance) {
  const double x = std::abs(distance);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/// Resizes the rows to `width`, keeps the central `kept` columns, and transposes; twice over does both axes.
Image resample_and_transpose(const Image& in, std::size_t width, std::size_t kept) {
  const double scale = static_cast<double>(in.width) / static_cast<double>(width);
  const double stretch = std::max(scale, 1.0);  // A wider filter when shrinking, against aliasing.
  const double margin = std::nearbyint(static_cast<double>(width - kept) / 2);
  const auto column_at = [&](double x) {
    return static_cast<std::size_t>(std::clamp(x + 0.5, 0.0, static_cast<double>(in.width)));
  };

  Image out{in.height, kept, {}};
  for (std::size_t x = 0; x < kept; ++x) {
    const double centre = (margin + static_cast<double>(x) + 0.5) * scale;
    const std::size_t first = column_at(centre - 2 * stretch);
    std::vector<double> taps;
    for (std::size_t i = first; i < column_at(centre + 2 * stretch); ++i)
      taps.push_back(cubic((static_cast<double>(i) + 0.5 - centre) / stretch));
    const double total = std::accumulate(taps.begin(), taps.end(), 0.0);
    for (std::size_t sample = 0; sample < in.height * 3; ++sample) {
      const std::uint8_t* source = &in.pixels[(sample / 3 * in.width + first) * 3 + sample % 3];
      double sum = 0;
      for (std::size_t i = 0; i < taps.size(); ++i) sum += taps[i] * source[i * 3];
      out.pixels.push_back(static_cast<std::uint8_t>(std::clamp(std::round(sum / total), 0.0, 255.0)));
    }
  }
  return out;
}

}  // namespace

std::vector<float> preprocess(const Image& image, std::size_t size) {
  constexpr std::array mean{0.485F, 0.456F, 0.406F};
  constexpr std::array deviation{0.229F, 0.224F, 0.225F};
  const std::size_t shorter = std::min(image.width, image.height);
  const std::size_t target = size * 100 / 95;
  const Image square =
      resample_and_transpose(resample_and_transpose(image, image.width * target / shorter, size),
                             image.height * target / shorter, size);
  std::vector<float> planes(square.pixels.size());
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const std::size_t channel = i % 3;
    planes[channel * size * size + i / 3] =
        (static_cast<float>(square.pixels[i]) / 255 - mean.at(channel)) / deviation.at(channel);
  }
  return planes;
}

}  // namespace resnet
