#include "network.hpp"

#include <barecuda/ops.hpp>
#include <stdexcept>

namespace resnet {

namespace ops = bc::ops;

Network::Network(const bc::Gpu& gpu, Weights weights, Precision precision, int batch, int size)
    : gpu_(gpu),
      precision_(precision),
      batch_(batch),
      layout_(bc::ConvPlanner(gpu).preferred_layout(precision.type, precision.math)) {
  Features features{3, size};
  stem_ = plan_conv(weights, "conv1", "bn1", {.stride = 2, .activation = bc::Activation::relu}, features);
  images_ = allocate_images({3, size});
  features.size = (features.size + 1) / 2;
  for (int stage = 1; stage <= 4; ++stage) {
    const std::string prefix = "layer" + std::to_string(stage) + ".";
    for (int i = 0; i == 0 || weights.has(prefix + std::to_string(i) + ".conv1"); ++i) {
      blocks_.push_back(
          plan_block(weights, prefix + std::to_string(i), stage > 1 && i == 0 ? 2 : 1, features));
    }
  }
  classifier_ = plan_classifier(weights, features.channels);
  weights.require_all_read();
  logits_ = bc::DeviceTensor<float>::uninitialized(gpu, {batch, classifier_->bias.size()});
  probabilities_ = bc::DeviceTensor<float>::uninitialized(gpu, logits_.shape());
}

Network::Conv Network::plan_conv(Weights& weights, const std::string& conv, const std::string& norm,
                                 bc::Conv2d spec, Features& features) const {
  const Weights::Layer layer = weights.folded(conv, norm);
  if (features.channels % layer.shape[1] != 0) {
    throw std::runtime_error(conv + " takes " + std::to_string(layer.shape[1]) + " channels but is given " +
                             std::to_string(features.channels) +
                             "; pass the weights of a plain ResNet for RGB images");
  }
  spec.n = batch_;
  spec.c = features.channels;
  spec.h = spec.w = features.size;
  spec.k = layer.shape[0];
  spec.r = layer.shape[2];
  spec.s = layer.shape[3];
  spec.padding = {spec.r / 2, spec.s / 2};
  spec.groups = features.channels / layer.shape[1];
  spec.layout = layout_;
  spec.filter_layout = bc::Layout::nchw;
  spec.type = precision_.type;
  spec.math = precision_.math;
  spec.bias = true;
  const bc::ConvPlan plan = bc::ConvPlanner(gpu_).plan(spec);
  features = {spec.k, spec.output_shape()[2]};

  const auto filter = bc::AnyView::uninitialized(gpu_, spec.type, layer.shape);
  const auto bias = bc::AnyView::uninitialized(gpu_, spec.type, {spec.k});
  upload(gpu_, layer.weight, filter);
  upload(gpu_, layer.bias, bias);
  return {conv, plan, plan.prepare(gpu_, filter), bias, spec.output_shape()};
}

Network::Block Network::plan_block(Weights& weights, const std::string& name, int stride,
                                   Features& features) const {
  Block block;
  if (weights.has(name + ".downsample.0")) {
    Features beside = features;
    block.shortcut =
        plan_conv(weights, name + ".downsample.0", name + ".downsample.1", {.stride = stride}, beside);
  }
  // The stride is on the first 3x3 convolution, which in a bottleneck is the second of three.
  const int count = weights.has(name + ".conv3") ? 3 : 2;
  for (int i = 1; i <= count; ++i) {
    const bc::Conv2d spec{
        .stride = i == count - 1 ? stride : 1, .residual = i == count, .activation = bc::Activation::relu};
    block.path.push_back(plan_conv(weights, name + ".conv" + std::to_string(i),
                                   name + ".bn" + std::to_string(i), spec, features));
  }
  return block;
}

Network::Classifier Network::plan_classifier(Weights& weights, std::int64_t channels) const {
  const Weights::Layer layer = weights.linear("fc");
  const bc::MatmulPlan plan = bc::MatmulPlanner(gpu_).plan({
      .m = batch_,
      .n = layer.shape[0],
      .k = channels,
      .b_transposed = true,
      .type = precision_.type,
      .output_type = bc::DType::f32,
      .math = precision_.math,
      .bias = true,
  });
  const auto matrix = bc::AnyView::uninitialized(gpu_, precision_.type, layer.shape);
  upload(gpu_, layer.weight, matrix);
  return {plan, plan.prepare(gpu_, matrix), bc::DeviceTensor<float>::upload(gpu_, layer.bias)};
}

void Network::set_images(std::span<const float> images) const {
  std::vector<float> arranged(images_.size());
  const std::size_t pixels = images_.size() / static_cast<std::size_t>(batch_) / 3;
  for (std::size_t plane = 0; plane < images.size() / pixels; ++plane) {
    const std::size_t first =
        layout_ == bc::Layout::nchw ? plane * pixels : plane / 3 * 3 * pixels + plane % 3;
    const std::size_t step = layout_ == bc::Layout::nchw ? 1 : 3;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel)
      arranged[first + pixel * step] = images[plane * pixels + pixel];
  }
  upload(gpu_, arranged, images_);
}

