#include "trials/tensor.hpp"

#include <array>
#include <cstring>
#include <stdexcept>

namespace barecuda::trials {
namespace {

constexpr std::size_t guard_bytes = 256;

template <class Visit>
void with_host_type(DType type, const Visit& visit) {
  switch (type) {
    case DType::f32: return visit(float{});
    case DType::f16: return visit(Half{});
    case DType::bf16: return visit(BFloat16{});
    case DType::f64: return visit(double{});
    case DType::i8: return visit(std::int8_t{});
    case DType::i16: return visit(std::int16_t{});
    case DType::i32: return visit(std::int32_t{});
    case DType::i64: return visit(std::int64_t{});
    case DType::u8:
    case DType::boolean: return visit(std::uint8_t{});
    case DType::u32: return visit(std::uint32_t{});
    default: throw std::logic_error("the tests have no tensors of this type");
  }
}

void encode(DType type, double value, std::byte* to) {
  with_host_type(type, [&]<class T>(T stored) {
    stored = static_cast<T>(static_cast<std::conditional_t<std::is_class_v<T>, float, double>>(value));
    std::memcpy(to, &stored, sizeof stored);
  });
}

double decode(DType type, const std::byte* from) {
  double value = 0;
  with_host_type(type, [&]<class T>(T stored) {
    std::memcpy(static_cast<void*>(&stored), from, sizeof stored);
    value = static_cast<double>(static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(stored));
  });
  return value;
}

}  // namespace

double rounded_to(DType type, double value) {
  std::array<std::byte, sizeof(double)> bytes{};
  encode(type, value, bytes.data());
  return decode(type, bytes.data());
}

Tensor::Tensor(const Stream& stream, DType type, const Shape& shape, std::span<const std::int64_t> strides,
               std::int64_t offset, Numbers values) {
  const std::size_t element = size_of(type);
  const std::size_t first = guard_bytes + static_cast<std::size_t>(offset) * element;
  std::size_t last = first;
  places_.assign(1, first);
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    std::vector<std::size_t> places;
    for (const std::size_t outer : places_) {
      for (std::int64_t i = 0; i < shape[axis]; ++i)
        last = places.emplace_back(outer + static_cast<std::size_t>(i * strides[axis]) * element);
    }
    places_ = std::move(places);
  }
  if (!values.empty() && values.size() != places_.size())
    throw std::logic_error("a test gave a tensor the wrong number of values");

  bytes_.assign(last + element + guard_bytes, std::byte{0xff});
  for (std::size_t i = 0; i < values.size(); ++i) encode(type, values[i], &bytes_[places_[i]]);
  whole_ = AnyView::uninitialized(stream, type, {bytes_.size() / element});
  view_ = whole_.restride(shape, strides, first / element);
  values_ = elements_of(bytes_);
  reset(stream);
}

std::vector<std::byte> Tensor::download(const Stream& stream) const {
  std::vector<std::byte> memory(bytes_.size());
  whole_.copy_to(stream, memory);
  return memory;
}

Numbers Tensor::elements_of(std::span<const std::byte> memory) const {
  Numbers elements;
  elements.reserve(places_.size());
  for (const std::size_t place : places_) elements.push_back(decode(type(), &memory[place]));
  return elements;
}

bool Tensor::untouched(std::vector<std::byte> memory, bool but_elements) const {
  if (but_elements) {
    for (const std::size_t place : places_)
      std::memcpy(&memory[place], &bytes_[place], view_.element_bytes());
  }
  return std::memcmp(memory.data(), bytes_.data(), bytes_.size()) == 0;
}

}  // namespace barecuda::trials
