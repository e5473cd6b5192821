// Kernels whose operands go straight to registers, because none of them is used often enough to stage.
#pragma once

#include "epilogue.cuh"

namespace barecuda::gemm {

template <Scalar Type>
struct Widened {
  static constexpr int count = vector_bytes / bytes_of(Type);
  float values[count];

  BARECUDA_DEVICE explicit Widened(uint4 vector) {
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if constexpr (Type == Scalar::f32) {
        values[i] = __uint_as_float(words[i]);
      } else {
        const float2 pair = unpack_pair<Stored<Type>>(words[i]);
        values[2 * i] = pair.x;
        values[2 * i + 1] = pair.y;
      }
    }
  }
};

/// A few rows of A times B, at the speed that B can be read. Both are contiguous in k and aligned.
/// Each warp takes two columns, and the schedule's splits are warps here, which take turns along k.
template <Scalar Type, int Rows>
BARECUDA_DEVICE void gemv(const Problem& p) {
  constexpr int warp_count = gemv_threads / warp_size;
  constexpr int in_flight = Rows == 1 ? 4 : 2;
  __shared__ float sums_of[warp_count][Rows][gemv_columns];
  const Schedule& schedule = p.schedule;
  const Tile tile = schedule.tile(blockIdx.x);
  const int splits = schedule.splits.value;
  const int columns = schedule.splits.divide(warp_count * gemv_columns).quotient;
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const Division role = schedule.splits.divide(warp);
  const int first_byte = (role.remainder * warp_size + lane) * vector_bytes;
  const int step = splits * warp_size * vector_bytes;
  const int64_t bytes = int64_t{p.k} * bytes_of(Type);

  // Rows and columns past the edge repeat the last one, and are not stored.
  const char* a[Rows];
  const char* b[gemv_columns];
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    const int row = min(tile.row * Rows + i, p.m - 1);
    a[i] = element_at<Type>(p.a.data, p.a.batch.offset(tile.batch) + row * p.a.row_stride);
  }
#pragma unroll
  for (int j = 0; j < gemv_columns; ++j) {
    const int column = min(tile.column * columns + role.quotient * gemv_columns + j, p.n - 1);
    b[j] = element_at<Type>(p.b.data, p.b.batch.offset(tile.batch) + column * p.b.row_stride);
    const int line = (lane / 4 * splits + role.remainder) * warp_size * vector_bytes + lane % 4 * 128;
    if (line < bytes) prefetch_to_l2(b[j] + line);
  }
  if (threadIdx.x == 0 && p.epilogue.bias != nullptr) {
    prefetch_to_l2(element_at<Type>(p.epilogue.bias,
                                    tile.batch.inner * p.epilogue.bias_group_stride + tile.column * columns));
  }
  wait_for_earlier_kernels();
  let_next_kernel_start();

  float sums[Rows][gemv_columns] = {};
#pragma unroll 1
  for (int64_t byte = first_byte; byte < bytes; byte += in_flight * step) {
    uint4 weights[in_flight][gemv_columns] = {};
    uint4 inputs[in_flight][Rows] = {};
#pragma unroll
    for (int u = 0; u < in_flight; ++u) {
      const int64_t at = byte + u * step;
#pragma unroll
      for (int j = 0; j < gemv_columns; ++j) {
        frame::load_if<frame::Caching::streaming>(weights[u][j], b[j] + at, at < bytes);
      }
#pragma unroll
      for (int i = 0; i < Rows; ++i) frame::load_if(inputs[u][i], a[i] + at, at < bytes);
    }
    // Last first, so that no sum can stall the warp while it has loads left to start.
#pragma unroll
    for (int u = in_flight - 1; u >= 0; --u) {
#pragma unroll
      for (int at = 0; at < Rows * gemv_columns; ++at) {
        const Widened<Type> x(inputs[u][at / gemv_columns]);
        const Widened<Type> w(weights[u][at % gemv_columns]);
        float& sum = sums[at / gemv_columns][at % gemv_columns];
#pragma unroll
        for (int e = 0; e < x.count; ++e) sum = fmaf(x.values[e], w.values[e], sum);
      }
    }
  }

#pragma unroll
  for (int at = 0; at < Rows * gemv_columns; ++at) {
    float sum = sums[at / gemv_columns][at % gemv_columns];
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      sum += __shfl_xor_sync(~0U, sum, distance);
    if (lane == 0) sums_of[warp][at / gemv_columns][at % gemv_columns] = sum;
  }
  __syncthreads();

  const int i = threadIdx.x % Rows;
  const int quad = threadIdx.x / Rows * 4;
  if (quad >= columns || tile.row * Rows + i >= p.m || tile.column * columns + quad >= p.n) return;
  const QuadWriter<Type> writer(p, tile.batch, tile.column * columns + quad);
  const float4 c = writer.read(tile.row * Rows + i);
  float4 total{};
