#pragma once

// The names that the manual's code takes for granted. They are only declared: that code is never linked.

#include <barecuda/barecuda.hpp>
#include <barecuda/borrow.hpp>
#include <barecuda/communicator.hpp>
#include <barecuda/compile.hpp>
#include <barecuda/context_limits.hpp>
#include <barecuda/dynamic_kernel.hpp>
#include <barecuda/growing_tensor.hpp>
#include <barecuda/managed_tensor.hpp>
#include <barecuda/ops.hpp>
#include <barecuda/raw/cublas.hpp>
#include <barecuda/registered_tensor.hpp>
#include <barecuda/testing/simulator.hpp>
#include <fstream>
#include <iostream>

#include "my_kernels.hpp"

namespace bc = barecuda;
namespace ops = barecuda::ops;

namespace manual {

extern const bc::Runtime<MyKernels> gpu;
extern const bc::Stream stream;
extern const bc::Profile profile;
extern const bc::Module module;
extern const bc::Kernel<void(float*, int, int)> softmax;
extern const bc::TuningStore store;
extern const bc::Matmul spec;
extern const bc::TensorView<float> x, w, y, input, output, partial, total, qkv, scores;
extern const bc::TensorView<bc::Half> x16, w16, y16, b16, checkpoint_filter, bias, shortcut;
extern const bc::TensorView<int> running;
extern const bc::AnyView h, f, qk, kv, q, keys, values, mixed, mixed_rows, frequencies, embeddings, logits;
extern const bc::AnyView q_bytes, k_codes, k_scales, v_dense, gain;
extern const bc::TensorView<int> positions, lengths, token, history, count, emits;
extern const int blank;
extern const struct Layer {
  bc::AnyView norm1, qkv, cache, output, norm2, gate_up, down;
} layer;
extern bc::PinnedBuffer<float> pinned;
extern const int m, n, k, batch, tokens, width, depth, tiles, rank, size;
extern const std::string source;
extern const std::filesystem::path folder, data_folder;

void my_library_call(bc::NativeStream, const float*, float*);
void softmax_on_cpu(float*, int, int);
void decode_one_token();
void encode(const bc::Stream&, const bc::AnyView&, int, const bc::AnyView&);
void launch_by_warp(const bc::Stream&);
void launch_by_block(const bc::Stream&);
void use(std::string_view);
bool show(std::span<const int>);

}  // namespace manual
