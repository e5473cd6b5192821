#include <barecuda/tensor.hpp>
#include <barecuda/texture.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include "base/text.hpp"
#include "support/rig.hpp"
#include "texture_kernels.hpp"

namespace barecuda::test {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int>;

struct Textured {
  Rig rig;
  Runtime<TextureKernels> gpu = rig.open<TextureKernels>();
  Module module = gpu.load(TextureKernels::fetch);

  /// `rank` 0 is `tex1Dfetch`.
  template <class T>
  [[nodiscard]] auto kernel(int rank) const {
    return module.kernel<void(unsigned long long, const float*, T*)>(
        detail::cat("sample<", std::is_same_v<T, int> ? "int4, " : "float4, ", rank, '>'));
  }
  /// Four channels for each three coordinates.
  template <class T = float>
  [[nodiscard]] std::vector<T> sample(const Texture& texture, int rank, const Floats& places) const {
    const auto out = DeviceTensor<T>::zeros(gpu, {places.size() / 3, 4});
    kernel<T>(rank).launch(gpu, {.block = places.size() / 3}, texture,
                           DeviceTensor<float>::upload(gpu, places), out);
    return out.download(gpu);
  }
  template <class T>
  [[nodiscard]] DeviceTensor<T> upload(const std::vector<T>& host, const Shape& shape) const {
    return DeviceTensor<T>::upload(gpu, host, shape);
  }
};

/// The programming guide's definition of a fetch, with exact weights. Texels are given from x.
struct Reference {
  Ints extents;
  Floats texels;
  TextureOptions options;

  [[nodiscard]] double at(const float* place, int channel, std::size_t axis = 0, int offset = 0,
                          int stride = 1) const {
    const int element = offset * options.channels + channel;
    if (axis == extents.size()) return texels.at(static_cast<std::size_t>(element));
    const int extent = extents[axis];
    const auto texel = [&](int index) -> double {
      const TextureEdge edge = options.edges.at(axis);
      if (edge == TextureEdge::zero && (index < 0 || index >= extent)) return 0;
      if (edge == TextureEdge::wrap) index = (index + 4 * extent) % extent;
      while (edge == TextureEdge::mirror && (index < 0 || index >= extent))
        index = index < 0 ? -1 - index : 2 * extent - 1 - index;
      return at(place, channel, axis + 1, offset + stride * std::clamp(index, 0, extent - 1),
                stride * extent);
    };
    const double x = double{place[axis]} * (options.normalized_coordinates ? extent : 1);
    if (options.filter == TextureFilter::point) return texel(static_cast<int>(std::floor(x)));
    const double low = std::floor(x - 0.5);
    return std::lerp(texel(static_cast<int>(low)), texel(static_cast<int>(low) + 1), x - 0.5 - low);
  }
};

TEST_CASE_FIXTURE(Textured, "any texture gives what the programming guide defines") {
  std::mt19937 random(19);
  const auto below = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
  for (int round = 0; round < 150; ++round) {
    const int rank = 1 + below(3);
    const bool in_place = rank == 2 && below(2) == 0;
    Reference reference{Ints(static_cast<std::size_t>(rank)),
                        {},
                        {1 << below(3), static_cast<TextureFilter>(below(2)), {}, below(2) == 0}};
    TextureOptions& options = reference.options;
    for (TextureEdge& edge : options.edges)
      edge = static_cast<TextureEdge>(below(options.normalized_coordinates ? 4 : 2));
    for (int& extent : reference.extents) extent = 1 + below(9);
    std::vector<std::int64_t> axes(reference.extents.rbegin(), reference.extents.rend());
    if (options.channels != 1) axes.push_back(options.channels);
    const Shape shape{std::span<const std::int64_t>(axes)};
    reference.texels.resize(shape.size());
    for (float& texel : reference.texels) texel = static_cast<float>(1 + below(256)) / 256;
    CAPTURE(round);

    const auto source = upload(reference.texels, shape);
    const Texture texture = [&] {
      if (!in_place) return Texture::copy_of(gpu, source, options);
      axes[1] = 16;
      const auto padded = DeviceTensor<float>::zeros(gpu, Shape{std::span<const std::int64_t>(axes)});
      const Texture made = Texture::over(padded.slice(1, 0, shape[1]), options);
      made.copy_from(Stream::create(gpu), source);
      return made;
    }();
    // The places keep clear of the texels' borders, where rounding would decide.
    Floats places(96);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const int extent = reference.extents[i % 3 % reference.extents.size()];
      places[i] = static_cast<float>(below(3 * extent) - extent) + static_cast<float>(2 + below(97)) / 100;
      if (options.normalized_coordinates) places[i] /= static_cast<float>(extent);
    }
    const Floats got = sample(texture, rank, places);
    double worst = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (const int channel = static_cast<int>(i % 4); channel < options.channels)
        worst = std::max(worst, std::abs(got[i] - reference.at(&places[i / 4 * 3], channel)));
    }
    CHECK_LE(worst, options.filter == TextureFilter::linear ? rank / 256.0 : 0);
  }
}

