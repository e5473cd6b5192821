// The operations on elements and rows.
#include <barecuda/ops.hpp>

#include "c/handles.hpp"

namespace barecuda::c {
namespace {

ops::Binary binary_from(std::int32_t value) {
  return enumerator(value, ops::Binary::greater_equal, "function");
}

ops::ReduceOptions reduce_options(std::int64_t axis, const barecuda_tensor* lengths) {
  return {axis == -1 ? std::optional<Extent>() : axis, if_given(lengths, "lengths")};
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_unary(const barecuda_stream* stream, int32_t function, const barecuda_tensor* x,
                               const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::unary(stream_of(stream), enumerator(function, ops::Unary::square, "function"), held(x, "x"),
               held(out, "out"));
  });
}

barecuda_status barecuda_activate(const barecuda_stream* stream, int32_t activation, float negative_slope,
                                  const barecuda_tensor* x, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::unary(stream_of(stream), activation_from(activation), held(x, "x"), held(out, "out"),
               {negative_slope});
  });
}

barecuda_status barecuda_binary(const barecuda_stream* stream, int32_t function, const barecuda_tensor* a,
                                const barecuda_tensor* b, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::binary(stream_of(stream), binary_from(function), held(a, "a"), held(b, "b"), held(out, "out"));
  });
}

barecuda_status barecuda_binary_number_first(const barecuda_stream* stream, int32_t function, double a,
                                             const barecuda_tensor* b, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::binary(stream_of(stream), binary_from(function), a, held(b, "b"), held(out, "out"));
  });
}

barecuda_status barecuda_binary_number_second(const barecuda_stream* stream, int32_t function,
                                              const barecuda_tensor* a, double b,
                                              const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::binary(stream_of(stream), binary_from(function), held(a, "a"), b, held(out, "out"));
  });
}

barecuda_status barecuda_cast(const barecuda_stream* stream, const barecuda_tensor* x,
                              const barecuda_tensor* out) {
  return guarded(__func__, [&] { ops::cast(stream_of(stream), held(x, "x"), held(out, "out")); });
}

barecuda_status barecuda_clamp(const barecuda_stream* stream, const barecuda_tensor* x, float min, float max,
                               const barecuda_tensor* out) {
  return guarded(__func__,
                 [&] { ops::clamp(stream_of(stream), held(x, "x"), held(out, "out"), {min, max}); });
}

barecuda_status barecuda_softmax(const barecuda_stream* stream, const barecuda_tensor* x, float scale,
                                 const barecuda_tensor* out) {
  return guarded(__func__, [&] { ops::softmax(stream_of(stream), held(x, "x"), held(out, "out"), {scale}); });
}

barecuda_status barecuda_log_softmax(const barecuda_stream* stream, const barecuda_tensor* x, float scale,
                                     const barecuda_tensor* out) {
  return guarded(__func__,
                 [&] { ops::log_softmax(stream_of(stream), held(x, "x"), held(out, "out"), {scale}); });
}

barecuda_status barecuda_reduce(const barecuda_stream* stream, int32_t reduction, const barecuda_tensor* x,
                                int64_t axis, const barecuda_tensor* lengths, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::reduce(stream_of(stream), enumerator(reduction, ops::Reduction::max, "reduction"), held(x, "x"),
                held(out, "out"), reduce_options(axis, lengths));
  });
}

barecuda_status barecuda_argmax(const barecuda_stream* stream, const barecuda_tensor* x, int64_t axis,
                                const barecuda_tensor* lengths, const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::argmax(stream_of(stream), held(x, "x"), held(out, "out"), reduce_options(axis, lengths));
  });
}

barecuda_status barecuda_top_k(const barecuda_stream* stream, const barecuda_tensor* x,
                               const barecuda_tensor* values, const barecuda_tensor* indices) {
  return guarded(__func__, [&] {
    ops::top_k(stream_of(stream), held(x, "x"), held(values, "values"), held(indices, "indices"));
  });
}

barecuda_status barecuda_gather_rows(const barecuda_stream* stream, const barecuda_tensor* table,
                                     int64_t axis, const barecuda_tensor* indices,
                                     const barecuda_tensor* out) {
  return guarded(__func__, [&] {
    ops::gather_rows(stream_of(stream), held(table, "table"), held(indices, "indices"), held(out, "out"),
                     {axis});
  });
}

barecuda_status barecuda_scatter_rows(const barecuda_stream* stream, const barecuda_tensor* rows,
                                      int64_t axis, const barecuda_tensor* indices,
                                      const barecuda_tensor* table) {
  return guarded(__func__, [&] {
    ops::scatter_rows(stream_of(stream), held(rows, "rows"), held(indices, "indices"), held(table, "table"),
                      {axis});
  });
}

barecuda_status barecuda_pad(const barecuda_stream* stream, const barecuda_tensor* x,
                             const barecuda_tensor* out, const barecuda_pad_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(&required(options, "options"));
    ops::pad(stream_of(stream), held(x, "x"), held(out, "out"),
             {.before = shape_of(given.before, given.axes, "before"),
              .after = shape_of(given.after, given.axes, "after"),
              .mode = enumerator(given.mode, ops::Padding::edge, "mode"),
              .value = given.value});
  });
}
