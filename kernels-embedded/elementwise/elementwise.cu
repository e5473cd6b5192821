// Functions of one or two elements. Memory bounds them all, so the formula and the types are run-time values.
#include "../frame/activation.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

template <int Count>
BARECUDA_DEVICE void apply_unary(const ElementwiseArguments& a, Values<Count>& x) {
  switch (a.formula) {
    case Formula::activate: return activate(x, a.activation, a.negative_slope);
    case Formula::clamp:
      return transform(x, [&](float v) { return v < a.low ? a.low : v > a.high ? a.high : v; });
    case Formula::exp: return transform(x, [](float v) { return expf(v); });
    case Formula::log: return transform(x, [](float v) { return logf(v); });
    case Formula::abs: return transform(x, [](float v) { return fabsf(v); });
    case Formula::sqrt: return transform(x, [](float v) { return sqrtf(v); });
    default: return transform(x, [](float v) { return v * v; });
  }
}

/// Integers wrap around, and dividing by 0 gives 0.
BARECUDA_DEVICE int quotient(int u, int v) { return v == 0 ? 0 : v == -1 ? -uint32_t(u) : u / v; }
BARECUDA_DEVICE float quotient(float u, float v) { return u / v; }

template <class T, int Count>
BARECUDA_DEVICE void apply_binary(Formula formula, Values<Count>& x, const Values<Count>& y) {
  constexpr bool integers = std::is_same_v<T, int>;
  using Wrapping = std::conditional_t<integers, uint32_t, float>;
  const auto each = [&](auto function) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if constexpr (integers) {
        x[i] = __int_as_float(function(__float_as_int(x[i]), __float_as_int(y[i])));
      } else {
        x[i] = function(x[i], y[i]);
      }
    }
  };
  switch (formula) {
    case Formula::add: return each([](Wrapping u, Wrapping v) { return u + v; });
    case Formula::subtract: return each([](Wrapping u, Wrapping v) { return u - v; });
    case Formula::multiply: return each([](Wrapping u, Wrapping v) { return u * v; });
    case Formula::divide: return each([](T u, T v) { return quotient(u, v); });
    case Formula::min: return each([](T u, T v) { return u < v || u != u ? u : v; });
    case Formula::max: return each([](T u, T v) { return u > v || u != u ? u : v; });
    case Formula::equal: return each([](T u, T v) { return T(u == v); });
    case Formula::not_equal: return each([](T u, T v) { return T(u != v); });
    case Formula::less: return each([](T u, T v) { return T(u < v); });
    case Formula::less_equal: return each([](T u, T v) { return T(u <= v); });
    case Formula::greater: return each([](T u, T v) { return T(u > v); });
    default: return each([](T u, T v) { return T(u >= v); });
  }
}

template <class Access>
BARECUDA_DEVICE void elementwise(const ElementwiseArguments& a) {
  const Place place = Place::in(a.tiling);
  const Access access(place);
  const char* first = a.a.row(place.row);
  const char* second = a.b.row(place.row);
  char* out = a.out.row(place.row);
  follow_earlier_kernels();
  if (!access.has(0)) return;

  const auto fetched = access.fetch(a.a, first);
  Values<Access::count> x;
  if (a.formula < Formula::add) {
    x = fetched.values();
    apply_unary(a, x);
  } else {
    auto y = access.fetch(a.b, second).values();
    x = fetched.values();
    if (a.a.data == nullptr) transform(x, [&](float) { return __uint_as_float(a.number); });
    if (a.b.data == nullptr) transform(y, [&](float) { return __uint_as_float(a.number); });
    if (a.out.type == Type::i32) {
      apply_binary<int>(a.formula, x, y);
    } else {
      apply_binary<float>(a.formula, x, y);
    }
  }
  access.store(a.out, out, x);
}

BARECUDA_MAP_ENTRIES(elementwise, ElementwiseArguments)

/// A double holds every value that `cast` takes, but for the low bits of an `i64` past 2^53.
BARECUDA_DEVICE double load_any(Type type, const char* from) {
  switch (type) {
    case Type::f64: return load_global<double>(from);
    case Type::i8: return load_global<std::int8_t>(from);
    case Type::i16: return load_global<std::int16_t>(from);
    case Type::i32: return load_global<int>(from);
    case Type::i64: return load_global<int64_t>(from);
    case Type::u8: return load_global<std::uint8_t>(from);
    case Type::boolean: return load_global<std::uint8_t>(from) != 0;
    default: return load_as_float(type, from);
  }
}

BARECUDA_DEVICE void store_any(Type type, char* to, double value) {
  const long long whole = value != value ? 0 : __double2ll_rz(value);
  const auto within = [&](long long low, long long high) { return min(max(whole, low), high); };
  switch (type) {
    case Type::f64: return store_global(to, value);
    case Type::i8: return store_global<std::int8_t>(to, within(INT8_MIN, INT8_MAX));
    case Type::i16: return store_global<std::int16_t>(to, within(INT16_MIN, INT16_MAX));
    case Type::i32: return store_global<int>(to, within(INT32_MIN, INT32_MAX));
    case Type::i64: return store_global(to, whole);
    case Type::u8: return store_global<std::uint8_t>(to, within(0, UINT8_MAX));
    case Type::boolean: return store_global<std::uint8_t>(to, value != 0);
    default: return store_as(type, to, value);
  }
}

/// A cast from or to something other than the three floating types. A thread takes one element.
BARECUDA_DEVICE void convert(const ElementwiseArguments& a) {
  const Place place = Place::in(a.tiling);
  const Singles<1> access(place);
  const char* from = a.a.row(place.row) + access.first() * a.a.step;
  char* to = a.out.row(place.row) + access.first() * a.out.step;
  follow_earlier_kernels();
  if (access.has(0)) store_any(a.out.type, to, load_any(a.a.type, from));
}

BARECUDA_OPERATION_ENTRY(elementwise_convert, map_threads, ElementwiseArguments, convert)

}  // namespace barecuda::frame
