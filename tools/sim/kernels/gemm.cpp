// Stand-ins for kernels-embedded/gemm. Each covers the tiles that its grid and schedule cover, and reaches
// memory as its kernel does, so that a mistake in the host's arguments shows here as it would on a GPU.
#include <algorithm>
#include <string>
#include <vector>

#include "sim/kernels/gemm_common.hpp"
#include "sim/submit.hpp"

namespace barecuda::sim::products {
namespace {

using testing::Grid;

/// Reads operands through their strides.
struct Gather {
  const Problem& p;
  Scalar type;
  bool rounds;
  Batch batch;
  int begin;
  int end;

  [[nodiscard]] float element(const Operand& operand, int64_t index, int k) const {
    index += operand.batch.offset(batch);
    if (operand.access == Access::vectors && k * bytes_of(type) % kVectorBytes == 0) {
      require_aligned(operand.data, index, type, kVectorBytes);
      require(operand.k_stride == 1 && p.k * bytes_of(type) % kVectorBytes == 0, "a vector leaves its row");
    }
    const float value = load(operand.data, index, type);
    return rounds ? round_to_tf32(value) : value;
  }

  [[nodiscard]] Row matrix(const Operand& operand, int row) const {
    Row values;
    for (int k = begin; k < end; ++k)
      values.push_back(element(operand, row * operand.row_stride + k * operand.k_stride, k));
    return values;
  }

  [[nodiscard]] Row a(int row) const {
    const Window& w = p.window;
    if (!w.enabled) return matrix(p.a, row);
    const Pixel origin = w.origin(row);
    Row values;
    for (int k = begin; k < end; ++k) {
      const Tap tap = w.tap(k);
      const int y = origin.y + tap.dy;
      const int x = origin.x + tap.dx;
      const int64_t index =
          origin.image * w.image_stride + y * w.y.pitch + x * w.x.pitch + tap.channel * p.a.k_stride;
      values.push_back(w.contains(y, x) ? element(p.a, index, k) : 0);
    }
    return values;
  }

