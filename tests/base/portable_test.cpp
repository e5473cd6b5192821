// The arithmetic that stands in for compiler extensions.

#include <barecuda/detail/argument.hpp>

#include <random>

#include "base/overflow.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

/// Against 64-bit arithmetic, which is exact for these types.
template <class T>
void check_overflow(T a, T b) {
  using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  const auto agrees = [](bool overflows, const T& result, Wide exact) {
    return std::in_range<T>(exact) ? !overflows && result == exact : overflows && result == 7;
  };
  T sum = 7;
  T product = 7;
  if (!agrees(detail::add_overflows(a, b, sum), sum, Wide{a} + b) ||
      !agrees(detail::multiply_overflows(a, b, product), product, Wide{a} * b))
    FAIL(a << " and " << b);
}

TEST_CASE("sums and products overflow exactly when their results do not fit") {
  for (int a = -128; a < 128; ++a) {
    for (int b = -128; b < 128; ++b) check_overflow(static_cast<std::int8_t>(a), static_cast<std::int8_t>(b));
  }
  std::mt19937 random(1);
  const auto any_width = [&] {
    const auto bits = static_cast<std::uint32_t>(random());
    return bits >> (random() % 32);
  };
  for (int round = 0; round < 20000; ++round) {
    const std::uint32_t a = any_width();
    const std::uint32_t b = any_width();
    check_overflow(a, b);
    check_overflow(static_cast<std::int32_t>(round % 2 == 0 ? a : ~a),
                   static_cast<std::int32_t>(round % 4 < 2 ? b : ~b));
  }
  std::int64_t result = 0;
  CHECK(detail::multiply_overflows(INT64_MIN, -1, result));
  CHECK(detail::multiply_overflows(3037000500, 3037000500, result));
  CHECK_FALSE(detail::multiply_overflows(3037000499, 3037000499, result));
}

template <class To, class From>
bool survives(From given) {
  return detail::is_same_number(static_cast<To>(given), given);
}

TEST_CASE("a kernel's argument is the same number only if no bit of it is lost") {
  CHECK(survives<double>(std::int64_t{1} << 53));
  CHECK_FALSE(survives<double>((std::int64_t{1} << 53) + 1));
  CHECK(survives<float>(INT64_MIN));
  CHECK_FALSE(survives<double>(INT64_MAX));
  CHECK_FALSE(survives<double>(UINT64_MAX));
  CHECK(survives<double>(UINT64_MAX - 2047));
  CHECK(survives<double>(INT32_MAX));
  CHECK_FALSE(survives<float>(INT32_MAX));
  CHECK_FALSE(survives<std::uint64_t>(-1));
  CHECK_FALSE(survives<std::int64_t>(UINT64_MAX));
  CHECK_FALSE(survives<int>(std::int64_t{1} << 32));
  CHECK(survives<std::int8_t>(std::int64_t{-128}));
}

}  // namespace
}  // namespace barecuda::test
