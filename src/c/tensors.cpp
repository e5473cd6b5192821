#include <barecuda/borrow.hpp>

#include <algorithm>
#include <array>
#include <numeric>

#include "c/handles.hpp"

namespace barecuda::c {
namespace {

/// `AnyView::permute` takes only a list that is written out.
AnyView permuted(const AnyView& view, std::span<const std::int64_t> order) {
  const std::size_t rank = view.shape().rank();
  std::array<std::int64_t, max_rank> axes{}, extents{}, strides{};
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, std::span(axes).first(rank)))
    refuse("order must name each axis of shape " + to_string(view.shape()) + " once");
  for (std::size_t i = 0; i < rank; ++i) {
    extents.at(i) = view.shape()[order[i]];
    strides.at(i) = view.strides()[static_cast<std::size_t>(order[i])];
  }
  return view.restride(Shape(std::span(extents).first(rank)), std::span(strides).first(rank));
}

ForeignMemory foreign_memory(const barecuda_foreign_memory& given) {
  ForeignMemory memory{.data = given.data,
                       .dtype = dtype_from(given.dtype),
                       .shape = shape_of(given.shape, given.rank, "shape"),
                       .read_only = given.read_only != 0};
  if (given.strides != nullptr) memory.strides.assign(given.strides, given.strides + given.rank);
  if (given.release != nullptr)
    memory.release = [release = given.release, context = given.context] { release(context); };
  return memory;
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_tensor_create(const barecuda_stream* stream, int32_t dtype, const int64_t* shape,
                                       size_t rank, barecuda_tensor** tensor) {
  return create(__func__, tensor, [&] {
    return AnyView::uninitialized(stream_of(stream), dtype_from(dtype), shape_of(shape, rank, "shape"));
  });
}

barecuda_status barecuda_tensor_borrow(const barecuda_stream* stream, const barecuda_foreign_memory* memory,
                                       barecuda_tensor** tensor) {
  return create(__func__, tensor, [&] {
    return borrow(stream_of(stream), foreign_memory(options_of(&required(memory, "memory"), "memory")));
  });
}

barecuda_status barecuda_tensor_from_dlpack(const barecuda_stream* stream,
                                            struct DLManagedTensorVersioned* managed,
                                            barecuda_tensor** tensor) {
  return create(__func__, tensor, [&] { return from_dlpack(stream_of(stream), managed); });
}

barecuda_status barecuda_tensor_to_dlpack(const barecuda_stream* stream, const barecuda_tensor* tensor,
                                          struct DLManagedTensorVersioned** managed) {
  return guarded(__func__, [&] {
    required(managed, "managed") = nullptr;
    *managed = to_dlpack(stream_of(stream), held(tensor, "tensor"));
  });
}

barecuda_status barecuda_tensor_describe(const barecuda_tensor* tensor, barecuda_tensor_info* info) {
  return guarded(__func__, [&] {
    const AnyView& view = held(tensor, "tensor");
    barecuda_tensor_info known{0,
                               view.data(),
                               view.element_bytes(),
                               view.shape().rank(),
                               {},
                               {},
                               static_cast<int32_t>(view.dtype()),
                               static_cast<int16_t>(view.contiguous()),
                               static_cast<int16_t>(view.writable())};
    std::ranges::copy(view.shape().extents(), known.shape);
    std::ranges::copy(view.strides(), known.strides);
    describe(info, known);
  });
}

barecuda_status barecuda_tensor_slice(const barecuda_tensor* tensor, int64_t axis, int64_t begin, int64_t end,
                                      int64_t step, barecuda_tensor** view) {
  return create(__func__, view, [&] { return held(tensor, "tensor").slice(axis, begin, end, step); });
}

barecuda_status barecuda_tensor_select(const barecuda_tensor* tensor, int64_t axis, int64_t index,
                                       barecuda_tensor** view) {
  return create(__func__, view, [&] { return held(tensor, "tensor").select(axis, index); });
}

barecuda_status barecuda_tensor_permute(const barecuda_tensor* tensor, const int64_t* order, size_t rank,
                                        barecuda_tensor** view) {
  return create(__func__, view,
                [&] { return permuted(held(tensor, "tensor"), array_of(order, rank, "order")); });
}

barecuda_status barecuda_tensor_reshape(const barecuda_tensor* tensor, const int64_t* shape, size_t rank,
                                        barecuda_tensor** view) {
  return create(__func__, view,
                [&] { return held(tensor, "tensor").reshape(shape_of(shape, rank, "shape")); });
}

barecuda_status barecuda_tensor_restride(const barecuda_tensor* tensor, const int64_t* shape,
                                         const int64_t* strides, size_t rank, int64_t offset,
                                         barecuda_tensor** view) {
  return create(__func__, view, [&] {
    return held(tensor, "tensor")
        .restride(shape_of(shape, rank, "shape"), array_of(strides, rank, "strides"), offset);
  });
}

barecuda_status barecuda_tensor_reinterpret(const barecuda_tensor* tensor, int32_t dtype,
                                            barecuda_tensor** view) {
  return create(__func__, view, [&] { return held(tensor, "tensor").reinterpret(dtype_from(dtype)); });
}

barecuda_status barecuda_tensor_read_only(const barecuda_tensor* tensor, barecuda_tensor** view) {
  return create(__func__, view, [&] { return held(tensor, "tensor").read_only(); });
}

barecuda_status barecuda_upload(const barecuda_stream* stream, const void* host, size_t bytes,
                                const barecuda_tensor* to) {
  return guarded(__func__,
                 [&] { held(to, "to").copy_from(stream_of(stream), bytes_of(host, bytes, "host")); });
}

barecuda_status barecuda_download(const barecuda_stream* stream, const barecuda_tensor* from, void* host,
                                  size_t bytes) {
  return guarded(__func__, [&] {
    held(from, "from").copy_to(stream_of(stream), array_of(static_cast<std::byte*>(host), bytes, "host"));
  });
}

barecuda_status barecuda_copy(const barecuda_stream* stream, const barecuda_tensor* from,
                              const barecuda_tensor* to) {
  return guarded(__func__, [&] { held(to, "to").copy_from(stream_of(stream), held(from, "from")); });
}

barecuda_status barecuda_fill(const barecuda_stream* stream, const void* element, size_t bytes,
                              const barecuda_tensor* to) {
  return guarded(__func__,
                 [&] { held(to, "to").fill(stream_of(stream), bytes_of(element, bytes, "element")); });
}
