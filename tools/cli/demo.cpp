#include "cli/demo.hpp"

#include <barecuda/barecuda.hpp>
#include <barecuda/ops.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>
#include <set>

#include "base/fail.hpp"
#include "base/os/library.hpp"
#include "cli/gpu_flags.hpp"
#include "cli/print.hpp"

namespace barecuda::cli {
namespace {

/// A small classifier: 3x3 convolution with bias and ReLU, average pooling, a linear layer, softmax.
struct TinyNet {
  static constexpr std::size_t images = 4, colours = 3, side = 32, features = 32, classes = 10;
  static constexpr std::size_t out_side = side - 2, pixels = out_side * out_side;

  std::mt19937 random{1};
  std::vector<float> input = draw(images * colours * side * side);
  std::vector<float> filter = draw(features * colours * 9);
  std::vector<float> bias = draw(features);
  std::vector<float> weights = draw(classes * features);

  std::vector<float> draw(std::size_t count) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
    return values;
  }

  [[nodiscard]] double pooled_feature(std::size_t image, std::size_t feature) const {
    double total = 0;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      double sum = bias[feature];
      for (std::size_t tap = 0; tap < colours * 9; ++tap) {
        const std::size_t row = (image * colours + tap / 9) * side + pixel / out_side + tap / 3 % 3;
        sum += double{filter[feature * colours * 9 + tap]} * input[row * side + pixel % out_side + tap % 3];
      }
      total += std::max(sum, 0.0);
    }
    return total / pixels;
  }

  [[nodiscard]] std::vector<double> on_cpu() const {
    std::vector<double> out(images * classes);
    for (std::size_t image = 0; image < images; ++image) {
      const auto row = std::span(out).subspan(image * classes, classes);
      for (std::size_t feature = 0; feature < features; ++feature) {
        const double pooled = pooled_feature(image, feature);
        for (std::size_t i = 0; i < classes; ++i) row[i] += pooled * weights[i * features + feature];
      }
      double sum = 0;
      for (double& value : row) sum += value = std::exp(value);
      for (double& value : row) value /= sum;
    }
    return out;
  }

  [[nodiscard]] Graph record(const Gpu& gpu, const TensorView<float>& out) const {
    using Tensor = DeviceTensor<float>;
    const ConvPlan conv = ConvPlanner(gpu).plan({.n = images,
                                                 .c = colours,
                                                 .h = side,
                                                 .w = side,
                                                 .k = features,
                                                 .r = 3,
                                                 .s = 3,
                                                 .bias = true,
                                                 .activation = Activation::relu});
    const auto x = Tensor::upload(gpu, input);
    const auto prepared = conv.prepare(gpu, Tensor::upload(gpu, filter));
    const auto b = Tensor::upload(gpu, bias);
    const auto w = Tensor::upload(gpu, weights, {classes, features});
    return gpu.capture([&] {
      const auto maps = Tensor::uninitialized(gpu, {images, features, pixels});
      const auto pooled = Tensor::uninitialized(gpu, {images, features});
      conv.run(gpu, x, prepared, maps, {.bias = b});
      ops::reduce(gpu, ops::Reduction::mean, maps, pooled);
      ops::linear(gpu, pooled, w, out);
      ops::softmax(gpu, out, out);
    });
  }
};

double relative_error(const std::vector<float>& got, const std::vector<double>& expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    error = std::hypot(error, got[i] - expected[i]);
    norm = std::hypot(norm, expected[i]);
  }
  return error / norm;
}

std::set<std::string> nvidia_libraries_mapped() {
  std::set<std::string> names;
  for (const auto& file : detail::os::open_libraries()) {
    const std::string name = file.filename().string();
    for (const char* prefix :
         {"libcuda", "libcublas", "libcudnn", "libcurand", "libcufft", "libnccl", "libnv", "nvcuda", "cublas",
          "cudnn", "curand", "cufft", "nvrtc", "nvJitLink"}) {
      if (name.starts_with(prefix)) names.emplace(name);
    }
  }
  return names;
}

Exit run_demo(const GpuFlags& flags) {
  using Clock = std::chrono::steady_clock;
  const TinyNet net;
  const auto start = Clock::now();
  const auto gpu = Gpu::open(flags.device, flags.profile(), flags.options());
  const auto out = DeviceTensor<float>::zeros(gpu, {TinyNet::images, TinyNet::classes});
  const Graph graph = net.record(gpu, out);
  graph.launch(gpu);
  const std::vector<float> result = out.download(gpu);
  const std::chrono::duration<double, std::milli> first = Clock::now() - start;

  const bool simulated = gpu.driver().provider != "nvidia";
  if (simulated) print_line("SIMULATOR: this runs on the CPU, and its timings say nothing of a GPU.");
  print_line("device     ", gpu.info().name, ", driver ", gpu.driver().release, " (", gpu.driver().provider,
             ')');
  print_line("profile    ", gpu.profile().consumer, ", ", gpu.profile().engine, " engine");
  print_line("graph      convolution, pooling, GEMM and softmax in ", graph.node_count(), " nodes");
  const double error = relative_error(result, net.on_cpu());
  std::printf("check      relative error %.1e against the CPU in FP64: %s\n", error,
              error < 1e-5 ? "ok" : "WRONG");

  const int replays = simulated ? 3 : 1000;
  const Event before = Event::record(gpu);
  for (int i = 0; i < replays; ++i) graph.launch(gpu);
  std::printf("timings    %.0f ms from open to the first result, %.1f us a replay%s\n", first.count(),
              Event::record(gpu).since(before).count() / replays, simulated ? " (simulated)" : "");
  const auto mapped = nvidia_libraries_mapped();
  print_line("libraries  ", mapped.empty() ? "none of NVIDIA's is in this process" : detail::join(mapped));
  return error < 1e-5 ? Exit::fine : Exit::failed;
}

}  // namespace

Command demo_command() {
  const auto flags = std::make_shared<GpuFlags>();
  return {.name = "demo",
          .help = "Run a small network as one graph, check it against the CPU, and time it",
          .parameters = flags->parameters(),
          .run = [flags] { return run_demo(*flags); }};
}

}  // namespace barecuda::cli
