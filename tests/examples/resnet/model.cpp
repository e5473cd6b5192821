#include "examples/resnet/model.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "interop/safetensors/weights_file.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using Map = RandomResNet::Map;

/// Zero outside the map.
double pixel(const Map& map, int channel, int y, int x) {
  const int index = (channel * map.size + y) * map.size + x;
  return y < 0 || x < 0 || y >= map.size || x >= map.size ? 0 : map.values[static_cast<std::size_t>(index)];
}

Map generate(int channels, int size, const std::function<double(int, int, int)>& value) {
  Map map{channels, size};
  for (int i = 0; i < channels * size * size; ++i)
    map.values.push_back(value(i / size / size, i / size % size, i % size));
  return map;
}

Map relu(Map map) {
  for (double& value : map.values) value = std::max(value, 0.0);
  return map;
}

int blocks_in(int stage) { return stage == 2 ? 2 : 1; }

}  // namespace

RandomResNet::RandomResNet(bool bottleneck) : bottleneck_(bottleneck) {
  int channels = 8;
  add_conv("conv1", "bn1", 3, channels, 7);
  for (int stage = 1; stage <= 4; ++stage) {
    for (int i = 0; i < blocks_in(stage); ++i) {
      const std::string name = cat("layer", stage, '.', i, '.');
      const int width = 4 + 4 * stage, out = bottleneck ? 2 * width : width;
      if (out != channels) add_conv(name + "downsample.0", name + "downsample.1", channels, out, 1);
      add_conv(name + "conv1", name + "bn1", channels, width, bottleneck ? 1 : 3);
      add_conv(name + "conv2", name + "bn2", width, width, 3);
      if (bottleneck) add_conv(name + "conv3", name + "bn3", width, out, 1);
      channels = out;
    }
  }
  add("fc.weight", {classes, channels});
  add("fc.bias", {classes});
}

void RandomResNet::add(const std::string& name, const std::vector<int>& shape, double low, double high) {
  std::vector<float> values(
      static_cast<std::size_t>(std::accumulate(shape.begin(), shape.end(), 1, std::multiplies{})));
  for (float& value : values)
    value = static_cast<float>(low + (high - low) * static_cast<double>(random_()) * 0x1p-32);
  tensors_[name] = {shape, values};
}

void RandomResNet::add_conv(const std::string& conv, const std::string& norm, int in, int out, int side) {
  const double range = 2 / std::sqrt(in * side * side);
  add(conv + ".weight", {out, in, side, side}, -range, range);
  for (const char* part : {".bias", ".running_mean"}) add(norm + part, {out});
  for (const char* part : {".weight", ".running_var"}) add(norm + part, {out}, 0.5, 1.5);
  add(norm + ".num_batches_tracked", {});
}

std::string RandomResNet::safetensors() const {
  std::vector<std::string> entries;
  std::string data;
  for (const auto& [name, tensor] : tensors_) {
    const std::size_t begin = data.size();
    data += bytes_of(tensor.values);
    entries.push_back(cat('"', name, R"(":{"dtype":"F32","shape":[)", detail::join(tensor.shape),
                          R"(],"data_offsets":[)", begin, ',', data.size(), "]}"));
  }
  return weights_content(cat('{', detail::join(entries), '}'), data);
}

Map RandomResNet::conv(const Map& in, const std::string& conv, const std::string& norm, int stride) const {
  const Tensor& filter = tensors_.at(conv + ".weight");
  const int side = filter.shape[2], taps = in.channels * side * side;
  return generate(filter.shape[0], (in.size + stride - 1) / stride, [&](int k, int y, int x) {
    auto weight = filter.values.begin() + std::ptrdiff_t{k} * taps;
    double sum = 0;
    for (int tap = 0; tap < taps; ++tap) {
      sum += *weight++ * pixel(in, tap / side / side, y * stride + tap / side % side - side / 2,
                               x * stride + tap % side - side / 2);
    }
    return (sum - at(norm + ".running_mean", k)) / std::sqrt(at(norm + ".running_var", k) + 1e-5) *
               at(norm + ".weight", k) +
           at(norm + ".bias", k);
  });
}

Map RandomResNet::block(const Map& x, const std::string& name, int stride) const {
  Map y = relu(conv(x, name + "conv1", name + "bn1", bottleneck_ ? 1 : stride));
  y = conv(y, name + "conv2", name + "bn2", bottleneck_ ? stride : 1);
  if (bottleneck_) y = conv(relu(y), name + "conv3", name + "bn3", 1);
  const Map shortcut =
      y.channels == x.channels ? x : conv(x, name + "downsample.0", name + "downsample.1", stride);
  std::ranges::transform(y.values, shortcut.values, y.values.begin(), std::plus{});
  return relu(y);
}

std::vector<double> RandomResNet::logits(Map image) const {
  image = relu(conv(image, "conv1", "bn1", 2));
  Map map = generate(image.channels, (image.size + 1) / 2, [&](int c, int y, int x) {
    double largest = 0;
    for (int tap = 0; tap < 9; ++tap)
      largest = std::max(largest, pixel(image, c, 2 * y + tap / 3 - 1, 2 * x + tap % 3 - 1));
    return largest;
  });
  for (int stage = 1; stage <= 4; ++stage) {
    for (int i = 0; i < blocks_in(stage); ++i)
      map = block(map, cat("layer", stage, '.', i, '.'), stage > 1 && i == 0 ? 2 : 1);
  }
  const int pixels = map.size * map.size;
  return generate(classes, 1,
                  [&](int k, int, int) {
                    double sum = at("fc.bias", k);
                    for (int i = 0; i < map.channels * pixels; ++i) {
                      sum += at("fc.weight", k * map.channels + i / pixels) *
                             map.values[static_cast<std::size_t>(i)] / pixels;
                    }
                    return sum;
                  })
      .values;
}

}  // namespace barecuda::test
