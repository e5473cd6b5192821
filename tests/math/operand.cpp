#include "math/operand.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.hpp"

namespace barecuda::test {
namespace {

constexpr std::size_t guard_elements = 256;

template <class Visitor>
auto with_type(DType type, const Visitor& visitor) {
  if (type == DType::f32) return visitor(float{});
  return type == DType::f16 ? visitor(Half{}) : visitor(BFloat16{});
}

double load(const std::vector<std::byte>& bytes, DType type, std::size_t index) {
  return with_type(type, [&](auto element) -> double {
    std::memcpy(static_cast<void*>(&element), &bytes[index * sizeof element], sizeof element);
    return static_cast<float>(element);
  });
}

}  // namespace

std::vector<double> Random::values(std::size_t count) {
  std::vector<double> drawn(count);
  for (double& value : drawn) value = static_cast<double>(engine_() >> 11U) * 0x1p-52 - 1;
  return drawn;
}

Operand::Operand(const Stream& stream, DType type, std::vector<double> values, std::int64_t offset)
    : values_(std::move(values)), first_(guard_elements + static_cast<std::size_t>(offset)) {
  const std::size_t total = first_ + values_.size() + guard_elements;
  bytes_.assign(total * size_of(type), std::byte{0xff});
  for (std::size_t i = 0; i < values_.size(); ++i) {
    with_type(type, [&]<class T>(T element) {
      element = T(static_cast<float>(values_[i]));
      std::memcpy(&bytes_[(first_ + i) * sizeof element], &element, sizeof element);
    });
    values_[i] = load(bytes_, type, first_ + i);
  }
  whole_ = AnyView::uninitialized(stream, type, {total});
  view_ = whole_.slice(0, first_, first_ + values_.size());
  reset(stream);
}

std::vector<std::byte> Operand::download(const Stream& stream) const {
  std::vector<std::byte> now(bytes_.size());
  whole_.copy_to(stream, now);
  return now;
}

std::string Operand::difference(const Stream& stream, std::span<const Expected> expected) const {
  std::vector<std::byte> now = download(stream);
  const std::size_t size = whole_.element_bytes();
  for (const Expected& output : expected) {
    const std::size_t index = first_ + output.index;
    const double actual = load(now, whole_.dtype(), index);
    if (std::isnan(actual) || std::abs(actual - output.value) > output.tolerance) {
      return detail::cat("element ", output.index, " is ", actual, ", not ", output.value, " within ",
                         output.tolerance);
    }
    std::memcpy(&now[index * size], &bytes_[index * size], size);
  }
  const auto stray = std::ranges::mismatch(now, bytes_).in1;
  if (stray == now.end()) return {};
  return detail::cat(
      "element ", (stray - now.begin()) / static_cast<std::int64_t>(size) - static_cast<std::int64_t>(first_),
      " is no output but was written");
}

}  // namespace barecuda::test
