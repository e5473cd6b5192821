// Reading and writing the rows of a table by index, as for embeddings and caches.
#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::ops {

/// Which axis `gather_rows` and `scatter_rows` index.
struct RowsOptions {
  /// The axis of the table that the indices choose along. Axes before it are batches. The indices have those
  /// too, each with the same extent or with 1.
  Extent axis = 0;
};

/// `out[i] = table[indices[i]]`, as for embeddings. A table of [batches..., n, row...] and indices of
/// [batches..., listed...] give [batches..., listed..., row...]. An index outside 0 to n - 1 gives zeros.
/// `table` and `out` hold any one type.
BARECUDA_API void gather_rows(const Stream& stream, const AnyView& table, const AnyView& indices,
                              const AnyView& out, const RowsOptions& options = {});

/// `table[indices[i]] = rows[i]`, as for appending to a cache, with the shapes of `gather_rows`. An index out
/// of range writes nothing, and of equal indices the last one writes.
BARECUDA_API void scatter_rows(const Stream& stream, const AnyView& rows, const AnyView& indices,
                               const AnyView& table, const RowsOptions& options = {});

}  // namespace barecuda::ops
