#pragma once

// Turns a function of one thread's values into the handler for a warp. The handler computes all 32 lanes in a
// loop that the compiler vectorises, and keeps the active ones, so the function must accept any bits.

#include <barecuda/export.hpp>
#include <type_traits>
#include <utility>

#include "sim/ptx/warp.hpp"

namespace barecuda::sim::ptx {

template <class T>
BARECUDA_ALWAYS_INLINE inline T lane_value(const Warp& warp, Value value, u32 lane) noexcept {
  if constexpr (std::is_same_v<T, bool>) {
    return (warp.predicates[value.low] & lane_bits[lane]) != 0;
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(warp.wide(value, lane));
  } else {
    return std::bit_cast<T>(warp.registers[value.low][lane]);
  }
}

template <class Function, class Call = decltype(&Function::operator())>
struct Lanewise;

template <class Function, class R, class... Arguments>
struct Lanewise<Function, R (Function::*)(Arguments...) const> {
  using Result = R;

  static void run(Warp& warp, const Operation& operation, Mask active) {
    apply(warp, operation, active, std::index_sequence_for<Arguments...>());
  }

 private:
  template <std::size_t... I>
  BARECUDA_ALWAYS_INLINE static void apply(Warp& warp, const Operation& operation, Mask active,
                                           std::index_sequence<I...> /*arguments*/) {
    const Value to = operation.values[0];
    const std::array from{operation.values[I + 1]...};
    Lanes low;
    [[maybe_unused]] Lanes high;
    [[maybe_unused]] Mask truth = 0;
    for (u32 lane = 0; lane < warp_size; ++lane) {
      const R result = Function()(lane_value<Arguments>(warp, from[I], lane)...);
      if constexpr (std::is_same_v<R, bool>) {
        truth |= lane_bits[lane] & (0U - u32{result});
      } else if constexpr (sizeof(R) == 8) {
        low[lane] = static_cast<u32>(std::bit_cast<u64>(result));
        high[lane] = static_cast<u32>(std::bit_cast<u64>(result) >> 32U);
      } else {
        low[lane] = std::bit_cast<u32>(result);
      }
    }
    if constexpr (std::is_same_v<R, bool>) {
      warp.write_predicate(to.low, truth, active);
    } else {
      warp.write(to.low, low, active);
      if constexpr (sizeof(R) == 8) warp.write(to.high, high, active);
    }
  }
};

#ifdef BARECUDA_AVX2
template <Handler handler>
BARECUDA_AVX2 BARECUDA_FLATTEN void with_avx2(Warp& warp, const Operation& operation, Mask active) {
  handler(warp, operation, active);
}
#endif

/// The same handler, compiled for the host's wider vectors and fused multiply-add if it has them. The results
/// are the same bits. Only the few handlers that gain much are worth compiling twice.
template <Handler handler>
Handler accelerated() noexcept {
#ifdef BARECUDA_AVX2
  if (BARECUDA_CPU_HAS_AVX2) return with_avx2<handler>;
#endif
  return handler;
}

}  // namespace barecuda::sim::ptx
