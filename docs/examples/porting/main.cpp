// Preprocesses a test card on the GPU, and compares the result with the CPU's.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <numeric>

#include "preprocess.hpp"

namespace {

Picture test_card(int width, int height) {
  Picture picture{width, height, {}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (const double level : {std::sin(x / 9.0), std::cos(y / 5.0), std::sin((x + y) / 7.0), 1.0})
        picture.bytes.push_back(static_cast<std::uint8_t>(127.5 * (1 + level)));
    }
  }
  return picture;
}

/// The linear light at normalised coordinates, between the four nearest pixels.
double light_at(const Picture& picture, double u, double v) {
  const double x = u * picture.width - 0.5;
  const double y = v * picture.height - 0.5;
  const auto grey = [&](double column, double row) {
    const auto pixel = static_cast<std::size_t>(std::clamp(row, 0.0, picture.height - 1.0) * picture.width +
                                                std::clamp(column, 0.0, picture.width - 1.0));
    return std::inner_product(luma.begin(), luma.end(), &picture.bytes[4 * pixel], 0.0) / 255;
  };
  const auto along = [&](double row) {
    return std::lerp(grey(std::floor(x), row), grey(std::floor(x) + 1, row), x - std::floor(x));
  };
  return std::pow(std::lerp(along(std::floor(y)), along(std::floor(y) + 1), y - std::floor(y)), 2);
}

}  // namespace

int main() try {
  constexpr std::size_t side = 300;
  const Picture picture = test_card(203, 117);
  const std::vector<float> result = preprocess(picture, side);

  double worst = 0;
  const auto centre_of = [](std::size_t pixel) { return (static_cast<double>(pixel) + 0.5) / side; };
  for (std::size_t y = 0; y < side; ++y) {
    std::array<double, side> row{};
    for (std::size_t x = 0; x < side; ++x) row.at(x) = light_at(picture, centre_of(x), centre_of(y));
    const double level = (std::reduce(row.begin(), row.end()) / side + light_at(picture, 0.5, 0.5)) / 2;
    for (std::size_t x = 0; x < side; ++x) {
      const double error = std::abs(result.at(y * side + x) - (row.at(x) - level));
      worst = std::isnan(error) ? 1 : std::max(worst, error);
    }
  }
  // FP16 and the texture unit's 8-bit weights each account for up to a thousandth.
  const bool right = worst < 2e-3;
  std::printf("%s: the largest difference from the CPU is %.2g\n", right ? "right" : "WRONG", worst);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
