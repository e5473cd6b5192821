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

template <int Count>
BARECUDA_DEVICE void turn(Values<Count>& first, Values<Count>& second, float position,
                          const Values<Count>& frequencies, float scale) {
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    const float angle = reduced_angle(position, frequencies[i]);
    const float sine = scale * __sinf(angle);
    const float cosine = scale * __cosf(angle);
    const float turned = first[i] * cosine - second[i] * sine;
    second[i] = second[i] * cosine + first[i] * sine;
    first[i] = turned;
  }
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
  turn(first, second, position, frequencies, a.scale);
  access.store(a.out, out, first);
  access.store(a.out, out + a.out_partner, second);
}

template <class Access>
BARECUDA_DEVICE void rope_append(const RopeAppendArguments& a) {
  const AppendedPart& part = a.parts[blockIdx.y];
  const Place place = Place::in(part.tiling);
  const Access access(place);
  const char* x = part.x.row(place.row);
  char* out = part.out.row(place.row);
  const uint32_t sequence = part.sequence_rows.divide(place.row).quotient;
  const uint32_t token = a.tokens.divide(place.row).remainder;
  follow_earlier_kernels();
  if (blockIdx.x >= part.blocks) return;

  const auto fetched_first = access.fetch(part.x, x);
  typename Access::Fetched fetched_second{}, fetched_frequencies{};
  if (part.turns) {
    fetched_second = access.fetch(part.x, x + part.x_partner);
    fetched_frequencies = access.fetch(a.frequencies, a.frequencies.data);
  }
  const uint64_t position = static_cast<uint64_t>(load_integer(a.starts, sequence)) + token;
  if (part.cached && position >= part.places) return;
  out += position * part.place_stride;
  auto first = fetched_first.values();
  if (part.turns) {
    auto second = fetched_second.values();
    turn(first, second, static_cast<int64_t>(position), fetched_frequencies.values(), a.scale);
    access.store(part.out, out + part.out_partner, second);
  }
  access.store(part.out, out, first);
}

BARECUDA_MAP_ENTRIES(rope, RopeArguments)
BARECUDA_MAP_ENTRIES(rope_append, RopeAppendArguments)

}  // namespace barecuda::frame
