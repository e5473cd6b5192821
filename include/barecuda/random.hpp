// Seeded fills of FP32 and FP64 views by cuRAND's Philox generator, if the profile allows it.
// `ops::random_uniform` and `ops::random_normal` need no library.
//
// The numbers depend on the seed, the type and the element count, not on strides, streams or earlier calls.
// The fills are refused inside a capture, where every replay would repeat them.
#pragma once

#include <barecuda/any_view.hpp>
#include <cstdint>

namespace barecuda {

/// Fills the view with numbers that are uniform over (0, 1].
BARECUDA_API void fill_uniform(const Stream& stream, const AnyView& view, std::uint64_t seed);

/// Fills the view with normally distributed numbers, of that mean and standard deviation.
BARECUDA_API void fill_normal(const Stream& stream, const AnyView& view, std::uint64_t seed, double mean = 0,
                              double deviation = 1);

}  // namespace barecuda
