// Rotary position embedding.
#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// `position * frequency`, less whole turns, within about pi of 0. The product is carried in two floats, so a
/// late position is as accurate as an early one, and the hardware's sine is accurate over what is left.
BARECUDA_DEVICE float reduced_angle(float position, float frequency) {
  constexpr double two_pi = 6.283185307179586;
  constexpr float turn_high = 1 / two_pi;
  constexpr float turn_low = 1 / two_pi - turn_high;
  const float rate = __fmul_rn(frequency, turn_high);
  const float rate_low = fmaf(frequency, turn_low, fmaf(frequency, turn_high, -rate));
  const float whole = rintf(__fmul_rn(position, rate));
  return fmaf(position, rate_low, fmaf(position, rate, -whole)) * float{two_pi};
}

template <class Access>
BARECUDA_DEVICE void rope(const RopeArguments& a) {
  const Place place = Place::in(a.tiling);
  const Access access(place);
  const char* x = a.x.row(place.row);
  char* out = a.out.row(place.row);
  follow_earlier_kernels();

  const auto fetched_first = access.fetch(a.x, x);
  const auto fetched_second = access.fetch(a.x, x + a.x_partner);
  const auto fetched_frequencies = access.fetch(a.frequencies, a.frequencies.data);
  const float position = load_int(a.positions, place.row);
  const auto frequencies = fetched_frequencies.values();
  auto first = fetched_first.values();
  auto second = fetched_second.values();
#pragma unroll
  for (int i = 0; i < Access::count; ++i) {
    const float angle = reduced_angle(position, frequencies[i]);
    const float sine = a.scale * __sinf(angle);
    const float cosine = a.scale * __cosf(angle);
    const float turned = first[i] * cosine - second[i] * sine;
    second[i] = second[i] * cosine + first[i] * sine;
    first[i] = turned;
  }
  access.store(a.out, out, first);
  access.store(a.out, out + a.out_partner, second);
}

BARECUDA_MAP_ENTRIES(rope, RopeArguments)

}  // namespace barecuda::frame
