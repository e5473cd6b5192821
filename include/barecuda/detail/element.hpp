#pragma once

#include <barecuda/call_site.hpp>
#include <barecuda/dtype.hpp>
#include <barecuda/export.hpp>

#include <cstddef>
#include <cstdint>

namespace barecuda {
class AnyView;
class Shape;
class Stream;
}  // namespace barecuda

// What the typed views need of `AnyView`: a `DType` alone does not give the size of an opaque element.
namespace barecuda::detail {

struct Element {
  DType type = DType::f32;
  std::uint32_t bytes = 4;
};

template <class T>
inline constexpr Element element_of{dtype_of<T>, sizeof(T)};

BARECUDA_API AnyView allocate(const Stream& stream, Element element, const Shape& shape, CallSite site);
BARECUDA_API AnyView allocate_zeros(const Stream& stream, Element element, const Shape& shape, CallSite site);
BARECUDA_API AnyView reinterpret(const AnyView& view, Element element, std::size_t alignment);
BARECUDA_API AnyView checked_as(const AnyView& view, Element element, bool writable);

}  // namespace barecuda::detail
