#include "tuner/operands.hpp"

#include <barecuda/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include "base/text.hpp"

namespace barecuda::detail {
namespace {

// A prime, so that no two rows of a matrix are alike.
constexpr std::size_t random_period = 65'521;
constexpr std::size_t compared_at_once = std::size_t{1} << 20U;

template <class T>
AnyView random_of(const Stream& stream, std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<T> period(std::min(count, random_period));
  for (T& value : period) value = T(static_cast<float>(random()) * 0x1p-30F - 1);
  const auto tensor = DeviceTensor<T>::uninitialized(stream, {count});
  tensor.slice(0, 0, period.size()).copy_from(stream, period);
  for (std::size_t filled = period.size(); filled < count; filled *= 2) {
    const std::size_t more = std::min(filled, count - filled);
    tensor.slice(0, filled, filled + more).copy_from(stream, tensor.slice(0, 0, more));
  }
  return tensor;
}

template <class T>
double widened(T value) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

template <class T>
std::string difference_as(const Stream& stream, const AnyView& actual, const AnyView& expected,
                          double tolerance) {
  const TensorView<const T> all_got(actual.reinterpret(dtype_of<T>));
  const TensorView<const T> all_wanted(expected.reinterpret(dtype_of<T>));
  double squares = 0;
  double finite = 0;
  for (std::size_t start = 0; start < all_got.size(); start += compared_at_once) {
    const std::size_t end = std::min(start + compared_at_once, all_got.size());
    const std::vector<T> got = all_got.slice(0, start, end).download(stream);
    const std::vector<T> wanted = all_wanted.slice(0, start, end).download(stream);
    for (const T value : wanted) {
      if (!std::isfinite(widened(value))) continue;
      squares += widened(value) * widened(value);
      ++finite;
    }
    const double typical = std::sqrt(squares / std::max(finite, 1.0));
    for (std::size_t i = 0; i < got.size(); ++i) {
      const double a = widened(got[i]);
      const double b = widened(wanted[i]);
      const bool close = std::isfinite(b) ? std::abs(a - b) <= tolerance * (std::abs(b) + typical)
                                          : a == b || (std::isnan(a) && std::isnan(b));
      if (close) continue;
      return cat(sizeof(T) == 1 ? "byte " : "element ", start + i, " is ", a, " where the default gives ", b);
    }
  }
  return "";
}

}  // namespace

AnyView random_operand(const Stream& stream, DType type, std::int64_t count, unsigned seed) {
  const auto size = static_cast<std::size_t>(count);
  if (type == DType::f16) return random_of<Half>(stream, size, seed);
  return type == DType::bf16 ? random_of<BFloat16>(stream, size, seed) : random_of<float>(stream, size, seed);
}

AnyView copy_of(const Stream& stream, const AnyView& view) {
  const AnyView bytes = view.reinterpret(DType::u8);
  const AnyView copy = AnyView::uninitialized(stream, DType::u8, bytes.shape());
  copy.copy_from(stream, bytes);
  return view.dtype() == DType::opaque ? copy : copy.reinterpret(view.dtype());
}

void poison(const Stream& stream, const AnyView& view) {
  TensorView<std::uint8_t>(view.reinterpret(DType::u8)).fill(stream, 0xff);
}

std::string first_difference(const Stream& stream, const AnyView& actual, const AnyView& expected,
                             double tolerance) {
  switch (actual.dtype()) {
    case DType::f32: return difference_as<float>(stream, actual, expected, tolerance);
    case DType::f16: return difference_as<Half>(stream, actual, expected, tolerance);
    case DType::bf16: return difference_as<BFloat16>(stream, actual, expected, tolerance);
    case DType::f64: return difference_as<double>(stream, actual, expected, tolerance);
    default: return difference_as<std::uint8_t>(stream, actual, expected, 0);
  }
}

}  // namespace barecuda::detail