#pragma unroll 1
  for (int split = 0; split < splits; ++split) {
    const float* left = sums_of[quad / gemv_columns * splits + split][i];
    const float* right = sums_of[(quad / gemv_columns + 1) * splits + split][i];
    total = total + float4{left[0], left[1], right[0], right[1]};
  }
  writer.write(tile.row * Rows + i, total, c);
}

/// A convolution whose groups have one input channel. Column j reads channel j / `window.channels`.
/// A thread takes four columns of four output pixels.
template <Scalar Type>
BARECUDA_DEVICE void depthwise(const Problem& p) {
  constexpr int thread_pixels = 4;
  constexpr int column_threads = depthwise_rows / thread_pixels;
  constexpr int row_threads = depthwise_columns / 4;
  const Window& w = p.window;
  const Tile tile = p.schedule.tile(blockIdx.x);
  const int thread = threadIdx.x;
  const int row =
      tile.row * depthwise_rows + (w.channels_last ? thread / row_threads : thread % column_threads);
  const int column = tile.column * depthwise_columns +
                     4 * (w.channels_last ? thread % row_threads : thread / column_threads);
  wait_for_earlier_kernels();
  let_next_kernel_start();
  if (row >= p.m || column >= p.n) return;

  int64_t channels[4];
#pragma unroll
  for (int j = 0; j < 4; ++j)
    channels[j] = w.channels.divide(min(column + j, p.n - 1)).quotient * p.a.k_stride;
  Pixel origins[thread_pixels];
  const char* windows[thread_pixels];
#pragma unroll
  for (int i = 0; i < thread_pixels; ++i) {
    const Pixel at = origins[i] = w.origin(min(row + i * column_threads, p.m - 1));
    windows[i] = element_at<Type>(p.a.data, at.image * w.image_stride + at.y * w.y.pitch + at.x * w.x.pitch);
  }

  float4 sums[thread_pixels] = {};
#pragma unroll 1
  for (int k = 0; k < p.k; ++k) {
    const Division line = w.filter_width.divide(k);
    const int dy = line.quotient * w.y.dilation;
    const int dx = line.remainder * w.x.dilation;
    const float4 f = load_quad<Type>(element_at<Type>(p.b.data, column * p.b.row_stride + k * p.b.k_stride),
                                     p.b.row_stride, p.n - column, false);
    float4 x[thread_pixels] = {};
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
      if (!w.contains(origins[i].y + dy, origins[i].x + dx)) continue;
      const char* pixel = element_at<Type>(windows[i], dy * w.y.pitch + dx * w.x.pitch);
      const auto one = [&](int j) { return load_one<Type>(element_at<Type>(pixel, channels[j])); };
      x[i] = p.a.access == Access::vectors ? load_quad<Type>(element_at<Type>(pixel, column), 1, 4, true)
                                           : float4{one(0), one(1), one(2), one(3)};
    }
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
      sums[i] = {fmaf(x[i].x, f.x, sums[i].x), fmaf(x[i].y, f.y, sums[i].y), fmaf(x[i].z, f.z, sums[i].z),
                 fmaf(x[i].w, f.w, sums[i].w)};
    }
  }

  const QuadWriter<Type> writer(p, {}, column);
#pragma unroll 1
  for (int i = 0; i < thread_pixels && row + i * column_threads < p.m; ++i) {
    writer.write(row + i * column_threads, sums[0], writer.read(row + i * column_threads));
#pragma unroll
    for (int next = 1; next < thread_pixels; ++next) sums[next - 1] = sums[next];
  }
}

/// Copies up to two tensors, one for each row of the grid, into the layout that vector loads need.
template <Scalar Type>
BARECUDA_DEVICE void repack(const Repack& job) {
  constexpr int count = vector_bytes / bytes_of(Type);
  const int index = blockIdx.x * elementwise_threads + threadIdx.x;
  const Division slice = job.slice_vectors.divide(index);
  const Division plane = job.middle.padded.divide(slice.quotient);
  const Division turned = job.row.padded.divide(slice.remainder);
  const int vector = job.transposes ? turned.remainder * job.row_vectors + turned.quotient : slice.remainder;
  const int middle = plane.remainder - job.middle.padding;
  const auto inside = [](int at, const Repack::Axis& axis) {
    return static_cast<uint32_t>(at) < axis.extent;
  };
  const char* from =
      element_at<Type>(job.from, plane.quotient * job.outer_stride + middle * job.middle.stride);
  let_next_kernel_start();
  wait_for_earlier_kernels();
  if (index >= job.vectors) return;

  union {
    Bits<bytes_of(Type)> elements[count];
    uint4 whole;
  } packed;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    const Division place = job.element.padded.divide(vector * count + i);
    const int row = place.quotient - job.row.padding;
    const bool real =
        inside(middle, job.middle) && inside(row, job.row) && inside(place.remainder, job.element);
    const char* address = element_at<Type>(from, row * job.row.stride + place.remainder * job.element.stride);
    packed.elements[i] = real ? load_global<Bits<bytes_of(Type)>>(address) : 0;
  }
  store_global(static_cast<uint4*>(job.to) + (index - slice.remainder + vector), packed.whole);
}

}  // namespace barecuda::gemm
