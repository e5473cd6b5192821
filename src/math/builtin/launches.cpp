#include "math/builtin/launches.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "math/builtin/catalog.hpp"
#include "math/builtin/geometry.hpp"

namespace barecuda::builtin {
namespace {

using detail::TensorMapLayout;

struct MapAxis {
  int64_t extent;
  int64_t stride;
};

/// An axis that is never stepped along still needs a stride that TMA accepts.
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
  if (p.epilogue.gated)
    return map_of(product, p.k, {{{p.n, p.b.row_stride}, {2, p.n * p.b.row_stride}, {1, 0}}});
  if (p.b.access == Access::column_vectors) return map_matrix(product, p.n, {p.k, p.b.k_stride}, p.b.batch);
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

HopperExtras hopper_extras(const Product& product, const Config& config, const gemm::Pipeline& pipe) {
  const gemm::Problem& p = product.problem;
  const gemm::Placement& at = p.epilogue.at;
  const int b_rows = p.b.access == Access::column_vectors ? gemm::panel_columns : config.columns;
  HopperExtras extras{
      .a = with_box(map_input(product), pipe.a_box_rows, pipe.slice_bytes),
      .b = with_box(map_weights(product), p.epilogue.gated ? b_rows / 2 : b_rows / config.cluster_rows,
                    pipe.slice_bytes),
      .d = with_box(map_matrix(product, p.n, {p.m, at.row_stride}, at.batch), gemm::slab_rows,
                    gemm::slab_row_bytes(product.mode, config.columns)),
      .pipeline = pipe};
  if (p.epilogue.gated && config.cluster_rows == 1) extras.b.box[2] = 2;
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

/// A tile of many slots gets several teams of threads, each of which has up to eight slots to add. How many
/// depends on k alone, and so a row's bits do not depend on m.
gemm::Reduction plan_reduction(const Config& config, const gemm::Schedule& schedule) {
  const gemm::Sharing& sharing = schedule.sharing;
  const auto wanted = static_cast<unsigned>(ceil_div(schedule.k_blocks, int64_t{8} * sharing.share.value));
  const int teams = std::min(64, static_cast<int>(std::bit_ceil(wanted)));
  const int slot_items = sharing.slot_rows * config.columns / 4;
  return {.tile_rows = config.rows,
          .row_items = divisor(config.columns / 4),
          .slot_items = divisor(slot_items),
          .items = (schedule.tiles - sharing.first_tile) * slot_items,
          .cta_items = divisor(gemm::elementwise_threads / teams)};
}

Launches launches_of(Piece piece, const Config& config, const Hardware& hardware) {
  Product& product = piece.staged.product;
  const Geometry geometry = lay_out(product, config, hardware).value();
  product.problem.schedule = geometry.schedule;
  const bool direct = config.family == Family::gemv || config.family == Family::depthwise;
  Launches launches{
      .offsets = piece.offsets,
      .input_copy = piece.staged.input,
      .weights_copy = piece.staged.weights,
      .product = {.area = direct ? std::string(direct_area) : to_string(product.mode),
                  .entry = entry_name(product, config),
                  .ctas = geometry.ctas,
                  .threads = geometry.threads,
                  .cluster = geometry.cluster,
                  .shared_bytes = geometry.shared_bytes,
                  .problem = config.family == Family::depthwise ? join_groups(product) : product.problem},
      .partial_bytes = geometry.partial_bytes};
  if (geometry.partial_bytes != 0) launches.reduction = plan_reduction(config, geometry.schedule);
  if (config.family == Family::hopper) launches.hopper = hopper_extras(product, config, geometry.pipeline);
  return launches;
}

}  // namespace

std::vector<Launches> launches_for(const Product& product, const Config& config, const Hardware& hardware,
                                   int64_t most_copied) {
  std::vector<Launches> launches;
  for (const Piece& piece : cut_into_pieces(product, config.staging, most_copied))
    launches.push_back(launches_of(piece, config, hardware));
  return launches;
}

}  // namespace barecuda::builtin