  template <class Emit>
  void multiply_patch(const Patch& patch, const Emit& emit) const {
    multiply(patch, [&](int row) { return a(row); }, [&](int column) { return matrix(p.b, column); }, emit);
  }
};

void tiled(Mode mode, int rows, int columns, const Grid& grid, const Problem& p) {
  const Schedule& s = p.schedule;
  const Scalar type = scalar_of(mode);
  const int table = p.window.enabled ? rows * kWindowEntryBytes : 0;
  const int sums = sum_tile_bytes(rows, columns, s.partial_stride == 0 ? s.splits.value : 1);
  const int shared = std::max(s.stages * tiled_stage_bytes(mode, rows, columns) + table, sums);
  require(s.stages >= 2 && std::cmp_less_equal(shared, grid.shared_bytes), "too little shared memory");

  // A cluster's blocks add their sums among themselves, so they are one unit of work here.
  const int parts = s.partial_stride == 0 ? 1 : s.splits.value;
  const int64_t span = int64_t{s.split_blocks} * (s.splits.value / parts) * (kBlockBytes / bytes_of(type));
  const Output out(p, type);
  for (int index = 0; index < static_cast<int>(grid.blocks[0]) / s.splits.value; ++index) {
    const Patch patch(p, s.tile(index), rows, columns);
    for (int part = 0; part < parts; ++part) {
      const Gather gather{p,
                          type,
                          mode == Mode::tf32,
                          patch.batch,
                          static_cast<int>(part * span),
                          static_cast<int>(std::min<int64_t>(p.k, (part + 1) * span))};
      gather.multiply_patch(patch, [&](int row, int column, float sum) {
        if (parts == 1) {
          out.write(patch.batch, row, column, sum);
        } else {
          store(p.epilogue.d, part * s.partial_stride + out.index(patch.batch, row, column), Scalar::f32,
                sum);
        }
      });
    }
  }
}

void gemv(Scalar type, int rows, const Grid& grid, const Problem& p) {
  require(p.a.access == Access::vectors && p.b.access == Access::vectors, "gemv reads vectors");
  const Output out(p, type);
  for (int index = 0; std::cmp_less(index, grid.blocks[0]); ++index) {
    const Patch patch(p, p.schedule.tile(index), rows,
                      kGemvThreads / 32 * kGemvColumns / p.schedule.splits.value);
    Gather{p, type, false, patch.batch, 0, p.k}.multiply_patch(
        patch, [&](int row, int column, float sum) { out.write(patch.batch, row, column, sum); });
  }
}

float depthwise_sum(Scalar type, const Problem& p, int row, int column) {
  const Window& w = p.window;
  const Pixel origin = w.origin(row);
  double sum = 0;
  for (int k = 0; k < p.k; ++k) {
    const Division line = w.filter_width.divide(k);
    const int y = origin.y + line.quotient * w.y.dilation;
    const int x = origin.x + line.remainder * w.x.dilation;
    if (!w.contains(y, x)) continue;
    const int64_t pixel = origin.image * w.image_stride + y * w.y.pitch + x * w.x.pitch;
    const int64_t channel =
        p.a.access == Access::vectors ? column : w.channels.divide(column).quotient * p.a.k_stride;
    sum += double{load(p.a.data, pixel + channel, type)} *
           load(p.b.data, column * p.b.row_stride + k * p.b.k_stride, type);
  }
  return static_cast<float>(sum);
}

void depthwise(Scalar type, const Grid& grid, const Problem& p) {
  const Output out(p, type);
  for (int index = 0; std::cmp_less(index, grid.blocks[0]); ++index) {
    const Patch patch(p, p.schedule.tile(index), kDepthwiseRows, kDepthwiseColumns);
    for (int i = 0; i < patch.rows * patch.columns; ++i) {
      const int row = patch.row + i / patch.columns;
      const int column = patch.column + i % patch.columns;
      out.write({}, row, column, depthwise_sum(type, p, row, column));
    }
  }
}

void reduce(Scalar type, const Grid& grid, const Problem& p) {
  const Output out(p, type);
  for (int index = 0; index < p.schedule.tiles && std::cmp_less(index, grid.thread_count()); ++index) {
    const Patch patch(p, p.schedule.tile(index), 1, 4);
    for (int column = patch.column; column < patch.column + patch.columns; ++column) {
      const int64_t first = p.a.batch.offset(patch.batch) + patch.row * p.a.row_stride + column;
      float sum = 0;
      for (int split = 0; split < p.k; ++split)
        sum += load(p.a.data, first + split * p.a.k_stride, Scalar::f32);
      out.write(patch.batch, patch.row, column, sum);
    }
  }
}

void repack(int bytes, const Grid& grid, const Repack& job) {
  const int vectors = std::min(job.vectors, static_cast<int>(grid.blocks[0]) * kElementwiseThreads);
  const auto size = static_cast<std::size_t>(bytes);
  auto* to = static_cast<std::byte*>(job.to);
  require_memory(to, static_cast<std::size_t>(vectors) * kVectorBytes);
  for (int index = 0; index < vectors * (kVectorBytes / bytes); ++index, to += size) {
    int rest = index;
    int64_t offset = 0;
    bool real = true;
    for (const Repack::Axis* axis : {&job.element, &job.row, &job.middle}) {
      const int at = rest % axis->padded.value - axis->padding;
      rest /= axis->padded.value;
      real = real && at >= 0 && at < axis->extent;
      offset += at * axis->stride;
    }
    std::memset(to, 0, size);
    if (real)
      std::memcpy(to, static_cast<const std::byte*>(job.from) + (offset + rest * job.outer_stride) * bytes,
                  size);
  }
}

template <class Body>
void define_plain(const std::string& name, Body body) {
  define_builtin(name, detail::stand_in<void(Problem)>(body));
}

/// Names that no image has are harmless: a launch finds its entry in the image first.
void define_mode(const std::string& name, Mode mode) {
  for (int columns = 32; columns <= 256; columns += 32) {
    for (int rows = 16; rows <= 256; rows *= 2) {
      define_plain(name + "_tiled_" + std::to_string(rows) + "x" + std::to_string(columns),
                   [=](const Grid& grid, const Problem& p) { tiled(mode, rows, columns, grid, p); });
    }
  }
}

void define_type(const std::string& name, Scalar type) {
  for (const int rows : {1, 4}) {
    define_plain(name + "_gemv_" + std::to_string(rows),
                 [=](const Grid& grid, const Problem& p) { gemv(type, rows, grid, p); });
  }
  define_plain(name + "_depthwise", [=](const Grid& grid, const Problem& p) { depthwise(type, grid, p); });
  define_plain(name + "_reduce", [=](const Grid& grid, const Problem& p) { reduce(type, grid, p); });
}

void define_products() {
  for (const auto& [name, mode] : kModes) define_mode(name, mode);
  define_type("f32", Scalar::f32);
  define_type("f16", Scalar::f16);
  define_type("bf16", Scalar::bf16);
  for (const int bytes : {2, 4}) {
    define_builtin("repack_" + std::to_string(bytes),
                   detail::stand_in<void(Repacks)>([=](const Grid& grid, const Repacks& jobs) {
                     repack(bytes, grid, jobs.first);
                     if (grid.blocks[1] == 2) repack(bytes, grid, jobs.second);
                   }));
  }
}

const Registration product_stand_ins(define_products);

}  // namespace
}  // namespace barecuda::sim::products
