#pragma once

#include <barecuda/barecuda.hpp>

#include <array>
#include <functional>
#include <span>

#include "kernels/digest.hpp"
#include "pipeline_kernels.hpp"

/// Upload, compute and readback on three streams, with two buffers between each pair. There is no event here:
/// the buffers that each step touches are all the ordering that it needs.
class Pipeline {
 public:
  using Fill = std::function<void(std::size_t batch, std::span<unsigned> input)>;
  using Consume = std::function<void(std::size_t batch, std::span<const unsigned> output)>;

  Pipeline(const barecuda::Runtime<PipelineKernels>& gpu, std::size_t outputs, int rounds)
      : up_(barecuda::Stream::create(gpu)),
        compute_(gpu),
        down_(barecuda::Stream::create(gpu)),
        digest_(gpu.load(PipelineKernels::digest).kernel<Digest>("digest")),
        rounds_(rounds) {
    for (Slot& slot : slots_) {
      slot = {Pinned::uninitialized(gpu, 2 * outputs), Tensor::zeros(gpu, {2 * outputs}),
              Tensor::zeros(gpu, {outputs}), Pinned::uninitialized(gpu, outputs)};
    }
  }

  void run(std::size_t batches, const Fill& fill, const Consume& consume) {
    for (std::size_t batch = 0; batch < batches + 2; ++batch) {
      Slot& slot = slots_[batch % 2];
      if (batch < batches) {
        fill(batch, slot.host_in.write());
        upload(batch);
        compute(batch);
      }
      // Last, so that the GPU has this batch to work on while the host waits for an earlier one.
      if (batch >= 2) consume(batch - 2, slot.host_out.read());
      if (batch < batches) read_back(batch);
    }
  }

  void upload(std::size_t batch) { slots_[batch % 2].in.copy_from(up_, slots_[batch % 2].host_in); }
  void compute(std::size_t batch) {
    const Slot& slot = slots_[batch % 2];
    digest_.launch(compute_, {.grid = barecuda::blocks_for(slot.out.size(), 256), .block = 256}, slot.out,
                   slot.in, slot.out.size(), rounds_);
  }
  void read_back(std::size_t batch) { slots_[batch % 2].out.copy_to(down_, slots_[batch % 2].host_out); }
  void synchronize() const {
    for (const barecuda::Stream* stream : {&up_, &compute_, &down_}) stream->synchronize();
  }

 private:
  using Pinned = barecuda::PinnedBuffer<unsigned>;
  using Tensor = barecuda::DeviceTensor<unsigned>;
  struct Slot {
    Pinned host_in;
    Tensor in;
    Tensor out;
    Pinned host_out;
  };

  barecuda::Stream up_, compute_, down_;
  barecuda::Kernel<Digest> digest_;
  int rounds_;
  std::array<Slot, 2> slots_;
};
