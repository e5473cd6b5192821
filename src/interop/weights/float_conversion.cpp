#include "interop/weights/float_conversion.hpp"

#include <cmath>
#include <cstring>

namespace barecuda::detail {
namespace {

template <class F>
auto with_float_type(DType type, const F& action) {
  if (type == DType::f16) return action(Half());
  return type == DType::bf16 ? action(BFloat16()) : action(0.0F);
}

template <class From, class To>
std::optional<FloatOverflow> convert_as(std::span<const std::byte> from, std::span<std::byte> to) {
  for (std::size_t index = 0; index < to.size() / sizeof(To); ++index) {
    From stored{};
    std::memcpy(&stored, from.data() + index * sizeof(From), sizeof(From));
    const auto value = static_cast<float>(stored);
    const To rounded(value);
    if (std::isinf(static_cast<float>(rounded)) && !std::isinf(value)) return FloatOverflow{index, value};
    std::memcpy(to.data() + index * sizeof(To), &rounded, sizeof(To));
  }
  return std::nullopt;
}

}  // namespace

std::optional<FloatOverflow> convert_floats(DType from_type, std::span<const std::byte> from, DType to_type,
                                            std::span<std::byte> to) {
  return with_float_type(from_type, [&]<class From>(From) {
    return with_float_type(to_type, [&]<class To>(To) { return convert_as<From, To>(from, to); });
  });
}

}  // namespace barecuda::detail
