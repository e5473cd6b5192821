#include "image.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>

#ifdef RESNET_HAS_STB
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#define STBI_NO_STDIO
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#include <stb_image.h>
#endif

namespace resnet {
namespace {

/// Netpbm's grey and colour formats, as text (P2, P3) or binary (P5, P6).
class Netpbm {
 public:
  static bool fits(std::string_view bytes) {
    return bytes.size() > 1 && bytes[0] == 'P' &&
           std::string_view("2356").find(bytes[1]) != std::string_view::npos;
  }
  explicit Netpbm(std::string_view bytes)
      : binary_(bytes[1] >= '5'), colour_(bytes[1] == '3' || bytes[1] == '6'), rest_(bytes.substr(2)) {}

  Image read() {
    const std::size_t width = number(), height = number(), white = number();
    if (width == 0 || height == 0 || white == 0 || white > 65535)
      throw std::runtime_error("its header is damaged");
    if (binary_ && !rest_.empty()) rest_.remove_prefix(1);
    if (height > rest_.size() / width) cut_short();
    Image image{width, height, std::vector<std::uint8_t>(width * height * 3)};
    for (auto next = image.pixels.begin(); next != image.pixels.end();) {
      std::size_t sample = binary_ ? byte() : number();
      if (binary_ && white > 255) sample = sample * 256 + byte();
      next = std::fill_n(next, colour_ ? 1 : 3,
                         static_cast<std::uint8_t>((std::min(sample, white) * 255 + white / 2) / white));
    }
    return image;
  }

 private:
  [[noreturn]] static void cut_short() { throw std::runtime_error("it is cut short"); }

  std::size_t byte() {
    if (rest_.empty()) cut_short();
    const auto value = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }

  std::size_t number() {
    const auto skip_to = [&](std::size_t place) { rest_.remove_prefix(std::min(place, rest_.size())); };
    for (;;) {
      skip_to(rest_.find_first_not_of(" \t\r\n"));
      if (!rest_.starts_with('#')) break;
      skip_to(rest_.find_first_of("\r\n"));
    }
    if (rest_.empty()) cut_short();
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) throw std::runtime_error("it has something else where a number should be");
    skip_to(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  bool binary_, colour_;
  std::string_view rest_;
};

Image decode(const std::string& bytes) {
  if (Netpbm::fits(bytes)) return Netpbm(bytes).read();
#ifdef RESNET_HAS_STB
  int width = 0, height = 0, channels = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                            static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX)), &width, &height,
                            &channels, 3),
      stbi_image_free);
  if (!pixels)
    throw std::runtime_error(std::string(stbi_failure_reason()) + "; pass a JPEG, PNG, BMP, GIF or PPM file");
  Image image{static_cast<std::size_t>(width), static_cast<std::size_t>(height), {}};
  image.pixels.assign(pixels.get(), pixels.get() + image.width * image.height * 3);
  return image;
#else
  throw std::runtime_error(
      "it is no PPM file; convert it, or install stb_image (libstb-dev) and build again");
#endif
}

}  // namespace

std::string read_file(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (std::filesystem::is_directory(file))
    throw std::runtime_error(file.string() + " is a folder; name the files in it");
  if (!in) throw std::runtime_error("cannot open " + file.string() + ": " + std::strerror(errno));
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return std::move(bytes).str();
}

Image read_image(const std::filesystem::path& file) {
  const std::string bytes = read_file(file);
  try {
    return decode(bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot read the image " + file.string() + ": " + error.what());
  }
}

}  // namespace resnet
