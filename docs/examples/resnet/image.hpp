#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace resnet {

/// Rows of 8-bit RGB.
struct Image {
  std::size_t width = 0, height = 0;
  std::vector<std::uint8_t> pixels;
};

std::string read_file(const std::filesystem::path& file);

/// PPM and PGM; with stb_image also JPEG, PNG, BMP and GIF.
Image read_image(const std::filesystem::path& file);

/// What timm does at evaluation: a bicubic resize, a central square of 95%, and ImageNet's normalisation.
/// Gives [3, size, size].
std::vector<float> preprocess(const Image& image, std::size_t size);

}  // namespace resnet
