#include "math/builtin/steps.hpp"

#include <array>

#include "base/text.hpp"
#include "math/builtin/geometry.hpp"

namespace barecuda::builtin {
namespace {

using detail::cat;
using detail::TensorMapLayout;

std::string_view type_name(Mode mode) {
  constexpr std::array kNames{"f32", "f16", "bf16"};
  return kNames.at(static_cast<std::size_t>(gemm::scalar_of(mode)));
}

struct MapAxis {
  int64_t extent;
  int64_t stride;
};

/// An axis that is never stepped along still needs a stride that the copy engine accepts.
TensorMapLayout map_of(const Product& product, int64_t width, const std::array<MapAxis, 3>& axes) {
  TensorMapLayout map{.element_bytes = static_cast<unsigned>(product.element_bytes()),
                      .rank = 4,
                      .extents = {static_cast<std::uint64_t>(width)}};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const bool still = axes.at(i).extent == 1 || axes.at(i).stride == 0;
    const int64_t stride = still ? round_up(width, product.vector()) : axes.at(i).stride;
    map.extents.at(i + 1) = still ? 1 : static_cast<std::uint64_t>(axes.at(i).extent);
    map.stride_bytes.at(i) = static_cast<std::uint64_t>(stride * product.element_bytes());
  }
  return map;
}

TensorMapLayout map_matrix(const Product& product, int width, MapAxis rows, gemm::BatchStrides batch) {
  return map_of(product, width,
                {rows, {product.batches.inner, batch.inner}, {product.batches.outer, batch.outer}});
}

TensorMapLayout map_input(const Product& product) {
  const gemm::Problem& p = product.problem;
  const gemm::Window& w = p.window;
  if (!w.enabled) return map_matrix(product, p.k, {p.m, p.a.row_stride}, p.a.batch);
  TensorMapLayout map =
      map_of(product, int64_t{w.channels.value} * product.batches.inner,
             {{{w.x.extent, w.x.pitch}, {w.y.extent, w.y.pitch}, {product.images(), w.image_stride}}});
  map.unfolding = {.lower = {-w.x.padding, -w.y.padding},
                   .upper = {overhang(w.x, w.output_width.value), overhang(w.y, product.output_height())},
                   .stride = {static_cast<unsigned>(w.x.stride), static_cast<unsigned>(w.y.stride)}};
  return map;
}

TensorMapLayout map_weights(const Product& product) {
  const gemm::Problem& p = product.problem;
  if (!p.window.enabled) return map_matrix(product, p.k, {p.n, p.b.row_stride}, p.b.batch);
  const int taps = p.window.taps.value;
  return map_of(
      product, p.window.channels.value,
      {{{p.n, p.b.row_stride}, {taps, p.b.row_stride / taps}, {product.batches.inner, p.b.batch.inner}}});
}

TensorMapLayout with_box(TensorMapLayout map, int rows, int row_bytes) {
  map.box[0] = static_cast<unsigned>(row_bytes) / map.element_bytes;
  map.box[1] = static_cast<unsigned>(rows);
  map.swizzle = row_bytes == 128 ? Swizzle::bytes128 : Swizzle::bytes64;
  return map;
}

HopperExtras hopper_extras(const Product& product, const Choice& choice, const gemm::Pipeline& pipe) {
  const gemm::Problem& p = product.problem;
  const gemm::Placement& at = p.epilogue.at;
  HopperExtras extras{
      .a = with_box(map_input(product), pipe.a_box_rows, pipe.slice_bytes),
      .b = with_box(map_weights(product), choice.columns / choice.cluster_rows, pipe.slice_bytes),
      .d = with_box(map_matrix(product, p.n, {p.m, at.row_stride}, at.batch), gemm::kSlabRows,
                    gemm::slab_row_bytes(product.mode, choice.columns)),
      .pipeline = pipe};
  extras.a.round_to_tf32 = extras.b.round_to_tf32 = product.mode == Mode::tf32;
  return extras;
}

/// The depthwise kernel sees the filters of all groups as the columns of one product.
gemm::Problem join_groups(Product product) {
  gemm::Problem& p = product.problem;
  const int multiplier = p.n;
  const int groups = product.batches.inner;
  p.n *= groups;
  p.epilogue.at.batch = {};
  p.window.channels_last = p.epilogue.at.column_stride == 1;
  p.window.channels = divisor(groups);
  classify(product);
  if (multiplier != 1) p.a.access = Access::within_rows;
  p.window.channels = divisor(multiplier);
  return p;
}

/// Sends the product's sums to the workspace, and gives the step that finishes them from there.
Step divert_to_reduction(Product& product) {
  gemm::Problem& p = product.problem;
  const int64_t pitch = round_up(p.n, 4);
  const gemm::BatchStrides batch{product.batches.inner * (p.m * pitch), p.m * pitch};
  gemm::Problem reduction = p;
  reduction.k = p.schedule.splits.value;
  reduction.a = {.row_stride = pitch, .k_stride = p.schedule.partial_stride, .batch = batch};
  reduction.schedule = schedule_tiles(product, 1, 4, p.epilogue.access == Access::across_rows ? 32 : 1);
  p.epilogue = {.at = {.row_stride = pitch, .column_stride = 1, .batch = batch}};
  return {.area = std::string(kDirectArea),
          .entry = cat(type_name(product.mode), "_reduce"),
          .blocks = ceil_div(reduction.schedule.tiles, gemm::kElementwiseThreads),
          .threads = gemm::kElementwiseThreads,
          .problem = reduction};
}

std::string entry_name(Mode mode, const Choice& choice) {
  switch (choice.family) {
    case Family::tiled: return cat(to_string(mode), "_tiled_", choice.rows, 'x', choice.columns);
    case Family::hopper: return cat(to_string(mode), "_hopper_", choice.columns);
    case Family::gemv: return cat(type_name(mode), "_gemv_", choice.rows);
    case Family::depthwise: break;
  }
  return cat(type_name(mode), "_depthwise");
}

}  // namespace

Steps steps_for(const Product& product, const Choice& choice, const Target& target) {
  Staged staged = stage(product, choice.staging).value();
  const Geometry geometry = lay_out(staged.product, choice, target).value();
  staged.product.problem.schedule = geometry.schedule;

  Steps steps{
      .input_copy = staged.input, .weights_copy = staged.weights, .partial_bytes = geometry.partial_bytes};
  if (geometry.partial_bytes != 0) steps.reduction = divert_to_reduction(staged.product);
  if (choice.family == Family::hopper)
    steps.hopper = hopper_extras(staged.product, choice, geometry.pipeline);
  const bool direct = choice.family == Family::gemv || choice.family == Family::depthwise;
  steps.product = {
      .area = direct ? std::string(kDirectArea) : to_string(product.mode),
      .entry = entry_name(product.mode, choice),
      .blocks = geometry.blocks,
      .threads = geometry.threads,
      .cluster = geometry.cluster,
      .shared_bytes = geometry.shared_bytes,
      .problem = choice.family == Family::depthwise ? join_groups(staged.product) : staged.product.problem};
  return steps;
}

}  // namespace barecuda::builtin
