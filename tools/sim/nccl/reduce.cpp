#include "sim/nccl/reduce.hpp"

#include <algorithm>
#include <barecuda/half.hpp>
#include <cstdint>
#include <cstring>

#include "sim/exports.hpp"

namespace barecuda::sim::nccl {
namespace {

using raw::nccl::Operation;
using raw::nccl::Type;

template <class Visit>
auto with_type(Type type, Visit visit) {
  switch (type) {
    case Type::i8: return visit(std::int8_t{});
    case Type::u8: return visit(std::uint8_t{});
    case Type::i32: return visit(std::int32_t{});
    case Type::u32: return visit(std::uint32_t{});
    case Type::i64: return visit(std::int64_t{});
    case Type::u64: return visit(std::uint64_t{});
    case Type::f16: return visit(Half{});
    case Type::f32: return visit(float{});
    case Type::f64: return visit(double{});
    case Type::bf16: return visit(BFloat16{});
  }
  throw Status(raw::nccl::Status::invalid_argument);
}

template <class T>
T combine(T a, T b, Operation operation) {
  if (operation == Operation::max) return std::max(a, b);
  if (operation == Operation::min) return std::min(a, b);
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;  // Integers wrap, as on a GPU.
  const auto x = static_cast<Wide>(a);  // NOLINT(bugprone-signed-char-misuse)
  const auto y = static_cast<Wide>(b);  // NOLINT(bugprone-signed-char-misuse)
  return static_cast<T>(operation == Operation::product ? x * y : x + y);
}

}  // namespace

std::size_t element_bytes(Type type) {
  return with_type(type, [](auto element) { return sizeof element; });
}

std::string reduce(const std::vector<std::string>& parts, Type type, Operation operation) {
  return with_type(type, [&]<class T>(T element) {
    using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    std::string result = parts.front();
    for (std::size_t at = 0; at < result.size(); at += sizeof(T)) {
      Number total{};
      for (const std::string& part : parts) {
        std::memcpy(static_cast<void*>(&element), &part[at], sizeof(T));
        const auto value = static_cast<Number>(element);
        total = &part == parts.data() ? value : combine(total, value, operation);
      }
      if (operation == Operation::mean)
        total = static_cast<Number>(total / static_cast<Number>(parts.size()));
      element = static_cast<T>(total);
      std::memcpy(&result[at], &element, sizeof(T));
    }
    return result;
  });
}

}  // namespace barecuda::sim::nccl
