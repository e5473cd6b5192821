#include <algorithm>
#include <barecuda/testing/simulator.hpp>
#include <cstring>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <set>
#include <sstream>

#include "flags.hpp"
#include "image.hpp"

namespace resnet {
namespace {

std::vector<std::string> read_labels(const std::filesystem::path& file, std::size_t classes) {
  if (file.empty()) return std::vector<std::string>(classes);
  std::string text = read_file(file);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos)
    throw std::runtime_error(file.string() + " is not UTF-8 text; save it as that");
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> labels;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines >> std::ws, line);)
    labels.push_back(line.substr(0, line.find_last_not_of(" \t") + 1));
  if (labels.size() != classes) {
    throw std::runtime_error(file.string() + " has " + std::to_string(labels.size()) +
                             " labels but the network " + std::to_string(classes) +
                             " classes; give one name a line");
  }
  return labels;
}

/// The images to classify, as normalised tensors.
class Inputs {
 public:
  explicit Inputs(const Flags& flags)
      : flags_(flags), size_(static_cast<std::size_t>(flags.size)), values_(3 * size_ * size_) {
    if (flags.tensor.empty()) return;
    tensor_ = read_file(flags.tensor);
    if (tensor_.empty() || tensor_.size() % (values_ * sizeof(float)) != 0) {
      throw std::runtime_error(flags.tensor.string() + " does not hold whole images of " +
                               std::to_string(values_) + " floats; check --size");
    }
  }

  [[nodiscard]] std::size_t count() const {
    return flags_.images.size() + tensor_.size() / sizeof(float) / values_;
  }
  [[nodiscard]] std::string name(std::size_t i) const {
    return tensor_.empty() ? flags_.images[i].string() : "image " + std::to_string(i);
  }
  [[nodiscard]] std::vector<float> read(std::size_t first, std::size_t images) const {
    std::vector<float> batch(images * values_);
    for (std::size_t i = 0; i < images; ++i) {
      if (tensor_.empty()) {
        std::ranges::copy(preprocess(read_image(flags_.images[first + i]), size_), &batch[i * values_]);
      } else {
        std::memcpy(&batch[i * values_], &tensor_[(first + i) * values_ * sizeof(float)],
                    values_ * sizeof(float));
      }
    }
    return batch;
  }

 private:
  const Flags& flags_;
  std::size_t size_, values_;
  std::string tensor_;
};

void print_top_five(const std::string& name, std::span<const float> probabilities,
                    std::span<const std::string> labels) {
  if (!std::ranges::all_of(probabilities, [](float p) { return p >= 0; })) {
    throw std::runtime_error("the scores of " + name +
                             " are not finite; check the weights, or try --precision fp32");
  }
  std::vector<std::size_t> order(probabilities.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-probabilities[i], i); });
  order.resize(std::min<std::size_t>(order.size(), 5));
  std::cout << name << '\n' << std::fixed << std::setprecision(2);
  for (const std::size_t i : order) {
    std::cout << std::setw(8) << 100 * probabilities[i] << "%  class " << i << (labels[i].empty() ? "" : "  ")
              << labels[i] << '\n';
  }
  std::cout.flush();
}

void print_stats() {
  if (!std::filesystem::exists("/proc/self/status")) throw std::runtime_error("--stats needs Linux's /proc");
  std::istringstream status(read_file("/proc/self/status"));
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> word) std::cout << "peak resident KiB: " << word << '\n';
  }
  std::istringstream maps(read_file("/proc/self/maps"));
  std::set<std::string> libraries;
  for (std::string line; std::getline(maps, line);) {
    const std::string file = line.substr(line.rfind('/') + 1);
    if (file.starts_with("libcu") || file.starts_with("libnv")) libraries.insert(line.substr(line.find('/')));
  }
  for (const std::string& library : libraries) std::cout << "library: " << library << '\n';
}

void print_time(const bc::Gpu& gpu, const std::function<void()>& pass) {
  constexpr int passes_per_round = 5;
  std::vector<double> rounds(15);
  for (int i = 0; i < 2 * passes_per_round; ++i) pass();
  for (double& microseconds : rounds) {
    const bc::Event start = bc::Event::record(gpu);
    for (int i = 0; i < passes_per_round; ++i) pass();
    microseconds = bc::Event::record(gpu).since(start).count() / passes_per_round;
  }
  std::ranges::sort(rounds);
  std::cout << "microseconds per pass: " << rounds[rounds.size() / 2] << '\n';
}

void classify(const Flags& flags, const bc::Options& options) {
  Weights weights(flags.weights);
  const Inputs inputs(flags);
  const auto gpu = bc::Gpu::open(0, flags.profile, options);
  if (gpu.driver().provider != "nvidia") std::cout << "on the simulator, not a GPU\n";
  const Network network(gpu, std::move(weights), flags.precision, flags.batch, flags.size);
  const auto classes = static_cast<std::size_t>(network.logits().shape()[1]);
  const std::vector<std::string> labels = read_labels(flags.labels, classes);
  if (flags.plans) network.print_plans(std::cout);

  std::function<void()> pass = [&] { network.forward(); };
  if (!flags.eager) pass = [&, graph = gpu.capture(pass)] { graph.launch(gpu); };

  std::string logits;
  for (std::size_t first = 0, count = 0; first < inputs.count(); first += count) {
    count = std::min(static_cast<std::size_t>(flags.batch), inputs.count() - first);
    network.set_images(inputs.read(first, count));
    pass();
    const std::vector<float> probabilities = network.probabilities().download(gpu);
    for (std::size_t i = 0; i < count; ++i) {
      print_top_five(inputs.name(first + i), std::span(probabilities).subspan(i * classes, classes), labels);
    }
    if (flags.logits.empty()) continue;
    logits.append(reinterpret_cast<const char*>(network.logits().download(gpu).data()),
                  count * classes * sizeof(float));
  }
  if (!flags.logits.empty() && !(std::ofstream(flags.logits, std::ios::binary) << logits << std::flush)) {
    throw std::runtime_error("cannot write " + flags.logits.string());
  }
  if (flags.stats) print_stats();
  if (flags.time) print_time(gpu, pass);
}

}  // namespace
}  // namespace resnet

int main(int argc, char** argv) try {
  const std::optional<resnet::Flags> flags = resnet::parse_flags(argc, argv);
  if (!flags) return 0;
  if (flags->simulate) {
    const barecuda::testing::Simulator simulator({.run_ptx = true});
    resnet::classify(*flags, simulator.options());
  } else {
    resnet::classify(*flags, barecuda::Options::from_environment());
  }
  return 0;
} catch (const resnet::UsageError& error) {
  std::cerr << "resnet: " << error.what() << "; see --help\n";
  return 2;
} catch (const barecuda::Error& error) {
  std::cerr << "resnet: " << error.what() << '\n';
  return error.is_device_unavailable() ? 3 : 1;
} catch (const std::exception& error) {
  std::cerr << "resnet: " << error.what() << '\n';
  return 1;
}