TEST_CASE_FIXTURE(Textured, "texels of each type read as integers or as floats") {
  const Floats first{0, 0, 0};
  const auto bytes = upload<std::int8_t>({-128, -127, 127, 5}, {1, 4});
  CHECK(sample<int>(Texture::over(bytes, {.channels = 4}), 0, first) == Ints{-128, -127, 127, 5});
  const Floats signs = sample(Texture::over(bytes, {.channels = 4, .normalized_values = true}), 0, first);
  CHECK(Floats(signs.begin(), signs.begin() + 3) == Floats{-1, -1, 1});
  CHECK_EQ(signs[3], doctest::Approx(5.0 / 127).epsilon(1e-4));
  const auto words = upload<std::uint16_t>({65535, 13107}, {1, 1, 2});
  CHECK(sample<int>(Texture::copy_of(gpu, words, {.channels = 2}), 2, first) == Ints{65535, 13107, 0, 0});
  CHECK(sample(Texture::over(words, {.channels = 2, .normalized_values = true}), 2, first) ==
        Floats{1, 0.2F, 0, 0});
  CHECK_EQ(sample(Texture::over(upload<Half>({Half(-1.5F)}, {1})), 0, first)[0], -1.5);
  // An index outside the texture reads zeros.
  const Ints outside =
      sample<int>(Texture::over(upload<int>({7, INT32_MIN}, {2})), 0, {1, 0, 0, 2, 0, 0, -1, 0, 0});
  CHECK(outside == Ints{INT32_MIN, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
}

TEST_CASE_FIXTURE(Textured, "a launch is ordered as a read of the texels, and its graph keeps the texture") {
  const Stream other = Stream::create(gpu);
  const auto origin = DeviceTensor<float>::zeros(gpu, {3});
  const auto out = DeviceTensor<float>::zeros(gpu, {2, 4});
  const auto texels = DeviceTensor<float>::zeros(gpu, {1});
  const Graph graph = gpu.capture([&] {
    kernel<float>(0).launch(gpu, {}, Texture::over(texels), origin, out.select(0, 0));
    const Texture copy = Texture::copy_of(other, texels);
    kernel<float>(1).launch(gpu, {.uses = {reads(copy)}}, copy.native(), origin, out.select(0, 1));
  });
  gpu.trim();
  for (const float value : {3.0F, 4.0F}) {
    texels.fill(other, value);
    graph.launch(gpu);
    texels.fill(other, -1);
    CHECK(out.select(1, 0).download(gpu) == Floats{value, value});
  }
  CHECK_EQ(Texture::over(texels).native(), Texture::over(texels.view()).native());
}

TEST_CASE_FIXTURE(Textured, "what CUDA would refuse or ignore is refused with its cause") {
  const auto floats = DeviceTensor<float>::zeros(gpu, {4, 12});
  const auto ints = DeviceTensor<int>::zeros(gpu, {4, 8});
  const auto refused = [&](const AnyView& view, const TextureOptions& options, std::string_view phrase) {
    CHECK_REFUSED(Texture::over(view, options), invalid_argument, phrase);
  };
  refused(floats, {}, "a multiple of 32 bytes apart");
  refused(ints.slice(0, 1, 4), {}, "must start on a multiple of 512 bytes");
  refused(ints.slice(1, 0, 8, 2), {}, "contiguous rows");
  refused(ints.reshape({2, 2, 8}), {}, "use Texture::copy_of");
  refused(ints.reshape({2, 2, 1, 8}), {}, "1 to 3 axes");
  refused(ints, {.channels = 3}, "1, 2 or 4 channels");
  refused(ints, {.channels = 4}, "as the last axis");
  refused(ints, {.filter = TextureFilter::linear}, "filters only what it reads as floats");
  refused(ints, {.normalized_values = true}, "only 8- and 16-bit integers");
  refused(ints, {.edges = {TextureEdge::wrap}}, "set normalized_coordinates");
  refused(floats.reshape({48}), {.filter = TextureFilter::linear}, "read by index");
  refused(ints.reinterpret<double>(), {}, "cannot hold f64");
  refused(ints.slice(0, 0, 0), {}, "cannot be empty");
  const auto long_row = DeviceTensor<std::uint8_t>::zeros(gpu, {1, 1 << 18});
  refused(long_row, {}, "too large");
  CHECK_REFUSED(Texture::copy_of(gpu, long_row), invalid_argument, "too large");
  CHECK_REFUSED((Texture::copy_of(gpu, floats.permute({1, 0}))), invalid_argument, "contiguous");
  CHECK_REFUSED(Texture::copy_of(gpu, floats).copy_from(gpu, ints), invalid_argument, "cannot take i32");
  CHECK_REFUSED(Texture::over(ints).copy_from(gpu, ints), invalid_argument, "its own texels");
  CHECK_EQ(sample(Texture::copy_of(gpu, floats), 2, {0, 0, 0})[0], 0);
}

TEST_CASE("the simulator faults a fetch of the wrong kind" * simulator_only()) {
  for (const int rank : {1, 2}) {
    const Textured machine;
    const Texture texture = Texture::over(DeviceTensor<float>::zeros(machine.gpu, {8}));
    CHECK_REFUSED((machine.sample(texture, rank, {0, 0, 0})), device_fault);
  }
}

}  // namespace
}  // namespace barecuda::test
