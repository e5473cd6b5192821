#pragma once

// One declaration of each kernel, for the .cu file, the host and the simulator.

namespace resnet {

/// Either layout as [planes, height, width, depth]: NCHW has a plane a channel and depth 1, and NHWC a plane
/// an image and the channels as its depth.
struct Planes {
  int count = 0, height = 0, width = 0, depth = 0;
};

/// A 3x3 window at stride 2, after a ReLU. A thread takes `lanes` channels: 1, or 16 bytes' worth.
using MaxPool = void(const void* in, void* out, Planes planes, int lanes);
/// The mean of each plane, a thread for each output.
using MeanPool = void(const void* in, void* out, Planes planes);
/// A block of `softmax_threads` for each row.
using Softmax = void(const float* logits, float* probabilities, int columns);

constexpr int softmax_threads = 256;

}  // namespace resnet
