#include <barecuda/embedded/rows.hpp>
#include <barecuda/ops/rows.hpp>

#include <algorithm>

#include "kernels-embedded/rows/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

/// `listed` is the output of a gather, or the input of a scatter.
void move_rows(Call& call, const Operand& table, const Operand& indices, const Operand& listed,
               Extent indexed_axis, bool scatters) {
  if (indexed_axis >= static_cast<std::int64_t>(table.rank()))
    call.refuse("table has shape ", table.shape(), ", which has no axis ", indexed_axis);
  const auto axis = static_cast<std::size_t>(indexed_axis.value());
  call.require_rank(indices, axis);
  call.require_same_type(listed, table);
  const Shape batches = axes_of(table.shape(), 0, axis);
  const Shape list = axes_of(indices.shape(), axis, indices.rank());
  const Shape row = axes_of(table.shape(), axis + 1, table.rank());
  const Shape shape = joined(joined(batches, list), row);
  call.require_leading_axes(indices, shape, table);
  if (listed.shape() != shape) {
    call.refuse(listed.name(), " has shape ", listed.shape(), " but must have shape ", shape,
                ", since table has shape ", table.shape(), " and indices has shape ", indices.shape());
  }
  if (!call.begin() || listed.view().empty()) return;

  Axes in_list(listed);
  Axes in_table(table);
  Axes in_indices(indices);
  const Axes::Axis indexed = in_table.remove(axis);
  for (std::size_t i = 0; i < list.rank(); ++i) in_table.insert(axis + i, {list[i], 0});
  in_indices.broadcast_from_first(shape);
  if (row.rank() == 0) {
    for (Axes* axes : {&in_list, &in_table, &in_indices}) axes->insert(shape.rank(), {});
  }
  Size size = Size::of(call, in_list);
  const auto index_count = static_cast<std::int64_t>(batches.size() * list.size());
  RowsArguments a{.scatters = scatters,
                  .table_rows = static_cast<std::uint32_t>(std::min(indexed.extent, max_count + 1)),
                  .table_stride = indexed.stride,
                  .index_rows = divisor_of(size.rows / index_count),
                  .batch_indices = divisor_of(static_cast<std::int64_t>(list.size())),
                  .indices = in_indices.rows(),
                  .table = in_table.rows(),
                  .listed = in_list.rows()};
  a.word_bytes = regroup_as_words({&a.listed, &a.table}, size.columns, indexed.stride);
  const Tiled tiled = tile_rows(size, words_per_thread);
  a.tiling = tiled.tiling;

  const detail::EmbeddedArea& area = detail::AreasOf<detail::RowsKernels>::rows;
  if (scatters && list.size() > 1) {
    a.claims = static_cast<int*>(call.scratch(DType::i32, {batches.size(), a.table_rows}).data());
    call.launch({area, "rows_claim"}, {.grid = batches.size(), .block = map_threads}, a);
  }
  call.launch({area, "rows_move"}, tiled.launch, a);
}

}  // namespace

void gather_rows(const Stream& stream, const AnyView& table, const AnyView& indices, const AnyView& out,
                 const RowsOptions& options) {
  Call call(stream, "gather_rows");
  const Operand& source = call.input("table", table, Types::all());
  const Operand& chosen = call.input("indices", indices, int32s);
  move_rows(call, source, chosen, call.output("out", out, Types::all()), options.axis, false);
}

void scatter_rows(const Stream& stream, const AnyView& rows, const AnyView& indices, const AnyView& table,
                  const RowsOptions& options) {
  Call call(stream, "scatter_rows");
  const Operand& source = call.input("rows", rows, Types::all());
  const Operand& chosen = call.input("indices", indices, int32s);
  move_rows(call, call.state("table", table, Types::all()), chosen, source, options.axis, true);
}

}  // namespace barecuda::ops
