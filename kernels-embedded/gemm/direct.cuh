// Kernels whose operands go straight to registers, because none of them is used often enough to stage.
#pragma once

#include "epilogue.cuh"

namespace barecuda::gemm {

template <Scalar kType>
struct Widened {
  static constexpr int kCount = kVectorBytes / bytes_of(kType);
  float values[kCount];

  BARECUDA_DEVICE explicit Widened(uint4 vector) {
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if constexpr (kType == Scalar::f32) {
        values[i] = __uint_as_float(words[i]);
      } else {
        const float2 pair = unpack_pair<Stored<kType>>(words[i]);
        values[2 * i] = pair.x;
        values[2 * i + 1] = pair.y;
      }
    }
  }
};

/// Predicated by hand: behind a branch, each load would wait for the one before.
#define BARECUDA_LOAD_IF(vector, address, real, hints)                          \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global" hints       \
               ".v4.u32 {%0, %1, %2, %3}, [%4]; }"                              \
               : "+r"(vector.x), "+r"(vector.y), "+r"(vector.z), "+r"(vector.w) \
               : "l"(address), "r"(int{real}))

/// A few rows of A times B, at the speed that B can be read. Both are contiguous in k and aligned.
/// Each warp takes two columns, and the schedule's splits are warps here, which take turns along k.
template <Scalar kType, int kRows>
BARECUDA_DEVICE void gemv(const Problem& p) {
  constexpr int kWarps = kGemvThreads / warp_size;
  constexpr int kInFlight = kRows == 1 ? 4 : 2;
  __shared__ float sums_of[kWarps][kRows][kGemvColumns];
  const Schedule& schedule = p.schedule;
  const Tile tile = schedule.tile(blockIdx.x);
  const int splits = schedule.splits.value;
  const int columns = schedule.splits.divide(kWarps * kGemvColumns).quotient;
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const Division role = schedule.splits.divide(warp);
  const int first_byte = (role.remainder * warp_size + lane) * kVectorBytes;
  const int step = splits * warp_size * kVectorBytes;
  const int64_t bytes = int64_t{p.k} * bytes_of(kType);

  // Rows and columns past the edge repeat the last one, and are not stored.
  const char* a[kRows];
  const char* b[kGemvColumns];
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const int row = min(tile.row * kRows + i, p.m - 1);
    a[i] = element_at<kType>(p.a.data, p.a.batch.offset(tile.batch) + row * p.a.row_stride);
  }
#pragma unroll
  for (int j = 0; j < kGemvColumns; ++j) {
    const int column = min(tile.column * columns + role.quotient * kGemvColumns + j, p.n - 1);
    b[j] = element_at<kType>(p.b.data, p.b.batch.offset(tile.batch) + column * p.b.row_stride);
    const int line = (lane / 4 * splits + role.remainder) * warp_size * kVectorBytes + lane % 4 * 128;
    if (line < bytes) prefetch_to_l2(b[j] + line);
  }
  if (threadIdx.x == 0 && p.epilogue.bias != nullptr) {
    prefetch_to_l2(element_at<kType>(
        p.epilogue.bias, tile.batch.inner * p.epilogue.bias_group_stride + tile.column * columns));
  }
  wait_for_earlier_kernels();
  let_next_kernel_start();

  float sums[kRows][kGemvColumns] = {};