void Network::forward() const {
  bc::AnyView x = max_pool(run(*stem_, images_));
  for (const Block& block : blocks_) {
    const bc::AnyView residual = block.shortcut ? run(*block.shortcut, x) : x;
    for (const Conv& conv : block.path)
      x = run(conv, x, &conv == &block.path.back() ? residual : bc::AnyView());
  }
  classifier_->plan.run(gpu_, mean_pool(x), classifier_->weights, logits_, {.bias = classifier_->bias});
  ops::softmax(gpu_, logits_, probabilities_);
}

bc::AnyView Network::run(const Conv& conv, const bc::AnyView& x, const bc::AnyView& residual) const {
  bc::AnyView y = bc::AnyView::uninitialized(gpu_, precision_.type, conv.shape);
  conv.plan.run(gpu_, x, conv.filter, y, {.bias = conv.bias, .residual = residual});
  return y;
}

bc::AnyView Network::max_pool(const bc::AnyView& x) const {
  const auto [channels, size] = features_of(x);
  bc::AnyView y = allocate_images({channels, (size + 1) / 2});
  ops::pool2d(gpu_, ops::Pooling::max, x, y, {.window = 3, .stride = 2, .padding = 1, .layout = layout_});
  return y;
}

bc::AnyView Network::mean_pool(const bc::AnyView& x) const {
  const auto [channels, size] = features_of(x);
  const bc::AnyView planes = layout_ == bc::Layout::nchw ? x : x.permute({0, 3, 1, 2});
  bc::AnyView y = bc::AnyView::uninitialized(gpu_, x.dtype(), {batch_, channels});
  ops::reduce(gpu_, ops::Reduction::mean, planes.reshape({batch_, channels, size * size}), y);
  return y;
}

Network::Features Network::features_of(const bc::AnyView& x) const {
  return {x.shape()[layout_ == bc::Layout::nchw ? 1 : 3], x.shape()[2]};
}

bc::AnyView Network::allocate_images(Features features) const {
  const auto [channels, size] = features;
  return bc::AnyView::uninitialized(gpu_, precision_.type,
                                    layout_ == bc::Layout::nchw ? bc::Shape{batch_, channels, size, size}
                                                                : bc::Shape{batch_, size, size, channels});
}

void Network::print_plans(std::ostream& out) const {
  const auto print = [&](const Conv& conv) {
    out << conv.name << ": " << to_string(conv.plan.info()) << '\n';
  };
  print(*stem_);
  for (const Block& block : blocks_) {
    if (block.shortcut) print(*block.shortcut);
    for (const Conv& conv : block.path) print(conv);
  }
  out << "fc: " << to_string(classifier_->plan.info()) << '\n';
}

}  // namespace resnet