#pragma unroll 1
  for (int64_t byte = first_byte; byte < bytes; byte += kInFlight * step) {
    uint4 weights[kInFlight][kGemvColumns] = {};
    uint4 inputs[kInFlight][kRows] = {};
#pragma unroll
    for (int u = 0; u < kInFlight; ++u) {
      const int64_t at = byte + u * step;
#pragma unroll
      for (int j = 0; j < kGemvColumns; ++j) {
        BARECUDA_LOAD_IF(weights[u][j], b[j] + at, at < bytes, ".L1::no_allocate.L2::128B");
      }
#pragma unroll
      for (int i = 0; i < kRows; ++i) BARECUDA_LOAD_IF(inputs[u][i], a[i] + at, at < bytes, "");
    }
    // Last first, so that no sum can stall the warp while it has loads left to start.
#pragma unroll
    for (int u = kInFlight - 1; u >= 0; --u) {
#pragma unroll
      for (int at = 0; at < kRows * kGemvColumns; ++at) {
        const Widened<kType> x(inputs[u][at / kGemvColumns]);
        const Widened<kType> w(weights[u][at % kGemvColumns]);
        float& sum = sums[at / kGemvColumns][at % kGemvColumns];
#pragma unroll
        for (int e = 0; e < x.kCount; ++e) sum = fmaf(x.values[e], w.values[e], sum);
      }
    }
  }

#pragma unroll
  for (int at = 0; at < kRows * kGemvColumns; ++at) {
    float sum = sums[at / kGemvColumns][at % kGemvColumns];
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      sum += __shfl_xor_sync(~0U, sum, distance);
    if (lane == 0) sums_of[warp][at / kGemvColumns][at % kGemvColumns] = sum;
  }
  __syncthreads();

  const int i = threadIdx.x % kRows;
  const int quad = threadIdx.x / kRows * 4;
  if (quad >= columns || tile.row * kRows + i >= p.m || tile.column * columns + quad >= p.n) return;
  const QuadWriter<kType> writer(p, tile.batch, tile.column * columns + quad);
  const float4 c = writer.read(tile.row * kRows + i);
  float4 total{};
#pragma unroll 1
  for (int split = 0; split < splits; ++split) {
    const float* left = sums_of[quad / kGemvColumns * splits + split][i];
    const float* right = sums_of[(quad / kGemvColumns + 1) * splits + split][i];
    total = total + float4{left[0], left[1], right[0], right[1]};
  }
  writer.write(tile.row * kRows + i, total, c);
}

/// A convolution whose groups have one input channel. Column j reads channel j / `window.channels`.
/// A thread takes four columns of four output pixels.
template <Scalar kType>
BARECUDA_DEVICE void depthwise(const Problem& p) {
  constexpr int kPixels = 4;
  constexpr int kPixelLanes = kDepthwiseRows / kPixels;
  constexpr int kQuadLanes = kDepthwiseColumns / 4;
  const Window& w = p.window;
  const Tile tile = p.schedule.tile(blockIdx.x);
  const int thread = threadIdx.x;
  const int row = tile.row * kDepthwiseRows + (w.channels_last ? thread / kQuadLanes : thread % kPixelLanes);
  const int column =
      tile.column * kDepthwiseColumns + 4 * (w.channels_last ? thread % kQuadLanes : thread / kPixelLanes);
  wait_for_earlier_kernels();
  let_next_kernel_start();
  if (row >= p.m || column >= p.n) return;

  int64_t channels[4];
#pragma unroll
  for (int j = 0; j < 4; ++j)
    channels[j] = w.channels.divide(min(column + j, p.n - 1)).quotient * p.a.k_stride;
  Pixel origins[kPixels];
  const char* windows[kPixels];
#pragma unroll
  for (int i = 0; i < kPixels; ++i) {
    const Pixel at = origins[i] = w.origin(min(row + i * kPixelLanes, p.m - 1));
    windows[i] = element_at<kType>(p.a.data, at.image * w.image_stride + at.y * w.y.pitch + at.x * w.x.pitch);
  }

  float4 sums[kPixels] = {};
#pragma unroll 1
  for (int k = 0; k < p.k; ++k) {
    const Division line = w.filter_width.divide(k);
    const int dy = line.quotient * w.y.dilation;
    const int dx = line.remainder * w.x.dilation;
    const float4 f = load_quad<kType>(element_at<kType>(p.b.data, column * p.b.row_stride + k * p.b.k_stride),
                                      p.b.row_stride, p.n - column, false);
    float4 x[kPixels] = {};
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      if (!w.contains(origins[i].y + dy, origins[i].x + dx)) continue;
      const char* pixel = element_at<kType>(windows[i], dy * w.y.pitch + dx * w.x.pitch);
      const auto one = [&](int j) { return load_one<kType>(element_at<kType>(pixel, channels[j])); };
      x[i] = p.a.access == Access::vectors ? load_quad<kType>(element_at<kType>(pixel, column), 1, 4, true)
                                           : float4{one(0), one(1), one(2), one(3)};
    }
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      sums[i] = {fmaf(x[i].x, f.x, sums[i].x), fmaf(x[i].y, f.y, sums[i].y), fmaf(x[i].z, f.z, sums[i].z),
                 fmaf(x[i].w, f.w, sums[i].w)};
    }
  }

  const QuadWriter<kType> writer(p, {}, column);
#pragma unroll 1
  for (int i = 0; i < kPixels && row + i * kPixelLanes < p.m; ++i) {
    writer.write(row + i * kPixelLanes, sums[0], writer.read(row + i * kPixelLanes));
#pragma unroll
    for (int next = 1; next < kPixels; ++next) sums[next - 1] = sums[next];
  }
}

/// Adds up, in order, the sums that a split product left in A, for GPUs that have no clusters.
/// A holds `k` FP32 matrices `k_stride` apart. A thread takes four columns, so the schedule's tiles are 1
/// x 4.
template <Scalar kType>
BARECUDA_DEVICE void reduce(const Problem& p) {
  const int index = blockIdx.x * kElementwiseThreads + threadIdx.x;
  wait_for_earlier_kernels();
  if (index >= p.schedule.tiles) return;
  const Tile tile = p.schedule.tile(index);
  const int64_t first = p.a.batch.offset(tile.batch) + tile.row * p.a.row_stride + 4 * tile.column;
  const QuadWriter<kType> writer(p, tile.batch, 4 * tile.column);
  float4 total{};
#pragma unroll 4
  for (int split = 0; split < p.k; ++split) {
    total = total + load_global<float4>(element_at<Scalar::f32>(p.a.data, first + split * p.a.k_stride));
  }
  writer.write(tile.row, total, writer.read(tile.row));
}

/// Copies up to two tensors, one for each row of the grid, into the layout that vector loads need.
template <Scalar kType>
BARECUDA_DEVICE void repack(const Repack& job) {
  constexpr int kCount = kVectorBytes / bytes_of(kType);
  const int index = blockIdx.x * kElementwiseThreads + threadIdx.x;
  const Division slice = job.slice_vectors.divide(index);
  const Division plane = job.middle.padded.divide(slice.quotient);
  const Division turned = job.row.padded.divide(slice.remainder);
  const int vector = job.transposes ? turned.remainder * job.row_vectors + turned.quotient : slice.remainder;
  const int middle = plane.remainder - job.middle.padding;
  const auto inside = [](int at, const Repack::Axis& axis) {
    return static_cast<uint32_t>(at) < axis.extent;
  };
  const char* from =
      element_at<kType>(job.from, plane.quotient * job.outer_stride + middle * job.middle.stride);
  let_next_kernel_start();
  wait_for_earlier_kernels();
  if (index >= job.vectors) return;

  union {
    Bits<bytes_of(kType)> elements[kCount];
    uint4 whole;
  } packed;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const Division place = job.element.padded.divide(vector * kCount + i);
    const int row = place.quotient - job.row.padding;
    const bool real =
        inside(middle, job.middle) && inside(row, job.row) && inside(place.remainder, job.element);
    const char* address =
        element_at<kType>(from, row * job.row.stride + place.remainder * job.element.stride);
    packed.elements[i] = real ? load_global<Bits<bytes_of(kType)>>(address) : 0;
  }
  store_global(static_cast<uint4*>(job.to) + (index - slice.remainder + vector), packed.whole);
}

}  // namespace barecuda::gemm
